import { hasBudget } from "./budget";
import type { TaskCommand } from "./commands";
import { inGroups } from "./event-groups";
import type { EventOf, TaskEvent } from "./events";
import { canAnswer } from "./readiness";
import { parentOf, rootOf, type TaskState } from "./state";
import { questionNotice } from "./wording";

/** What an event causes in other tasks of the run. It commits together with that event, and a refusal is ignored. */
export type Consequence =
  | { type: "command"; taskId: string; command: TaskCommand }
  | { type: "commandDescendants"; command: TaskCommand }
  /** The notice needs the task's messages and answers, which its state does not have. */
  | { type: "tellParentOutcome"; parentId: string }
  /** The task counts as a live child again. What a person starts inherits no control from its parent. */
  | { type: "rejoinParent"; inherits: boolean }
  /** An external agent that is taken up again says only afterwards that it takes messages. */
  | { type: "sendMissedStanding" }
  /** The task's live descendants get a copy of its new standing message, or have their queued copies changed or withdrawn. */
  | { type: "passOnStanding"; event: EventOf<"message.queued" | "message.edited" | "standing.ended"> };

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

/** Nothing in the archive reaches a person, so a run leaves it when a subagent starts again, as it does for its root. */
const restoreRun = (task: TaskState): Consequence[] =>
  parentOf(task) ? [{ type: "command", taskId: rootOf(task), command: { type: "archive", archived: false } }] : [];

const concernsOtherTasks = inGroups("start", "ending", "question");

function ofEvent(task: TaskState, event: TaskEvent): Consequence[] {
  const isStanding =
    (event.type === "message.queued" || event.type === "message.edited") && task.standing.includes(event.id);
  if (isStanding || event.type === "standing.ended") return [{ type: "passOnStanding", event }];
  // A rewind closes the question about a limit. Those that it held ask again, if the limit is still reached.
  if (event.type === "task.rewound") return hasBudget(task.limits) ? below({ type: "unhold" }) : [];
  if (event.type === "agent.linked" && event.can?.steer) return [{ type: "sendMissedStanding" }];
  if (!concernsOtherTasks(event)) return [];
  switch (event.type) {
    case "task.continued":
      return [{ type: "rejoinParent", inherits: event.by.kind !== "person" }, ...restoreRun(task)];
    case "task.completed":
      // A descendant that a person has continued can outlive the task whose limit held it.
      return [...(hasBudget(task.limits) ? below({ type: "unhold" }) : []), ...announceEnd(task)];
    case "task.cancelled":
    case "task.failed":
      return announceEnd(task);
    case "question.opened": {
      const { question } = event;
      if (question.to !== "parent") return [];
      const notice = questionNotice(task, question);
      return above(task, { type: "noteQuestion", childId: task.id, questionId: question.id, notice });
    }
    case "question.answered":
      if (event.answer.limits) return below({ type: "unhold" });
      return above(task, { type: "forgetQuestion", questionId: event.id });
    case "question.escalated":
    case "question.expired":
    case "question.cancelled":
      return above(task, { type: "forgetQuestion", questionId: event.id });
    // `Transaction` itself joins a new task to its parent, and cancels the subtree of one that fails.
    case "task.created":
    case "failure.detected":
      return [];
  }
}

/** What a task's new events mean for the rest of its run. `task` is the state after them. */
export function consequencesOf(task: TaskState, events: TaskEvent[]): Consequence[] {
  return [...events.flatMap((event) => ofEvent(task, event)), ...unansweredQuestions(task)];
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
