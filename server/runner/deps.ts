import type { Catalog } from "@/server/core/assign";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import type { Ledger } from "@/server/tasks/ledger";
import type { RecentLogs } from "@/server/tasks/recent-logs";

/** What the parts of the runner share. `host` is the name of this machine. */
export type RunnerDeps = {
  ledger: Ledger;
  logs: RecentLogs;
  bus: Bus;
  drafts: Drafts;
  catalog: Catalog;
  host: string;
  dailyLimitUsd: () => number | null;
};
