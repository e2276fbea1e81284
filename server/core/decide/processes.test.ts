import { expect, test } from "vitest";
import { hasWork } from "@/server/core/readiness";
import { PureTask, replyOf } from "@/test/support/pure-task";

const START = { type: "startProcess", command: "npm run dev", sandboxed: true, host: "here" } as const;
const end = (id: number) => ({ type: "endProcess", id, ending: { cause: "task_ended" }, output: "" }) as const;

test("a task has at most eight processes, and no id is used twice", () => {
  const task = PureTask.inRequest();
  task.do(...Array.from({ length: 8 }, () => START));
  expect(task.try(START)).toBe("conflict");
  task.do(end(3), START);
  expect(task.state.processes?.map(({ id }) => id)).toEqual([1, 2, 4, 5, 6, 7, 8, 9]);
});

test.for([
  [replyOf("Done."), "completed"],
  [{ type: "fail", error: "No." }, "failed"],
] as const)("a task gets a worker to stop its processes before it has its outcome", ([last, outcome]) => {
  const task = PureTask.inRequest();
  task.do(START, last, { type: "release" });
  expect([task.state.outcome, hasWork(task.state)]).toEqual([null, true]);
  task.do(end(1));
  expect(task.state.outcome).toBe(outcome);
});

test("a process ties its task to its host only until that host goes, unless a checkout does too", () => {
  const after = [{}, { isolated: true }].map((fields) => {
    const task = PureTask.inRequest(fields);
    task.do(START);
    expect(task.state.host).toBe("here");
    task.do({ type: "noteHost", gone: true });
    expect(task.last("note.queued")?.text).toContain("ended when Tiller stopped");
    return [task.state.host, task.state.hostGone];
  });
  expect(after).toEqual([
    [undefined, false],
    ["here", true],
  ]);
});
