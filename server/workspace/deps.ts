import type { Logger } from "pino";
import type { Settings } from "@/server/config/settings";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";
import type { TaskService } from "@/server/tasks/service";
import type { Shell } from "@/server/tools/shell/shell";
import type { FileAccess } from "@/server/tools/workspace/file-access";

/** What the server gives this module. */
export type WorkspaceDeps = {
  dataFolder: string;
  /** This server's name among those of its database. */
  host: string;
  settings: Settings;
  fileAccess: FileAccess;
  shell: Shell;
  ledger: Ledger;
  tasks: TaskService;
  bus: Bus;
  log: Logger;
};
