import { inGroups } from "@/server/core/event-groups";
import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import { headline } from "@/server/core/text";
import { nameOf, summaryOf } from "@/server/core/views";

export type Alert = {
  /** The same for every attempt to deliver it. */
  id: string;
  type: "needs_you" | "task_failed" | "run_ended" | "test";
  taskId: string | null;
  title: string;
  body: string;
};

/** An HTTP request that delivers an alert. */
export type AlertRequest = {
  url: string;
  headers: Record<string, string>;
  body: string | Uint8Array<ArrayBuffer>;
  /** Called when the receiver says that the address no longer exists. */
  onGone?: () => Promise<void>;
};

const neverAlerts = inGroups(
  "start",
  "control",
  "edit",
  "environment",
  "step",
  "reply",
  "result",
  "context",
  "call",
  "message",
  "receipt",
  "rewind",
  "child",
  "report",
  "bookkeeping",
);

/** What a person who is away would want to hear of an event, if anything. `task` is the state after its commit. */
export function alertFor(task: TaskState, event: TaskEvent): Alert | null {
  if (neverAlerts(event)) return null;
  const alert = (type: Alert["type"], what: string, body: string): Alert => ({
    id: `${task.id}-${event.seq}-${Date.parse(event.at)}`,
    type,
    taskId: task.id,
    title: `${headline(nameOf(summaryOf(task)), 60)} ${what}`,
    body: headline(body, 300),
  });
  // The same commit may have closed the question again.
  const needsYou = (questionId: string): Alert | null => {
    const question = task.questions.find(({ id }) => id === questionId);
    return question ? alert("needs_you", "needs you", question.text) : null;
  };
  const isRoot = task.ancestors.length === 0;

  switch (event.type) {
    case "question.opened":
      return event.question.to === "people" ? needsYou(event.question.id) : null;
    case "question.escalated":
      return needsYou(event.id);
    case "task.failed":
      return alert("task_failed", "failed", event.error);
    case "task.completed":
      return isRoot ? alert("run_ended", "finished", [...task.earlierResults, task.lastText].join("\n")) : null;
    case "task.cancelled":
      return isRoot ? alert("run_ended", "was cancelled", task.ending?.reason ?? "") : null;
    case "failure.detected":
    case "question.answered":
    case "question.expired":
    case "question.cancelled":
      return null;
  }
}
