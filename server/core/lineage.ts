import { inGroups } from "./event-groups";
import type { EventOf, TaskEvent } from "./events";
import type { StepSpan } from "./moments";
import type { Retold } from "./rewind-events";

// A rewind leaves the log as it is, and says up to which event the history is kept. A task's lineage is the part of its
// log that its history is made from. Every `log` here is whole from its first event, so an event's place is `seq - 1`.

/** Divides a log, as it stood after the event `upTo`, into the stretches that are in the lineage and those that are not. */
function stretchesOf(log: TaskEvent[], upTo: number): { isKept: boolean; events: TaskEvent[] }[] {
  const stretches = [];
  for (let end = upTo; end > 0;) {
    const rewound = latestRewind(log, end);
    stretches.push({ isKept: true, events: log.slice(rewound ? rewound.seq - 1 : 0, end) });
    if (rewound) stretches.push({ isKept: false, events: log.slice(rewound.keepsUpTo, rewound.seq - 1) });
    end = rewound?.keepsUpTo ?? 0;
  }
  return stretches.toReversed();
}

export function latestRewind(log: TaskEvent[], upTo = log.length): EventOf<"task.rewound"> | undefined {
  for (let place = upTo - 1; place >= 0; place -= 1) {
    const event = log[place];
    if (event?.type === "task.rewound") return event;
  }
  return undefined;
}

/** The event that asked for the latest rewind that has been done. */
export const latestRewindRequest = (log: TaskEvent[]): EventOf<"rewind.requested"> | undefined =>
  log.slice(0, latestRewind(log)?.seq ?? 0).findLast((event) => event.type === "rewind.requested");

export const lineageOf = (log: TaskEvent[], upTo = log.length): TaskEvent[] =>
  stretchesOf(log, upTo).flatMap(({ isKept, events }) => (isKept ? events : []));

const outlastsRewind = inGroups("message", "receipt", "question", "child", "edit");

/** The lineage, with those undone events that still matter: what was said, what subagents did, and changes of model. */
export const eventsForHistory = (log: TaskEvent[]): TaskEvent[] =>
  stretchesOf(log, log.length).flatMap(({ isKept, events }) => (isKept ? events : events.filter(outlastsRewind)));

const concernsRequests = inGroups("step", "context");

/** Whether a request is sent right after this event, with the history as it then stands. */
function precedesRequest(event: TaskEvent): boolean {
  if (!concernsRequests(event)) return false;
  switch (event.type) {
    case "step.opened":
    case "history.compacted":
    case "results.shortened":
      return true;
    case "note.queued":
      return event.instructions !== undefined;
    case "request.failed":
    case "turn.ended":
    case "task.briefed":
      return false;
  }
}

/** The event after which a step's last request was made. Undefined if the log has no such step. */
export function requestEventOf(log: TaskEvent[], step: number): TaskEvent | undefined {
  const opens = (event: TaskEvent, number: number) => event.type === "step.opened" && event.step === number;
  if (!log.some((event) => opens(event, step))) return undefined;
  const next = log.findIndex((event) => opens(event, step + 1));
  return log.slice(0, next < 0 ? log.length : next).findLast(precedesRequest);
}

export const stepsIn = (events: TaskEvent[]): Set<number> =>
  new Set(events.flatMap((event) => (event.type === "step.opened" ? event.step : [])));

/** The steps whose replies a lineage has. Of a step that it was rewound to, it has only the request. */
export const wholeStepsIn = (lineage: TaskEvent[]): Set<number> =>
  stepsIn(lineage).difference(new Set(lineage.map((event) => event.type === "task.rewound" && event.step)));

export function spansOf(steps: Set<number>): StepSpan[] {
  const spans: StepSpan[] = [];
  for (const step of [...steps].toSorted((a, b) => a - b)) {
    const last = spans.at(-1);
    if (last?.to === step - 1) last.to = step;
    else spans.push({ from: step, to: step });
  }
  return spans;
}

export const isInSpans = (spans: StepSpan[], step: number): boolean =>
  spans.some(({ from, to }) => from <= step && step <= to);

/** What a lineage has put before the model, or has ready for its next request. */
export function toldIn(lineage: TaskEvent[]) {
  const told = { messages: new Set<string>(), answers: new Set<string>(), notices: new Set<number>() };
  const add = ({ messages = [], answers = [], notices = [] }: Partial<Retold & { notices: number[] }>) => {
    for (const id of messages) told.messages.add(id);
    for (const id of answers) told.answers.add(id);
    for (const seq of notices) told.notices.add(seq);
  };
  for (const event of lineage) {
    if (event.type === "step.opened") add({ messages: event.messageIds, notices: event.notices });
    if (event.type === "call.finished") add({ notices: event.announced });
    if (event.type === "question.answered") add({ answers: [event.id] });
    if (event.type === "task.rewound") add(event.retold);
  }
  return told;
}
