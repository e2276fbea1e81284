import { describe, expect, test } from "vitest";
import { LIMITS } from "@/server/core/limits";
import { canOpenStep, hasWork, readyCalls } from "@/server/core/readiness";
import { statusOf } from "@/server/core/state";
import { taskView } from "@/server/core/views";
import {
  assignmentWith,
  CLOSE_WORKTREE,
  messageOf,
  OPEN_WORKTREE,
  PARENT,
  PERSON,
  PureTask,
  replyOf,
} from "@/test/support/pure-task";

const CANCEL = { type: "cancel", by: PERSON, reason: "Enough." } as const;
const CRASH = { type: "recover", cause: "It was killed." } as const;
const CLAIM = { type: "claim", host: "here" } as const;

function inWorktree(): PureTask {
  const task = PureTask.inRequest({ isolated: true });
  task.do(OPEN_WORKTREE);
  return task;
}

describe("a cancel", () => {
  test("ends a task with no worker at once", () => {
    expect(new PureTask().do(CANCEL)).toEqual(["cancel.requested", "task.cancelled"]);
  });

  test("waits for the worker, which still records what it has, and starts nothing", () => {
    const task = PureTask.inRequest();
    task.do(CANCEL, replyOf("Half.", "shell"));
    expect([statusOf(task.state), task.try({ type: "startCall", call: 0 })]).toEqual(["cancelling", "task_finished"]);
    expect(task.do(CANCEL)).toEqual([]);
    task.do({ type: "release" });
    expect(task.state).toMatchObject({ outcome: "cancelled", lastText: "Half.", calls: [] });
    expect(task.state.ending).toEqual({ outcome: "cancelled", by: PERSON, reason: "Enough." });
  });

  test("is refused by an agent that cannot be stopped", () => {
    expect(PureTask.adopted({ stop: false }).try(CANCEL)).toBe("unsupported");
  });
});

describe("a task that fails with an open checkout", () => {
  test("says that it is failing, and why, until the checkout is saved", () => {
    const task = inWorktree();
    task.do({ type: "fail", error: "No model." });
    expect(taskView(task.state, "")).toMatchObject({
      status: "running",
      failing: true,
      activity: { text: "Failing: No model." },
      error: null,
    });
    task.do(CLOSE_WORKTREE, { type: "release" });
    expect(taskView(task.state, "")).toMatchObject({ status: "failed", failing: false, error: "No model." });
  });

  test("takes no message and no control, so nothing claims to have cancelled it", () => {
    const task = inWorktree();
    task.do({ type: "fail", error: "No model." });
    for (const command of [CANCEL, messageOf("a"), { type: "pause", by: PERSON } as const])
      expect(task.try(command), command.type).toBe("task_finished");
  });

  test("still has its checkout saved after a crash", () => {
    const task = inWorktree();
    task.do({ type: "fail", error: "No model." }, CRASH);
    expect([task.state.outcome, hasWork(task.state), canOpenStep(task.state)]).toEqual([null, true, false]);
    expect(task.state.lostRequest).toBeUndefined();
  });
});

describe("a crash", () => {
  test("repeats an open request as another attempt at the same step", () => {
    const task = PureTask.inRequest();
    task.do(CRASH, CLAIM, { type: "openStep" });
    expect(task.last("step.opened")).toMatchObject({ step: 1, attempt: 2 });
  });

  test("keeps a cancelled task live until its request is counted, or the counting crashes too", () => {
    const task = PureTask.inRequest();
    task.do(CANCEL, CRASH);
    expect([task.state.outcome, hasWork(task.state)]).toEqual([null, true]);
    task.do(CLAIM, CRASH);
    expect(task.state.outcome).toBe("cancelled");
  });

  test("never repeats a call that had started, and runs one that had not", () => {
    const task = PureTask.inRequest();
    task.do(replyOf("", "shell", "grep"), { type: "startCall", call: 0 }, CRASH);
    expect(task.last("call.finished")).toMatchObject({ call: 0, outcome: "unknown" });
    expect(readyCalls(task.state)).toMatchObject([{ tool: "grep" }]);
  });

  test("fails the task once it keeps happening", () => {
    const task = new PureTask();
    for (let crash = 1; crash < LIMITS.crashesInARow; crash += 1) task.do(CLAIM, CRASH);
    expect(task.state.outcome).toBeNull();
    task.do(CLAIM, CRASH);
    expect(task.state.outcome).toBe("failed");
  });

  test("fails an adopted task, which Tiller cannot start again", () => {
    expect(PureTask.adopted().do(CRASH)).toEqual(["task.recovered", "task.failed"]);
  });
});

test("a claim ties a task to its host only if it has a checkout, or its driver declares the tie", () => {
  const tied = { driver: { ...assignmentWith().driver, tiedToHost: true } };
  const hosts = [{}, { isolated: true }, tied].map((fields) => PureTask.inRequest(fields).state.host);
  expect(hosts).toEqual([undefined, "here", "here"]);
});

test("a paused task takes no step, and only a person's wrap-up lifts the pause", () => {
  const task = new PureTask();
  task.do({ type: "pause", by: PERSON }, messageOf("a", "now"), { type: "wrapUp", by: PARENT });
  expect(canOpenStep(task.state)).toBe(false);
  task.do({ type: "wrapUp", by: PERSON });
  expect(canOpenStep(task.state)).toBe(true);
});

test("a task that is wrapping up runs no call, and its reply is its result", () => {
  const task = new PureTask();
  task.do({ type: "wrapUp", by: PERSON }, CLAIM, { type: "openStep" }, replyOf("So far.", "shell"));
  expect(task.last("call.finished")?.outcome).toBe("stopped");
  expect(task.state).toMatchObject({ outcome: "completed", lastText: "So far." });
});

test("a parent does not complete while a child is live, nor before it is told the child's outcome", () => {
  const task = PureTask.inRequest();
  task.do({ type: "noteChild", childId: "child", call: null }, replyOf("Waiting."));
  task.do({ type: "noteOutcome", childId: "child", notice: "It ended." });
  expect(task.state.outcome).toBeNull();
  task.do({ type: "openStep" }, replyOf("Done."));
  expect(task.state).toMatchObject({ outcome: "completed", earlierResults: [] });
});

describe("an empty reply", () => {
  function replyEmptily(task: PureTask): void {
    for (let reply = 0; reply <= LIMITS.corrections; reply += 1) task.do({ type: "openStep" }, replyOf(" "));
  }

  test("is asked for again, and then fails the task", () => {
    const task = new PureTask();
    task.do(CLAIM);
    replyEmptily(task);
    expect(task.state.outcome).toBe("failed");
  });

  test("leaves an earlier result standing", () => {
    const task = PureTask.inRequest();
    task.do(messageOf("a"), replyOf("The report."));
    replyEmptily(task);
    expect(task.state).toMatchObject({ outcome: "completed", lastText: "The report.", earlierResults: [] });
  });
});

test("only a failed task is retried, and any ended one is continued", () => {
  const retry = { type: "retry" as const, by: PERSON, copies: [] };
  const next = { type: "continue", id: "a", text: "More.", author: PERSON } as const;
  const task = PureTask.inRequest();
  expect([task.try(retry), task.try(next)]).toEqual(["task_live", "task_live"]);
  task.do(replyOf("Done."));
  expect([task.try(retry), task.try(next)]).toEqual(["task_finished", null]);
  task.do({ type: "fail", error: "No." }, retry);
  expect(task.state).toMatchObject({ outcome: null, ending: null });
});
