import { pino } from "pino";
import { expect, test } from "vitest";
import type { RunTask } from "@/server/core/ports";
import { adopted, assignmentWith, PARENT } from "@/test/support/pure-task";
import { runnerDeps } from "@/test/support/runner-deps";
import { LocalDispatcher } from "./dispatcher";
import { Scheduler } from "./scheduler";

const deps = runnerDeps();
const { ledger } = deps;

test("after a crash, an agent that has survived gets a new worker if it had one, and is otherwise left alone", async () => {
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
  const scheduler = new Scheduler(deps, run, new LocalDispatcher(1), pino({ enabled: false }));
  await scheduler.start();
  await expect.poll(() => ledger.state("remote"), { timeout: 5000 }).toMatchObject({ outcome: "completed", epoch: 2 });
  await scheduler.stop(0);
  expect(await ledger.state("adopted")).toMatchObject({ outcome: null, claimed: true, epoch: 1 });
});
