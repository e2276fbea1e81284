import { hasBudget } from "./budget";
import type { TaskCommand } from "./commands";
import type { EventOf, TaskEvent } from "./events";
import { canAnswer } from "./readiness";
import { parentOf, type TaskState } from "./state";
import { questionNotice } from "./wording";

/** What an event causes in other tasks of the run. It commits together with that event, and a refusal is ignored. */
export type Consequence =
  | { type: "command"; taskId: string; command: TaskCommand }
  | { type: "commandDescendants"; command: TaskCommand }
  /** The notice needs the task's messages and answers, which its state does not have. */
  | { type: "tellParentOutcome"; parentId: string }
  /** The task counts as a live child again. What a person starts inherits no control from its parent. */
  | { type: "rejoinParent"; inherits: boolean };

type Handlers = { [T in TaskEvent["type"]]?: (task: TaskState, event: EventOf<T>) => Consequence[] };

const below = (command: TaskCommand): Consequence[] => [{ type: "commandDescendants", command }];

function above(task: TaskState, command: TaskCommand): Consequence[] {
  const taskId = parentOf(task);
  return taskId ? [{ type: "command", taskId, command }] : [];
}

function announceEnd(task: TaskState): Consequence[] {
  const parentId = parentOf(task);
  if (!parentId) return [];
  const command = { type: "noteDescendant", taskId: task.id } as const;
  const further = task.ancestors.slice(0, -1).map((taskId): Consequence => ({ type: "command", taskId, command }));
  return [{ type: "tellParentOutcome", parentId }, ...further];
}

const forgetQuestion = (task: TaskState, { id }: { id: string }): Consequence[] =>
  above(task, { type: "forgetQuestion", questionId: id });

/** The events that concern other tasks. Every other event concerns its own task alone. */
const HANDLERS: Handlers = {
  "task.continued": (_, { by }) => [{ type: "rejoinParent", inherits: by.kind !== "person" }],
  // A descendant that a person has continued can outlive the task whose limit held it.
  "task.completed": (task) => [...(hasBudget(task.limits) ? below({ type: "unhold" }) : []), ...announceEnd(task)],
  "task.cancelled": announceEnd,
  "task.failed": announceEnd,
  "question.opened": (task, { question }) => {
    if (question.to !== "parent") return [];
    const notice = questionNotice(task, question);
    return above(task, { type: "noteQuestion", childId: task.id, questionId: question.id, notice });
  },
  "question.answered": (task, event) => (event.answer.limits ? below({ type: "unhold" }) : forgetQuestion(task, event)),
  "question.escalated": forgetQuestion,
  "question.expired": forgetQuestion,
  "question.cancelled": forgetQuestion,
};

const ofEvent = <T extends TaskEvent["type"]>(task: TaskState, type: T, event: EventOf<T>): Consequence[] =>
  HANDLERS[type]?.(task, event) ?? [];

/** What a task's new events mean for the rest of its run. `task` is the state after them. */
export function consequencesOf(task: TaskState, events: TaskEvent[]): Consequence[] {
  return [...events.flatMap((event) => ofEvent(task, event.type, event)), ...unansweredQuestions(task)];
}

/** A child's question passes to people once its parent has seen it and ended its turn, or can no longer answer. */
function unansweredQuestions(task: TaskState): Consequence[] {
  const seen = (id: string): boolean =>
    task.phase === "idle" && (task.external !== undefined || !task.notices.some(({ questionId }) => questionId === id));
  return task.childQuestions
    .filter(({ childId, questionId }) => !canAnswer(task, childId) || seen(questionId))
    .map(({ childId, questionId }) => ({
      type: "command",
      taskId: childId,
      command: { type: "escalateQuestion", id: questionId },
    }));
}
