import { expect, test, vi } from "vitest";
import { Bus } from "@/server/live/bus";
import { Store } from "@/server/store/store";
import { assignmentWith } from "@/test/support/pure-task";
import { temporaryDatabase } from "@/test/support/temporary-database";
import { Ledger } from "./ledger";
import { RecentLogs } from "./recent-logs";

const store = new Store(temporaryDatabase());
const ledger = new Ledger(store, new Bus());

test("each event is read once until the log is taken, and a log is never another task's of the same id", async () => {
  const logs = new RecentLogs(store);
  const created = await ledger.onRun("task", async (tx) => tx.create("task", assignmentWith({})));
  await ledger.apply("task", { type: "claim", host: "here" });
  const claimed = (await ledger.state("task")) ?? created;
  const whole = await store.events("task", 0);
  const reads = vi.spyOn(store, "events");

  expect(await logs.keep(created)).toEqual(whole.slice(0, 1));
  expect(await logs.keep(claimed)).toEqual(whole);
  expect(await logs.take(created)).toEqual(whole.slice(0, 1));
  await logs.keep(claimed);
  await logs.keep({ ...claimed, createdAt: "2000-01-01T00:00:00.000Z" });
  expect(reads.mock.calls.map(([, after, take]) => `${after}+${take}`)).toEqual(["0+1", "1+1", "0+2", "0+2"]);
});
