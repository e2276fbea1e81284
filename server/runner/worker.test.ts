import { expect, test } from "vitest";
import type { Abilities } from "@/server/core/vocabulary";
import { adopted, assignmentWith, messageOf, PERSON } from "@/test/support/pure-task";
import { runnerDeps } from "@/test/support/runner-deps";
import { Worker } from "./worker";

const deps = runnerDeps();
const { ledger } = deps;

/** A worker on the task of an external agent, in the middle of a reply that ends only by rejecting when it is aborted. */
async function replying(id: string, can: Partial<Abilities>, error?: Error) {
  const assignment = assignmentWith({ external: adopted(can).external });
  const task = await ledger.onRun(id, async (tx) => tx.create(id, assignment));
  const worker = await Worker.claim(task, deps);
  if (!worker || !(await worker.openStep())) throw new Error("The task took no step.");
  let aborted = false;
  const reply = worker.guard(undefined, (signal) => {
    const { promise, reject } = Promise.withResolvers<string>();
    signal.addEventListener("abort", () => {
      aborted = true;
      reject(error ?? signal.reason);
    });
    return promise;
  });
  return { worker, reply, isAborted: () => aborted };
}

const cancel = (id: string) => ledger.onRun(id, (tx) => tx.control(id, { type: "cancel", by: PERSON, reason: null }));

test("work that rejects with the abort of a cancel is no crash", async () => {
  const { worker, reply } = await replying("cancelled", {});
  await cancel("cancelled");
  expect(await reply).toBeUndefined();
  await worker.release();
  expect(worker.state).toMatchObject({ outcome: "cancelled", crashes: 0 });
});

test("any other error is passed on, even after an abort", async () => {
  const { worker, reply } = await replying("broken", {}, new TypeError("A bug."));
  worker.stop();
  await expect(reply).rejects.toThrow("A bug.");
});

test.each([true, false])(
  "a message that is sent now aborts the reply if the agent can be interrupted: %s",
  async (interrupt) => {
    const id = `interrupt-${interrupt}`;
    const { isAborted } = await replying(id, { interrupt });
    await ledger.apply(id, messageOf("later"));
    expect(isAborted()).toBe(false);
    await ledger.apply(id, messageOf("urgent", "now"));
    expect(isAborted()).toBe(interrupt);
  },
);
