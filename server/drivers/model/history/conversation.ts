import type { LanguageModelV4Message } from "@ai-sdk/provider";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { EventOf } from "@/server/core/events";
import { callsOf, textOf } from "@/server/core/reply";
import { cutEvenly } from "@/server/core/text";
import type { CallPart, ReplyPart } from "@/server/core/vocabulary";
import { loadContents } from "./attachment-parts";
import { charactersOf, toShown } from "./attachment-room";
import { asText, shownIn, sizeOf, toMessages, type HistoryTurn, type UserText } from "./turns";

const RECENT_CHARACTERS = 24_000;

/** A list of turns, and what can be asked of it or done to it. `History` decides what each event does to the list. */
export class Conversation {
  /** The prompt comes first, and is never compacted. */
  protected turns: HistoryTurn[] = [];
  /** Until there is an attachment, no step spends time on them. */
  protected hasAttachments = false;

  /** The results of the latest reply, which the model reads in the next request. */
  get unreadResults(): string[] {
    const turn = this.turns[this.latestReplyIndex];
    return turn?.role === "assistant" ? turn.results.map(({ output }) => output) : [];
  }

  get latestCalls(): CallPart[] {
    const turn = this.turns[this.latestReplyIndex];
    return turn?.role === "assistant" ? callsOf(turn.parts) : [];
  }

  /**
   * The turns that a summary would replace: everything after the prompt that the model has already replied to. Empty if
   * that is only an earlier summary.
   */
  get summarisable(): HistoryTurn[] {
    const turns = this.turns.slice(1, this.latestReplyIndex + (this.unreadResults.length > 0 ? 0 : 1));
    return this.latestReplyIndex < 0 || turns.every((turn) => turn.role === "user" && turn.isSummary) ? [] : turns;
  }

  /**
   * The length of the latest reply, its results and all that came since. No provider's token count includes those yet.
   */
  get uncountedCharacters(): number {
    const turns = this.turns.slice(Math.max(0, this.latestReplyIndex));
    return sizeOf(turns) + charactersOf(turns.flatMap(shownIn));
  }

  protected get latestReplyIndex(): number {
    return this.turns.findLastIndex(({ role }) => role === "assistant");
  }

  recent(): string {
    return asText(this.turns, RECENT_CHARACTERS);
  }

  /** A call of the latest reply. */
  call(index: number): CallPart | undefined {
    const turn = this.turns.at(-1);
    return turn?.role === "assistant" ? callsOf(turn.parts)[index] : undefined;
  }

  /** The turns as a request has them. The bytes of attachments are read once, and go from memory with the turns. */
  protected async messages(attachments: Pick<AttachmentsPort, "read">): Promise<LanguageModelV4Message[]> {
    for (const turn of this.hasAttachments ? this.turns : [])
      turn.messages ??= toMessages(turn, await loadContents(shownIn(turn), attachments));
    return this.turns.flatMap((turn) => (turn.messages ??= toMessages(turn)));
  }

  /** Tells the model something right after the results of its calls, so that new messages still come last. */
  protected addAfterLatestReply(text: string): void {
    if (text) this.turns.splice(this.latestReplyIndex + 1, 0, { role: "user", texts: [{ text }] });
  }

  /** Providers refuse a reply that says nothing, and a blank text block. */
  protected addReply(parts: ReplyPart[]): void {
    if (callsOf(parts).length === 0 && !textOf(parts).trim()) return;
    this.turns.push({
      role: "assistant",
      parts: parts.filter((part) => part.type !== "text" || part.text.trim()),
      results: [],
    });
  }

  protected addResult({ call, outcome, output, attachments }: EventOf<"call.finished">): void {
    const turn = this.turns.at(-1);
    if (turn?.role !== "assistant") return;
    turn.results[call] = { outcome, output, shown: toShown(attachments) };
    delete turn.messages;
  }

  protected shortenResults(bytes: number): void {
    const turn = this.turns[this.latestReplyIndex];
    if (turn?.role !== "assistant") return;
    const outputs = cutEvenly(this.unreadResults, bytes);
    turn.results = turn.results.map((result, index) => ({ ...result, output: outputs[index] ?? "" }));
    delete turn.messages;
  }

  protected keepTexts(stays: (text: UserText) => boolean): void {
    for (const turn of this.turns) {
      if (turn.role !== "user") continue;
      turn.texts = turn.texts.filter(stays);
      delete turn.messages;
    }
  }
}
