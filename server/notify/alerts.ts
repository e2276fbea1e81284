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
export type Letter = {
  url: string;
  headers: Record<string, string>;
  body: string | Uint8Array<ArrayBuffer>;
  onGone?: () => Promise<void>;
};

/** What a person who is away would want to hear of an event, if anything. `task` is the state after its commit. */
export function alertFor(task: TaskState, event: TaskEvent): Alert | null {
  const alert = (type: Alert["type"], what: string, body: string): Alert => ({
    id: `${task.id}-${event.seq}-${Date.parse(event.at)}`,
    type,
    taskId: task.id,
    title: `${headline(nameOf(summaryOf(task)), 60)} ${what}`,
    body: headline(body, 300),
  });
  const asked =
    event.type === "question.escalated"
      ? event.id
      : event.type === "question.opened" && event.question.to === "people"
        ? event.question.id
        : null;
  const question = task.questions.find(({ id }) => id === asked);
  if (question) return alert("needs_you", "needs you", question.text);
  if (event.type === "task.failed") return alert("task_failed", "failed", event.error);
  if (task.ancestors.length > 0) return null;
  if (event.type === "task.completed")
    return alert("run_ended", "finished", [...task.earlierResults, task.lastText].join("\n"));
  return event.type === "task.cancelled" ? alert("run_ended", "was cancelled", task.ending?.reason ?? "") : null;
}
