import { hostNoteOf, noteOf, type Note } from "./entry-notes";
import { inGroups } from "./event-groups";
import type { EventOf, TaskEvent } from "./events";
import { isInSpans } from "./lineage";
import { callsOf, textOf } from "./reply";
import type { Message, Question } from "./shapes";
import type { Instant } from "./time";
import type { Author, CallPart, Usage } from "./vocabulary";

/** A part of a task's log, without gaps, and the messages and questions that it mentions. */
export type Log = {
  taskId: string;
  events: TaskEvent[];
  messages: Map<string, Message>;
  questions: Map<string, Question>;
};

export type CallEntry = {
  kind: "call";
  part: CallPart;
  step: number;
  index: number;
  since: Instant;
  result?: EventOf<"call.finished">;
  question?: Question;
  waiting?: boolean;
  /** The change that an external agent says the call makes. */
  diff?: string;
  /** The ids of the subagents that it started, joined by spaces so that equal entries compare equal. */
  children?: string;
};

export type StepEntry = { kind: "step"; step: number; at: Instant; usage?: Usage; writing: boolean };

export type ReplyEntry = {
  kind: "reply";
  step: number;
  attempt: number;
  text: string;
  reasoning: string;
  streaming: boolean;
  /** This reply would have been the task's result, had no message come. */
  earlierResult?: boolean;
};

export type RewindEntry = {
  kind: "rewind";
  request: EventOf<"rewind.requested">;
  event: EventOf<"task.rewound">;
  /** To take back an undo is a redo. */
  action: "rewind" | "undo" | "redo";
  /** The latest step that the task had begun. */
  afterStep: number;
  /** The model that the rewind changed to. */
  model?: string;
};

export type Entry = { key: string } & (
  | { kind: "prompt"; event: EventOf<"task.created"> }
  | { kind: "input"; event: EventOf<"input.observed"> }
  | { kind: "plan"; event: EventOf<"plan.reported"> }
  | StepEntry
  | { kind: "message"; message: Message }
  | { kind: "notice"; event: EventOf<"child.asked" | "child.finished" | "history.compacted"> }
  /** A subagent that no call of the task's has started. */
  | { kind: "child"; id: string }
  | ReplyEntry
  | CallEntry
  | RewindEntry
  | (Note & { kind: "note"; at: Instant })
);

const changesNoEntry = inGroups("control", "edit", "bookkeeping");

