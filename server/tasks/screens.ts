import { forScreen, type Overview, type Stretch } from "@/server/core/live";
import { messageChange, questionChange } from "@/server/core/projections";
import { accept, noSuchTask, type Result } from "@/server/core/refusal";
import { rootOf } from "@/server/core/state";
import { summaryOf } from "@/server/core/views";
import type { Store } from "@/server/store/store";

// What the dashboard loads. Neither read grows with the number of finished tasks or the length of a log.

const STRETCH_EVENTS = 200;

export async function readOverview(store: Store, runs: number, taskId?: string): Promise<Overview> {
  // In this order, a run that finishes between the two queries is still in one of them.
  const live = await store.liveRunIds();
  const finished = await store.finishedRunIds(runs + 1);
  const shown = taskId === undefined ? null : await store.state(taskId);
  const rootIds = new Set([...live, ...finished.slice(0, runs), ...(shown ? [rootOf(shown)] : [])]);
  return { tasks: (await store.tasksOfRuns([...rootIds])).map(summaryOf), more: finished.length > runs };
}

/** The events just before a sequence number, or the latest ones. They reach back to the start of a step. */
export async function readStretch(store: Store, id: string, before?: number): Promise<Result<Stretch>> {
  const task = await store.state(id);
  if (!task) return noSuchTask(id);

  let from = Math.min(before ?? Infinity, task.seq + 1);
  let events: Stretch["events"] = [];
  while (from > 1) {
    const after = Math.max(0, from - 1 - STRETCH_EVENTS);
    const read = await store.events(id, after, from - 1 - after);
    const start = after === 0 ? 0 : read.findIndex((event) => event.type === "step.opened" && event.attempt === 1);
    events = [...read.slice(Math.max(0, start)), ...events];
    from = start < 0 ? after + 1 : 0;
  }

  const messageIds = new Set([
    ...task.mail.map((message) => message.id),
    ...events.flatMap((event) => messageChange(event)?.ids ?? []),
  ]);
  const questionIds = new Set([
    ...task.questions.map((question) => question.id),
    ...events.flatMap((event) => questionChange(event)?.id ?? []),
  ]);
  const [messages, questions] = await Promise.all([
    store.messagesOf(id, [...messageIds]),
    store.questionsOf(id, [...questionIds]),
  ]);
  return accept({ events: events.map(forScreen), messages, questions });
}
