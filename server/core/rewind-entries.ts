import type { Entry, Log, RewindEntry } from "./entries";
import type { TaskEvent } from "./events";
import { isInSpans } from "./lineage";
import { fullText } from "./message-content";
import type { StepSpan } from "./moments";
import type { Said } from "./rewinds";
import { count } from "./text";
import type { Author } from "./vocabulary";

// How a transcript shows rewinds, and the steps that they have undone.

export type Exchanges = Pick<Log, "messages" | "questions">;

export function rewindInWords({ event, action, model }: RewindEntry, who: (author: Author) => string): string {
  const what = { rewind: `rewound it to step ${event.step}`, undo: "undid the rewind", redo: "redid the rewind" }[
    action
  ];
  const files = event.files === null ? "Its files stayed as they were" : `${count(event.files, "file")} went back`;
  return [`${who(event.by)} ${what}`, event.files !== 0 && files, model && `Its model is now ${model}`]
    .filter(Boolean)
    .join(". ");
}

/** The ids of the messages and the answers that an event says are kept, or dropped. */
export function saidIdsOf(event: TaskEvent): string[] {
  if (event.type === "rewind.requested") return event.order.forget;
  return event.type === "task.rewound" ? [...event.retold.messages, ...event.retold.answers] : [];
}

/** What a rewind gave the model again, and what it dropped. `isWhole` is false if the exchanges lack some of it. */
export function saidIn({ request, event }: RewindEntry, { messages, questions }: Exchanges) {
  function find(id: string): Said | [] {
    const message = messages.get(id);
    if (message)
      return { id, text: fullText(message), question: null, author: message.author, standing: message.standing };
    const { text, answer, answeredBy: author } = questions.get(id) ?? {};
    return author ? { id, text: answer?.text ?? "", question: text ?? null, author, standing: false } : [];
  }
  const kept = saidIdsOf(event).flatMap(find);
  const dropped = saidIdsOf(request).flatMap(find);
  const isWhole = kept.length + dropped.length === saidIdsOf(event).length + saidIdsOf(request).length;
  // What Tiller's own rules had said is nothing that a person chose to keep or drop.
  const isChosen = ({ author }: Said) => author.kind !== "rule";
  return { kept: kept.filter(isChosen), dropped: dropped.filter(isChosen), isWhole };
}

/** Some undone steps in a row, with all that happened in them. */
export type Fold = StepSpan & { key: string; kind: "fold"; entries: Entry[] };

/**
 * Gathers the entries of undone steps. An entry belongs to the step above it, unless a rewind lies between them.
 * A step that is taken again has its own request again, so the messages in that request stay outside the fold.
 */
export function withFolds(entries: Entry[], undone: StepSpan[]): (Entry | Fold)[] {
  const takenAgain = new Set(entries.flatMap((entry) => (entry.kind === "rewind" && entry.event.step) || []));
  const rows: (Entry | Fold)[] = [];
  let fold: Fold | undefined;
  for (const entry of entries) {
    if (entry.kind === "step" && isInSpans(undone, entry.step)) {
      if (!fold) rows.push((fold = { key: "", kind: "fold", from: entry.step, to: entry.step, entries: [] }));
      // Earlier steps may still be loaded, so the key is that of its end.
      Object.assign(fold, { key: `fold ${entry.step}`, to: entry.step });
    } else if (entry.kind === "step" || entry.kind === "rewind") fold = undefined;

    if (!fold || (entry.kind === "note" && entry.outlastsRewind)) rows.push(entry);
    else if (takenAgain.has(fold.from) && wasReadIn(entry, fold.from)) rows.splice(-1, 0, entry);
    else fold.entries.push(entry);
  }
  return rows;
}

const wasReadIn = (entry: Entry, step: number): boolean =>
  entry.kind === "message" && entry.message.status === "delivered" && entry.message.step === step;
