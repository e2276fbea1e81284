import { hasBudget } from "./budget";
import type { Command } from "./commands";
import type { TaskEvent } from "./events";
import { canAnswer } from "./readiness";
import { parentOf, type TaskState } from "./state";
import { questionNotice } from "./wording";

/** A command for other tasks of the run, which commits together with its cause. A refusal of it is ignored. */
export type Consequence =
  | { to: "task"; id: string; command: Command }
  | { to: "live descendants"; command: Command }
  /** Its report needs the task's messages and answers, which the state does not hold. */
  | { to: "parent, with the outcome"; id: string };

/** What a task's new events mean for the rest of its run. `task` is the state after them. */
export function consequencesOf(task: TaskState, events: TaskEvent[]): Consequence[] {
  return [...events.flatMap((event) => ofEvent(task, event)), ...unansweredQuestions(task)];
}

function ofEvent(task: TaskState, event: TaskEvent): Consequence[] {
  const parentId = parentOf(task);
  const below = (command: Command): Consequence[] => [{ to: "live descendants", command }];
  const above = (command: Command): Consequence[] => (parentId ? [{ to: "task", id: parentId, command }] : []);
  const finished = (): Consequence[] => [
    ...(parentId ? [{ to: "parent, with the outcome" as const, id: parentId }] : []),
    ...task.ancestors
      .slice(0, -1)
      .map((id): Consequence => ({ to: "task", id, command: { type: "noteDescendant", taskId: task.id } })),
  ];

  // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- most events concern their own task alone
  switch (event.type) {
    case "cancel.requested":
      return below({ type: "cancel", by: event.by, reason: event.reason });
    case "failure.detected":
      return below({ type: "cancel", by: { kind: "rule", name: "failed parent" }, reason: `Task ${task.id} failed.` });
    case "wrap_up.requested":
      return below({ type: "wrapUp", by: event.by });
    case "task.continued":
      return above({ type: "noteChild", childId: task.id, call: null });
    case "task.completed":
      // A descendant that a person has continued can outlive it.
      return [...(hasBudget(task.limits) ? below({ type: "unhold" }) : []), ...finished()];
    case "task.cancelled":
      return finished();
    case "task.failed":
      return [
        ...below({ type: "cancel", by: { kind: "rule", name: "failed parent" }, reason: `Task ${task.id} failed.` }),
        ...finished(),
      ];
    case "question.opened": {
      const { question } = event;
      if (question.to !== "parent") return [];
      return above({
        type: "noteQuestion",
        childId: task.id,
        questionId: question.id,
        notice: questionNotice(task, question),
      });
    }
    case "question.answered":
      return event.answer.limits ? below({ type: "unhold" }) : above({ type: "forgetQuestion", questionId: event.id });
    case "question.escalated":
    case "question.expired":
    case "question.cancelled":
      return above({ type: "forgetQuestion", questionId: event.id });
    default:
      return [];
  }
}

/** A child's question passes to people once its parent has seen it and ended its turn, or can no longer answer. */
function unansweredQuestions(task: TaskState): Consequence[] {
  const seen = (id: string): boolean =>
    task.phase === "idle" && (task.external !== undefined || !task.notices.some(({ questionId }) => questionId === id));
  return task.childQuestions
    .filter(({ childId, questionId }) => !canAnswer(task, childId) || seen(questionId))
    .map(({ childId, questionId }) => ({
      to: "task",
      id: childId,
      command: { type: "escalateQuestion", id: questionId },
    }));
}
