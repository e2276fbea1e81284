import type { Log } from "@/server/core/entries";
import type { TaskEvent } from "@/server/core/events";
import { beginsStep } from "@/server/core/live";
import { project } from "@/server/core/projections";
import type { Stretch } from "@/server/core/reports";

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

export const logOf = (taskId: string, { events, messages, questions }: Stretch): Log => ({
  taskId,
  events,
  messages: new Map(byId(messages)),
  questions: new Map(byId(questions)),
});

/** Adds the latest stretch to a log. If there is a gap between the two, the stretch replaces the log. */
export const withLatest = (log: Log | undefined, latest: Log): Log =>
  log && firstSeq(latest) <= lastSeq(log) + 1 ? extended(log, latest.events) : latest;

/** Two parts of one log as one, or null if there is a gap between them. */
export function joined(earlier: Log, later: Log): Log | null {
  if (firstSeq(later) > lastSeq(earlier) + 1) return null;
  return {
    ...later,
    events: [...earlier.events.filter(({ seq }) => seq < firstSeq(later)), ...later.events],
    messages: new Map([...earlier.messages, ...later.messages]),
    questions: new Map([...earlier.questions, ...later.questions]),
  };
}

const MOST_EVENTS = 400;

/** Forgets the oldest steps of a long log, which can be loaded again. */
export function trimmed(log: Log): Log {
  if (log.events.length <= MOST_EVENTS) return log;
  const from = log.events.length - MOST_EVENTS / 2;
  const start = log.events.findIndex((event, index) => index >= from && beginsStep(event));
  return start < 0 ? log : { ...log, events: log.events.slice(start) };
}
