import type { EventOf, TaskEvent } from "./events";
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
  /** It would have been the result, had no message come. */
  earlierResult?: boolean;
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
  | { kind: "note"; tone: "plain" | "done" | "failure"; text: string; at: Instant }
);

/** A log as people read it: each message stands where the model read it, and each result with its call. */
export function entriesOf(log: Log, who: (author: Author) => string): Entry[] {
  const entries: Entry[] = [];
  const notices = new Map<number, EventOf<"child.asked" | "child.finished">>();
  const placed = new Set<string>();
  let step: StepEntry | undefined;
  let reply: ReplyEntry | undefined;
  const calls = new Map<number | null, CallEntry>();
  const superseded: ReplyEntry[] = [];

  function add<T extends Entry>(entry: T): T {
    entries.push(entry);
    return entry;
  }
  function place(ids: string[]): void {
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
    entries.findLast((entry): entry is Entry & ReplyEntry => entry.kind === "reply" && entry.text !== "");
  const updateCall = (index: number | null, change: Partial<CallEntry>) =>
    Object.assign(calls.get(index) ?? {}, change);

  for (const event of log.events) {
    const key = String(event.seq);
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- the rest are notes, or not shown
    switch (event.type) {
      case "task.created":
        add({ key, kind: "prompt", event });
        break;
      case "step.opened":
        if (step?.step === event.step) step.writing = true;
        else step = add({ key, kind: "step", step: event.step, at: event.at, writing: true });
        for (const notice of event.notices.flatMap((seq) => notices.get(seq) ?? []))
          add({ key: `notice ${notice.seq}`, kind: "notice", event: notice });
        place(event.messageIds);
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
      case "task.failed":
      case "task.cancelled":
      case "turn.ended":
        endReply();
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
        // The reply that it made room for comes after it.
        entries.splice(-1, 0, { key, kind: "notice", event });
        break;
      case "message.withdrawn":
        place([event.id]);
        break;
      case "message.undelivered":
      case "message.unconfirmed":
        place(event.ids);
        break;
    }
    const text = noteOf(event, who, calls.has(0));
    const tone =
      event.type === "task.failed" || event.type === "request.failed"
        ? "failure"
        : event.type === "task.completed"
          ? "done"
          : "plain";
    if (text) add({ key: `note ${key}`, kind: "note", tone, text, at: event.at });
  }
  return entries;
}

function noteOf(event: TaskEvent, who: (author: Author) => string, inCall: boolean): string | null {
  // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- the rest have entries of their own, or none
  switch (event.type) {
    case "task.completed":
      return "Finished";
    case "task.failed":
      return `Failed. ${event.error}`;
    case "task.cancelled":
      return "Cancelled. What it had done is kept.";
    case "task.recovered":
      return "Picked up again after a crash";
    case "task.paused":
      return `${who(event.by)} paused it`;
    case "task.resumed":
      return `${who(event.by)} resumed it`;
    case "task.continued":
      return `${who(event.by)} ${event.retry ? "retried" : "continued"} it`;
    case "task.renamed":
      return event.name === null ? `${who(event.by)} removed its name` : `${who(event.by)} renamed it to ${event.name}`;
    case "model.changed":
      return event.by.kind === "person"
        ? `${who(event.by)} changed its model to ${event.model}`
        : `The context window or the price of ${event.model} has changed in the configuration`;
    case "empty_reply.rejected":
      return "The reply was empty, so the model was asked again";
    case "result.restored":
      return "The model gave only empty replies, so its earlier result stands";
    case "results.shortened":
      return "The latest results were too long for the model, and were shortened";
    case "task.held":
      return "Held, because a task above it reached a limit";
    case "cancel.requested":
      return `${who(event.by)} stopped it${event.reason ? `: ${event.reason}` : ""}`;
    case "wrap_up.requested":
      return `${who(event.by)} asked it to wrap up`;
    case "worktree.opened":
      return `Working in its own git worktree, on the branch ${event.worktree.branch}`;
    case "host.noted":
      return event.gone ? "Its host is gone, and it can run nowhere else" : "Its host is back";
    case "agent.linked":
      return event.lost === undefined ? null : event.lost ? "Lost contact with its process" : "Back in contact";
    case "progress.reported":
      // A built-in agent's note shows as the call that made it.
      return inCall ? null : event.text;
    case "warning.reported":
      return event.text;
    case "worktree.closed":
      return event.note;
    case "result.rejected":
      return `The result did not fit its schema, and was sent back: ${event.fault}`;
    case "reply.interrupted":
      return "The reply was interrupted here";
    case "request.failed":
      return `${event.error} Retrying after ${Math.ceil((Date.parse(event.retryAt) - Date.parse(event.at)) / 1000)}s.`;
    case "question.opened":
      return event.question.kind === "limit" ? `Stopped at its limit. ${event.question.text}` : null;
    case "question.answered":
      if (event.answer.rule)
        return `${who(event.by)} added the rule ${event.answer.rule}. It can be revoked in Settings.`;
      return event.answer.limits ? `${who(event.by)} raised the limit` : null;
    default:
      return null;
  }
}
