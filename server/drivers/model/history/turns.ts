import type { LanguageModelV4Message, LanguageModelV4ToolResultPart } from "@ai-sdk/provider";
import { callsOf, parseInput, textOf } from "@/server/core/reply";
import type { Inheritance, InheritedText, ShownAttachment } from "@/server/core/rewind-events";
import { cutMiddle } from "@/server/core/text";
import type { CallOutcome, ReplyPart } from "@/server/core/vocabulary";
import { withAttachments, type Contents } from "./attachment-parts";

/** One part of a user turn: the prompt, a message, a subagent's notice or a note from Tiller. */
export type UserText = { text: string; messageId?: string; questionId?: string; shown?: ShownAttachment[] };

type HistoryResult = { outcome: CallOutcome; output: string; shown?: ShownAttachment[] };

/**
 * What the model was told at one time, or one of its replies with the results of its calls. `messages` caches what
 * `toMessages` returns, until the turn changes.
 */
export type HistoryTurn = { messages?: LanguageModelV4Message[] } & (
  | { role: "user"; texts: UserText[]; isSummary?: boolean }
  | { role: "assistant"; parts: ReplyPart[]; results: HistoryResult[] }
);

const MIN_PIECE_LENGTH = 300;

export const textsIn = (turns: HistoryTurn[]): UserText[] =>
  turns.flatMap((turn) => (turn.role === "user" ? turn.texts : []));

/** A turn's attachments: those of its messages, or the images of its results. */
export const shownIn = (turn: HistoryTurn): ShownAttachment[] =>
  (turn.role === "user" ? turn.texts : turn.results).flatMap(({ shown }) => shown ?? []);

function toOutput(result: HistoryResult | undefined, contents: Contents): LanguageModelV4ToolResultPart["output"] {
  const parts = withAttachments(
    [{ text: result?.output || "The call gave no output.", shown: result?.shown }],
    contents,
  );
  const value = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const images = parts.filter((part) => part.type === "file");
  const isOk = result?.outcome === "ok";
  if (images.length === 0) return { type: isOk ? "text" : "error-text", value };
  // Gemini's older format takes one text for a result. No format can mark a result that has images as an error.
  return { type: "content", value: [{ type: "text", text: isOk ? value : `The call failed. ${value}` }, ...images] };
}

export function toMessages(turn: HistoryTurn, contents: Contents = new Map()): LanguageModelV4Message[] {
  if (turn.role === "user") {
    const content = withAttachments(turn.texts, contents);
    return content.length > 0 ? [{ role: "user", content }] : [];
  }
  const content = turn.parts.map((part) =>
    part.type === "call"
      ? {
          type: "tool-call" as const,
          toolCallId: part.id,
          toolName: part.tool,
          input: parseInput(part.input) ?? {},
          providerOptions: part.providerData,
        }
      : { type: part.type, text: part.text.toWellFormed(), providerOptions: part.providerData },
  );
  const results = callsOf(turn.parts).map((call, index): LanguageModelV4ToolResultPart => ({
    type: "tool-result",
    toolCallId: call.id,
    toolName: call.tool,
    output: toOutput(turn.results[index], contents),
  }));
  return [{ role: "assistant", content }, ...(results.length > 0 ? [{ role: "tool" as const, content: results }] : [])];
}

/**
 * Rewrites a reply so that any model accepts it after any history. Reasoning and signatures are dropped, since they are
 * valid only for one model and one history. Calls get ids of nine letters and digits, which every provider allows.
 */
export function toPortable(turn: HistoryTurn, nextCallNumber: () => number): HistoryTurn {
  if (turn.role === "user") return turn;
  const parts = turn.parts.flatMap((part): ReplyPart[] => {
    if (part.type !== "call") return part.type === "text" ? [{ type: "text", text: part.text }] : [];
    const id = `call${nextCallNumber().toString(36).padStart(5, "0")}`;
    return [{ type: "call", id, tool: part.tool, input: part.input }];
  });
  return { role: "assistant", parts, results: turn.results };
}

/**
 * Cuts a reply's long texts and arguments, to about `length` characters in all. Call `toPortable` first, since cutting
 * would break a signature.
 */
export function shortenReply(turn: HistoryTurn, length: number): HistoryTurn {
  if (turn.role === "user") return turn;
  const size = turn.parts.reduce((sum, part) => sum + (part.type === "call" ? part.input : part.text).length, 0);
  if (size <= length) return turn;
  const longest = Math.max(MIN_PIECE_LENGTH, Math.floor(length / turn.parts.length));
  const cutStrings = (_: string, value: unknown) => (typeof value === "string" ? cutMiddle(value, longest) : value);
  const parts = turn.parts.map((part) =>
    part.type === "call"
      ? { ...part, input: JSON.stringify(parseInput(part.input) ?? {}, cutStrings) }
      : { ...part, text: cutMiddle(part.text, longest) },
  );
  return { role: "assistant", parts, results: turn.results };
}

type InheritedTurn = Inheritance["turns"][number];

export const toInheritedText = ({ text, shown }: UserText): InheritedText => (shown ? { text, shown } : text);

// A history changes what it shows of an attachment in place, so it takes a copy of what an event has.

export const fromInheritedText = (text: InheritedText): UserText =>
  typeof text === "string" ? { text } : structuredClone(text);

export const fromInherited = (turn: InheritedTurn): HistoryTurn =>
  turn.role === "user"
    ? { ...turn, texts: turn.texts.map(fromInheritedText) }
    : { ...turn, results: turn.results.map((result) => (result.shown ? structuredClone(result) : result)) };

export const toInherited = (turn: HistoryTurn): InheritedTurn =>
  turn.role === "user"
    ? { role: "user", texts: turn.texts.map(toInheritedText), isSummary: turn.isSummary }
    : {
        role: "assistant",
        parts: turn.parts,
        results: turn.results.map(({ outcome, output, shown }) => ({ outcome, output, ...(shown && { shown }) })),
      };

function piecesOf(turn: HistoryTurn): string[] {
  if (turn.role === "user") return turn.texts.map(({ text }) => `Told: ${text}`);
  const said = textOf(turn.parts);
  const calls = callsOf(turn.parts).flatMap(({ tool, input }, index) => {
    const result = turn.results[index];
    return result ? [`Called ${tool}: ${input}`, `Result: ${result.output}`] : [];
  });
  return said ? [`Said: ${said}`, ...calls] : calls;
}

export const sizeOf = (turns: HistoryTurn[]): number =>
  turns.flatMap(piecesOf).reduce((sum, piece) => sum + piece.length, 0);

/** Shortens the longest pieces until all fit in about `length`, or until none is worth shortening. */
export function shortenToFit(pieces: string[], length: number): string[] {
  let longest = length;
  const sizeWithin = (most: number) => pieces.reduce((sum, piece) => sum + Math.min(piece.length, most + 50), 0);
  while (longest > MIN_PIECE_LENGTH && sizeWithin(longest) > length) longest = Math.floor(longest * 0.8);
  return pieces.map((piece) => cutMiddle(piece, longest));
}

/** A conversation as text of about `length` at most. If shortening its pieces is not enough, the middle goes. */
export const asText = (turns: HistoryTurn[], length: number): string =>
  cutMiddle(shortenToFit(turns.flatMap(piecesOf), length).join("\n\n"), length);
