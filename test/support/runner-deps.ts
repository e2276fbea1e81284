import type { Catalog } from "@/server/core/assign";
import { Bus } from "@/server/live/bus";
import { Drafts } from "@/server/live/drafts";
import { Store } from "@/server/store/store";
import { Ledger } from "@/server/tasks/ledger";
import { RecentLogs } from "@/server/tasks/recent-logs";
import { temporaryDatabase } from "./temporary-database";

/** What a worker or a scheduler needs, on a database for the tests of one file. Its host is `here`. */
export function runnerDeps() {
  const bus = new Bus();
  const ledger = new Ledger(new Store(temporaryDatabase()), bus);
  const logs = new RecentLogs(ledger.store);
  return { ledger, logs, bus, drafts: new Drafts(), catalog: {} as Catalog, host: "here", dailyLimitUsd: () => null };
}
