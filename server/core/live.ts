import { inGroups } from "./event-groups";
import type { EventOf, TaskEvent } from "./events";
import type { DraftPatch } from "./frames";
import { cutToBytes } from "./text";

export type DraftKind = "text" | "reasoning";

/** The reply to one request, as far as it has streamed. */
export type Draft = { step: number; attempt: number } & Record<DraftKind, string>;

export const beginsStep = (event: TaskEvent): event is EventOf<"step.opened"> =>
  event.type === "step.opened" && event.attempt === 1;

/** A patch for an earlier request, or one that would leave a gap in the text, changes nothing. */
export function applyPatch(draft: Draft | null, patch: DraftPatch): Draft {
  if (draft && (draft.step - patch.step || draft.attempt - patch.attempt) > 0) return draft;
  const earlier = draft?.step === patch.step && draft.attempt === patch.attempt ? draft : null;
  const splice = (kind: DraftKind): string => {
    const known = earlier?.[kind] ?? "";
    const { offset, delta } = patch[kind];
    return offset > known.length || offset + delta.length <= known.length ? known : known.slice(0, offset) + delta;
  };
  return { step: patch.step, attempt: patch.attempt, text: splice("text"), reasoning: splice("reasoning") };
}

const SCREEN_OUTPUT_BYTES = 4096;

const isSentWhole = inGroups(
  "ending",
  "control",
  "edit",
  "environment",
  "step",
  "result",
  "message",
  "receipt",
  "question",
  "report",
  "bookkeeping",
);

/** An event as the dashboard is sent it: without the long parts that a transcript loads on demand or never shows. */
export function forScreen(event: TaskEvent): TaskEvent {
  if (isSentWhole(event)) return event;
  switch (event.type) {
    case "task.created":
      return { ...event, context: null };
    case "task.briefed":
      return { ...event, system: "", tools: [], instructions: undefined };
    case "note.queued":
      return event.instructions ? { ...event, text: "" } : event;
    case "reply.recorded":
      return { ...event, parts: event.parts.map(({ providerData: _, ...part }) => part) };
    case "child.asked":
    case "child.finished":
      return { ...event, notice: cutToBytes(event.notice, SCREEN_OUTPUT_BYTES) };
    case "call.finished": {
      const output = cutToBytes(event.output, SCREEN_OUTPUT_BYTES);
      return output === event.output ? event : { ...event, output, cut: true };
    }
    case "history.inherited":
      return { ...event, history: { ...event.history, turns: [], said: [], files: [], attachments: undefined } };
    case "rewind.requested":
      return { ...event, before: { ...event.before, lastText: "", earlierResults: [] } };
    case "task.rewound":
      return { ...event, state: { ...event.state, lastText: "" }, returnsTo: undefined };
    case "task.undone":
    case "task.continued":
    case "reply.interrupted":
    case "history.compacted":
    case "results.shortened":
    case "call.observed":
    case "call.started":
    case "call.waiting":
    case "child.started":
      return event;
  }
}

/** What a draft has gained since an earlier copy of it. */
export function patchFrom(earlier: Draft | null, draft: Draft): DraftPatch {
  const same = earlier?.step === draft.step && earlier.attempt === draft.attempt;
  const tail = (kind: DraftKind) => {
    const offset = same ? earlier[kind].length : 0;
    return { offset, delta: draft[kind].slice(offset) };
  };
  return { step: draft.step, attempt: draft.attempt, text: tail("text"), reasoning: tail("reasoning") };
}
