import { expect, test } from "vitest";
import type { TaskState } from "@/server/core/state";
import { PARENT, PERSON, PureTask } from "@/test/support/pure-task";
import { watchBudget } from "./budget";

const root = new PureTask({ limits: { maxTokens: 100 } }, "root");
const child = new PureTask({ ancestors: ["root"] }, "child").state;

/** What the watcher does about a child of `top`, once the tasks under `top` have used this many tokens. */
async function watch(tokens: number, top = root.state, task: TaskState = child): Promise<string[]> {
  const usageBelow = async () => ({ tokens, costUsd: 0 });
  const interventions = await watchBudget({
    task,
    ancestors: [top],
    now: root.now,
    usageBelow,
    spentToday: async () => null,
    eventsFrom: async () => [],
  });
  return interventions.map((each) => `${"command" in each ? each.command.type : "remind"} ${each.taskId}`);
}

test("the subtree of the task that has the limit is warned at 80%, once", async () => {
  expect(await watch(79)).toEqual([]);
  expect(await watch(80)).toEqual(["warnOfLimit root", "remind root"]);
  expect(await watch(99, { ...root.state, warned: ["maxTokens"] })).toEqual([]);
});

test("at the limit, the task that has it asks, and the one below is held", async () => {
  expect(await watch(100)).toEqual(["reachLimit root", "hold child"]);
});

test("a person's wrap-up gets its last step past a limit, and an agent's does not", async () => {
  expect(await watch(100, root.state, { ...child, wrapUp: { by: PERSON, told: false } })).toEqual([]);
  expect(await watch(100, root.state, { ...child, wrapUp: { by: PARENT, told: false } })).toContain("hold child");
});

test("a task whose cost is unknown fails under a cost limit", async () => {
  const top = { ...root.state, limits: { maxCostUsd: 1 } };
  expect(await watch(0, top, { ...child, usage: { ...child.usage, costUsd: null } })).toEqual(["fail child"]);
});
