import type { TaskEvent } from "@/server/core/events";
import type { OverviewQuery, StretchQuery } from "@/server/core/inputs";
import { beginsStep, forScreen } from "@/server/core/live";
import { messageChange, questionChange } from "@/server/core/projections";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { Overview, Stretch } from "@/server/core/reports";
import { saidIdsOf } from "@/server/core/rewind-entries";
import { rootOf, type TaskState } from "@/server/core/state";
import { privateTo, sees, type Reader } from "@/server/core/team";
import { summaryOf } from "@/server/core/views";
import type { Store } from "@/server/store/store";
import { readBacklogs, readMarksOf } from "./backlogs";

// What the dashboard loads. Neither read grows with the number of finished tasks or the length of a log.

const STRETCH_EVENTS = 150;

export async function readOverview(
  store: Store,
  reader: Reader,
  { runs, tasks, archived, having }: OverviewQuery,
): Promise<Overview> {
  // In this order, a run that finishes between the two queries is still in one of them.
  const live = await store.runIds.live(reader);
  const backlogs = await readBacklogs(store, reader);
  // Enough to find a run beyond all that are loaded, if there is one.
  const take = runs + backlogs.rootIds.length + 1;
  const finished = await store.runIds.finished(reader, take, archived);
  const marked = having && (await store.runIds.finishedHaving(reader, take, having));
  const shown = (await Promise.all(tasks.map((id) => store.state(id)))).flatMap((task) =>
    task && sees(reader, privateTo(task)) ? rootOf(task) : [],
  );
  const rootIds = new Set([...live, ...finished.slice(0, runs), ...backlogs.rootIds, ...shown]);
  for (const id of marked?.slice(0, runs) ?? []) rootIds.add(id);
  const states = await store.tasksOfRuns([...rootIds]);
  return {
    tasks: states.map(summaryOf),
    more: (marked ?? finished).some((id) => !rootIds.has(id)),
    overflows: backlogs.overflows,
    read: await readMarksOf(store, reader, states),
    others: (await store.runIds.finished(reader, 1, !archived)).length > 0,
  };
}

/**
 * Reads some whole steps of a log. They start at `query.step` or `query.from`, or end at `query.before`. With none of
 * those, they are the latest.
 */
export async function readStretch(store: Store, task: TaskState, query: StretchQuery): Promise<Result<Stretch>> {
  const { id } = task;
  const from = query.step === undefined ? query.from : query.step <= 1 ? 1 : await store.seqOfStep(id, query.step);
  if (from === null) return refuse("not_found", `The task has no step ${query.step}.`);
  const events = await (from === undefined
    ? readBackwards(store, id, Math.min(query.before ?? Infinity, task.seq + 1))
    : readForwards(store, id, from));

  const saidIds = events.flatMap(saidIdsOf);
  const messageIds = new Set([
    ...saidIds,
    ...task.mail.map((message) => message.id),
    ...events.flatMap((event) => messageChange(event)?.ids ?? []),
  ]);
  const questionIds = new Set([
    ...saidIds,
    ...task.questions.map((question) => question.id),
    ...events.flatMap((event) => questionChange(event)?.id ?? []),
  ]);
  const [messages, questions] = await Promise.all([
    store.messagesOf(id, [...messageIds]),
    store.questionsOf(id, [...questionIds]),
  ]);
  return accept({ events: events.map(forScreen), messages, questions });
}

async function readBackwards(store: Store, id: string, before: number): Promise<TaskEvent[]> {
  const after = Math.max(0, before - 1 - STRETCH_EVENTS);
  const events = await store.events(id, after, Math.max(0, before - 1 - after));
  const start = after === 0 ? 0 : events.findIndex(beginsStep);
  return start < 0 ? [...(await readBackwards(store, id, after + 1)), ...events] : events.slice(start);
}

async function readForwards(store: Store, id: string, from: number): Promise<TaskEvent[]> {
  const events = await store.events(id, from - 1, STRETCH_EVENTS);
  const end = events.length < STRETCH_EVENTS ? events.length : events.findLastIndex(beginsStep);
  return end > 0 || events.length === 0
    ? events.slice(0, end)
    : [...events, ...(await readForwards(store, id, from + STRETCH_EVENTS))];
}
