import type { TaskEvent } from "@/server/core/events";
import type { Stretch } from "@/server/core/live";
import { project } from "@/server/core/projections";
import type { Message, Question } from "@/server/core/views";

/** The end of a task's log, without gaps. */
export type Log = {
  taskId: string;
  events: TaskEvent[];
  messages: Map<string, Message>;
  questions: Map<string, Question>;
};

export const lastSeq = (log: Log): number => log.events.at(-1)?.seq ?? 0;

export const firstSeq = (log: Log): number => log.events[0]?.seq ?? 1;

const byId = <T extends { id: string }>(items: T[]): [string, T][] => items.map((item) => [item.id, item]);

/** Adds the events that follow on, in any order and with any repeats. Those beyond a gap are left out. */
export function extended(log: Log, events: TaskEvent[]): Log {
  let seq = lastSeq(log);
  const fresh = events.toSorted((a, b) => a.seq - b.seq).filter((event) => event.seq === seq + 1 && (seq += 1));
  if (fresh.length === 0) return log;
  const next = {
    ...log,
    events: [...log.events, ...fresh],
    messages: new Map(log.messages),
    questions: new Map(log.questions),
  };
  for (const event of fresh) project(log.taskId, next, event);
  return next;
}

/** Takes in the latest stretch. What the page has is kept if the two meet. */
export function withLatest(log: Log | undefined, taskId: string, { events, messages, questions }: Stretch): Log {
  if (log && (events[0]?.seq ?? 0) <= lastSeq(log) + 1) return extended(log, events);
  return { taskId, events, messages: new Map(byId(messages)), questions: new Map(byId(questions)) };
}

export function withEarlier(log: Log, { events, messages, questions }: Stretch): Log {
  if (events.at(-1)?.seq !== firstSeq(log) - 1) return log;
  return {
    ...log,
    events: [...events, ...log.events],
    messages: new Map([...byId(messages), ...log.messages]),
    questions: new Map([...byId(questions), ...log.questions]),
  };
}

const MOST_EVENTS = 600;

/** Forgets the oldest steps of a long log, which can be loaded again. */
export function trimmed(log: Log): Log {
  if (log.events.length <= MOST_EVENTS) return log;
  const from = log.events.length - MOST_EVENTS / 2;
  const start = log.events.findIndex(
    (event, index) => index >= from && event.type === "step.opened" && event.attempt === 1,
  );
  return start < 0 ? log : { ...log, events: log.events.slice(start) };
}