/** A log as people read it: each message stands where the model read it, and each result with its call. */
export function entriesOf(log: Log, who: (author: Author) => string): Entry[] {
  const entries: Entry[] = [];
  const notices = new Map<number, EventOf<"child.asked" | "child.finished">>();
  const placed = new Set<string>();
  let step: StepEntry | undefined;
  let reply: ReplyEntry | undefined;
  const calls = new Map<number | null, CallEntry>();
  const superseded: ReplyEntry[] = [];
  let rewinding: Pick<RewindEntry, "request" | "model"> | undefined;
  let rewound: RewindEntry | undefined;

  function add<T extends Entry>(entry: T): T {
    entries.push(entry);
    return entry;
  }
  function placeMessages(ids: string[]): void {
    for (const id of ids) {
      const message = log.messages.get(id);
      if (message && !placed.has(id)) add({ key: `message ${id}`, kind: "message", message });
      placed.add(id);
    }
  }
  function endReply(text = "", reasoning = ""): void {
    if (step) step.writing = false;
    if (reply?.streaming) Object.assign(reply, { text, reasoning, streaming: false });
  }
  function addCall(
    { seq, at, ...event }: { seq: number; at: Instant; step: number },
    index: number,
    part: CallPart,
  ): void {
    calls.set(index, add({ key: `call ${seq} ${index}`, kind: "call", part, step: event.step, index, since: at }));
  }
  const latestWithText = () =>
    entries.findLast(
      (entry): entry is Entry & ReplyEntry =>
        entry.kind === "reply" && entry.text !== "" && !isInSpans(rewound?.event.undoneSteps ?? [], entry.step),
    );
  function addRewind(event: EventOf<"task.rewound">): void {
    if (!rewinding) return;
    const action = event.step !== null ? "rewind" : rewound?.action === "undo" ? "redo" : "undo";
    rewound = add({ key: String(event.seq), kind: "rewind", ...rewinding, event, action, afterStep: step?.step ?? 0 });
    rewinding = undefined;
  }
  const updateCall = (index: number | null, change: Partial<CallEntry>) =>
    Object.assign(calls.get(index) ?? {}, change);

  function update(event: TaskEvent): void {
    if (changesNoEntry(event)) return;
    const key = String(event.seq);
    switch (event.type) {
      case "task.created":
        add({ key, kind: "prompt", event });
        break;
      case "step.opened":
        if (step?.step === event.step) step.writing = true;
        else step = add({ key, kind: "step", step: event.step, at: event.at, writing: true });
        for (const notice of event.notices.flatMap((seq) => notices.get(seq) ?? []))
          add({ key: `notice ${key} ${notice.seq}`, kind: "notice", event: notice });
        placeMessages(event.messageIds);
        if (reply?.streaming) reply.streaming = false;
        reply = add({
          key: `reply ${key}`,
          kind: "reply",
          step: event.step,
          attempt: event.attempt,
          text: "",
          reasoning: "",
          streaming: true,
        });
        break;
      case "reply.recorded":
        endReply(textOf(event.parts), textOf(event.parts, "reasoning"));
        if (step) step.usage = event.usage;
        for (const [index, part] of callsOf(event.parts).entries()) addCall(event, index, part);
        break;
      case "call.observed": {
        const part = { type: "call", id: event.ref, tool: event.tool, input: event.input } as const;
        if (!calls.has(event.call)) addCall(event, event.call, part);
        updateCall(event.call, { part, diff: event.diff });
        break;
      }
      case "input.observed":
        add({ key, kind: "input", event });
        break;
      case "plan.reported":
        add({ key, kind: "plan", event });
        break;
      case "reply.interrupted":
        endReply(event.text);
        break;
      case "request.failed":
      case "task.released":
      case "task.recovered":
      case "failure.detected":
      case "task.failed":
      case "task.cancelled":
      case "turn.ended":
        endReply();
        break;
      case "rewind.requested":
        rewinding = { request: event };
        break;
      case "task.rewound":
        endReply();
        addRewind(event);
        break;
      case "result.superseded":
      case "result.restored": {
        const result = event.type === "result.restored" ? superseded.pop() : latestWithText();
        if (result) result.earlierResult = event.type === "result.superseded";
        if (result?.earlierResult) superseded.push(result);
        break;
      }
      case "call.started":
        updateCall(event.call, { since: event.at });
        break;
      case "call.waiting":
        updateCall(event.call, { waiting: true });
        break;
      case "call.finished":
        updateCall(event.call, { result: event });
        break;
      case "question.opened":
        updateCall(event.question.call, { question: log.questions.get(event.question.id) });
        break;
      case "child.started":
        if (!calls.has(event.call)) add({ key, kind: "child", id: event.childId });
        updateCall(event.call, { children: `${calls.get(event.call)?.children ?? ""} ${event.childId}`.trim() });
        break;
      case "child.asked":
      case "child.finished":
        notices.set(event.seq, event);
        break;
      case "history.compacted":
        // The last entry is the reply that the summary made room for, so the summary goes before it.
        entries.splice(-1, 0, { key, kind: "notice", event });
        break;
      case "message.withdrawn":
        placeMessages([event.id]);
        break;
      case "message.undelivered":
      case "message.unconfirmed":
        placeMessages(event.ids);
        break;
      case "task.undone":
      case "history.inherited":
      case "standing.ended":
      case "task.continued":
      case "task.completed":
      case "task.held":
      case "host.noted":
      case "agent.linked":
      case "worktree.opened":
      case "worktree.prepared":
      case "worktree.closed":
      case "worktree.merged":
      case "worktree.discarded":
      case "files.reverted":
      case "result.rejected":
      case "empty_reply.rejected":
      case "task.briefed":
      case "note.queued":
      case "results.shortened":
      case "message.queued":
      case "message.edited":
      case "message.handed":
      case "message.delivered":
      case "question.escalated":
      case "question.answered":
      case "question.expired":
      case "question.cancelled":
      case "progress.reported":
      case "warning.reported":
      case "process.ended":
        break;
      default:
        event satisfies never;
    }
  }

  for (const event of log.events) {
    // A note of this would be folded away with the undone steps, so the rewind's own entry tells of it.
    if (rewinding && event.type === "model.changed") {
      rewinding.model = event.model;
      continue;
    }
    update(event);
    const asked = event.type === "question.opened" ? log.questions.get(event.question.id) : undefined;
    const note = hostNoteOf(asked, who) ?? noteOf(event, who, calls.has(0));
    if (note) add({ key: `note ${event.seq}`, kind: "note", ...note, at: event.at });
  }
  return entries;
}
