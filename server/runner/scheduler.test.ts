import { pino } from "pino";
import { expect, test } from "vitest";
import type { Catalog } from "@/server/core/assign";
import type { RunTask } from "@/server/core/ports";
import { Bus } from "@/server/live/bus";
import { Drafts } from "@/server/live/drafts";
import { Store } from "@/server/store/store";
import { Ledger } from "@/server/tasks/ledger";
import { RecentLogs } from "@/server/tasks/recent-logs";
import { adopted, assignmentWith, PARENT } from "@/test/support/pure-task";
import { temporaryDatabase } from "@/test/support/temporary-database";
import { LocalDispatcher } from "./dispatcher";
import { Scheduler } from "./scheduler";

const database = temporaryDatabase();

test("after a crash, an agent that has survived gets a new worker if it had one, and is otherwise left alone", async () => {
  const bus = new Bus();
  const ledger = new Ledger(new Store(database), bus);
  const { driver, external } = adopted();
  await ledger.onRun("remote", (tx) => {
    tx.create("remote", assignmentWith({ external, driver: { ...driver, runsOn: "worker", survivesRestart: true } }));
    return tx.apply("remote", { type: "claim", host: "here" });
  });
  await ledger.onRun("adopted", (tx) => {
    tx.create("adopted", assignmentWith({ external, driver: { ...driver, survivesRestart: true } }));
    return tx.apply("adopted", { type: "reopen", by: PARENT });
  });

  const run: RunTask = async (task) => void (await task.observe({ type: "reply", text: "Done." }, { type: "end" }));
  const deps = {
    ledger,
    logs: new RecentLogs(ledger.store),
    bus,
    drafts: new Drafts(),
    catalog: {} as Catalog,
    host: "here",
  };
  const scheduler = new Scheduler(deps, run, new LocalDispatcher(1), pino({ enabled: false }));
  await scheduler.start();
  await expect.poll(() => ledger.state("remote"), { timeout: 5000 }).toMatchObject({ outcome: "completed", epoch: 2 });
  await scheduler.stop(0);
  expect(await ledger.state("adopted")).toMatchObject({ outcome: null, claimed: true, epoch: 1 });
});
