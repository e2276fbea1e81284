import type { Catalog } from "@/server/core/assign";
import type { ChangesPort } from "@/server/core/changes";
import type { Result } from "@/server/core/refusal";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";
import type { RecentLogs } from "@/server/tasks/recent-logs";
import type { TaskService } from "@/server/tasks/service";

export type RewindDeps = {
  ledger: Ledger;
  logs: RecentLogs;
  bus: Bus;
  catalog: Catalog;
  tasks: TaskService;
  changes: ChangesPort;
  /** Null if the workspace is in no repository that has a commit. */
  branchesOf: (workspace: string) => Promise<Result<object | null>>;
};
