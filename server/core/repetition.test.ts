import { expect, test } from "vitest";
import { PureTask, replyOf } from "@/test/support/pure-task";
import { cycleOf, isWaitingTool } from "./repetition";

/** Each word is a step, and each of its letters a call whose tool has that name. `w` only waits, and `s` is slow. */
function cycleAfter(steps: string): string {
  const task = PureTask.inRequest();
  for (const step of steps.trim().split(" ")) {
    const tools = step.split("").map((letter) => (letter === "w" ? "wait_tasks" : letter));
    task.do(replyOf("", ...tools));
    task.wait(step.includes("s") ? 10 : 9);
    for (const call of tools.keys()) task.do({ type: "finishCall", call, outcome: "ok", output: "Same." });
    task.do({ type: "openStep" });
    // The time that a model takes to reply is no wait.
    task.wait(60);
  }
  const { length, rounds } = cycleOf(task.state.recentSteps);
  return rounds > 1 ? `${rounds} rounds of ${length}` : "none";
}

test.for([
  ["a ".repeat(8), "8 rounds of 1"],
  ["x a b a b a b a", "3 rounds of 2"],
  ["a a b ".repeat(4), "4 rounds of 3"],
  ["a b c d ".repeat(4), "4 rounds of 4"],
  ["a b c d e ".repeat(8), "8 rounds of 5"],
  ["ab ba ab ba", "4 rounds of 1"],
  ["aw aw aw aw", "4 rounds of 1"],
  ["a b c d e f ".repeat(8), "none"],
  ["a a a a b", "none"],
  ["w ".repeat(8), "none"],
  ["a w ".repeat(8), "none"],
  ["s a ".repeat(8), "none"],
  ["as ".repeat(8), "none"],
] as const)("the steps %s make the cycle: %s", ([steps, cycle]) => expect(cycleAfter(steps)).toBe(cycle));

test("a waiting tool is known under an MCP server's name too", () => {
  const tools = ["check_task", "mcp__tiller__check_task", "tiller/wait_tasks", "recheck_task", "check_tasks"];
  expect(tools.map(isWaitingTool)).toEqual([true, true, true, false, false]);
});
