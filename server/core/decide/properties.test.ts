import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Command } from "@/server/core/commands";
import { canOpenStep, mustCloseWorktree, readyCalls } from "@/server/core/readiness";
import { reduce } from "@/server/core/reduce";
import { isOver, statusOf, type TaskState } from "@/server/core/state";
import { CLOSE_WORKTREE, messageOf, OPEN_WORKTREE, PARENT, PERSON, PureTask, replyOf } from "@/test/support/pure-task";

const QUESTION = { kind: "question", to: "people", text: "Which?" } as const;

/** What people and the world may do at any moment. The task is free to refuse. */
function fromOutside(task: TaskState): Command[] {
  const id = `m${task.seq}`;
  return [
    messageOf(id),
    messageOf(id, "now"),
    messageOf(id, "after_turn"),
    { type: "withdrawMessage", id: task.mail[0]?.id ?? "" },
    { type: "answerQuestion", id: task.questions[0]?.id ?? "", answer: { text: "That." }, by: PERSON },
    { type: "pause", by: PERSON },
    { type: "resume", by: PERSON },
    { type: "wrapUp", by: PARENT },
    { type: "cancel", by: PERSON, reason: null },
    { type: "continue", id, text: "More.", author: PERSON },
    { type: "recover", cause: "It was killed." },
  ];
}

/** What the task's worker could do next. */
function fromWorker(task: TaskState): Command[] {
  if (!task.claimed) return [{ type: "claim", host: "here" }];
  if (mustCloseWorktree(task)) return [CLOSE_WORKTREE];
  if (task.isolated && !task.worktree?.open && !task.ending) return [OPEN_WORKTREE];
  if (task.phase === "request") {
    const failures: Command[] = [
      { type: "interruptReply", text: "Half" },
      { type: "retryRequest", error: "Down.", delaySeconds: 1 },
      { type: "fail", error: "No." },
    ];
    return [replyOf("Done."), replyOf(""), replyOf("", "grep"), replyOf("", "grep", "shell"), ...failures];
  }
  const call = readyCalls(task)[0]?.index;
  if (call === undefined || task.ending) return [{ type: canOpenStep(task) ? "openStep" : "release" }];
  return [
    { type: "finishCall", call, outcome: "ok", output: "" },
    { type: "ask", question: { ...QUESTION, call } },
  ];
}

const actions = fc.array(fc.record({ byWorker: fc.nat(3).map(Boolean), pick: fc.nat(999) }), {
  minLength: 60,
  maxLength: 90,
});

test("whatever a task is told, and in whatever order, its log and its state keep the promises", async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.property(fc.boolean(), actions, (isolated, steps) => {
      const task = new PureTask({ isolated });
      const initial = task.state;
      for (const { byWorker, pick } of steps) {
        const before = task.state;
        const stored = JSON.stringify(before);
        const choices = byWorker ? fromWorker(before) : fromOutside(before);
        const command = choices[pick % choices.length];
        if (command) task.try(command);
        task.wait(1);
        expect(JSON.stringify(before), "the state that was given is unchanged").toBe(stored);
        checkState(task.state, before);
      }
      expect(task.log.slice(1).reduce(reduce, initial)).toEqual(task.state);
      checkReceipts(task);
      for (const { type } of task.log) seen.add(type);
    }),
    { seed: 1, numRuns: 150 },
  );
  const rare = ["task.completed", "task.cancelled", "failure.detected", "result.superseded", "message.undelivered"];
  expect([...seen], "the runs reach the rarer events").toEqual(expect.arrayContaining(rare));
});

function checkState(task: TaskState, before: TaskState): void {
  if (task.ending?.outcome === "failed") expect(statusOf(task)).not.toMatch(/^cancel/);
  if (isOver(before) && isOver(task)) expect(task.step, "a task that is over takes no step").toBe(before.step);
  if (!task.outcome) return;
  expect(task, "nothing stays open on an ended task").toMatchObject({ mail: [], questions: [], calls: [] });
  expect(task.worktree?.open ?? false).toBe(false);
  expect(task.ending?.outcome ?? "completed").toBe(task.outcome);
  if (task.outcome === "completed") expect(task.lastText).not.toBe("");
}

/** Each message is either still in the mailbox or has one final receipt, and a delivered one was in a request. */
function checkReceipts({ log, state }: PureTask): void {
  const queued = log.flatMap((event) => (event.type === "message.queued" ? event.id : []));
  const withdrawn = log.flatMap((event) => (event.type === "message.withdrawn" ? event.id : []));
  const delivered = log.flatMap((event) => (event.type === "message.delivered" ? event.ids : []));
  const undelivered = log.flatMap((event) => (event.type === "message.undelivered" ? event.ids : []));
  const carried = log.flatMap((event) => (event.type === "step.opened" ? event.messageIds : []));
  const open = state.mail.map(({ id }) => id);
  expect([...withdrawn, ...delivered, ...undelivered, ...open].toSorted()).toEqual(queued.toSorted());
  expect(carried).toEqual(expect.arrayContaining(delivered));
  expect(new Set(carried).size).toBe(carried.length);
}
