import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { CHARACTERS_A_TOKEN, roomForNews } from "@/server/core/context-window";
import type { EventOf, TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import { callsOf, textOf } from "@/server/core/reply";
import { cutEvenly } from "@/server/core/text";
import type { Message, Question } from "@/server/core/views";
import type { CallPart, ModelChoice, Proposal, ReplyPart } from "@/server/core/vocabulary";
import {
  backgroundContext,
  schemaErrorNotice,
  CARRY_ON,
  defuse,
  frame,
  framedMessage,
  NOTES,
  WRAP_UP,
} from "@/server/core/wording";
import { KnownFiles } from "@/server/tools/workspace/known-files";
import { summaryPassages } from "./summary";
import { asText, briefer, fitted, portable, sizeOf, toMessages, type Passage, type Turn } from "./turns";

const RECENT_CHARACTERS = 24_000;

/** What the model has seen and said, built from the task's log alone. */
export class History {
  readonly assignment: EventOf<"task.created">;
  briefing: EventOf<"task.briefed"> | undefined;
  readonly files = new KnownFiles();
  /** The prompt comes first, and is never compacted. */
  private turns: Turn[] = [];
  private readonly exchanges = { messages: new Map<string, Message>(), questions: new Map<string, Question>() };
  private readonly notices = new Map<number, string>();
  private readonly liveChildren = new Set<string>();
  /** Tiller's own words for the next request. */
  private notes: string[] = [];
  /** Those from before the task was started again. They go before its messages, which may ask for something else. */
  private readonly earlierNotes: string[] = [];
  /** The model of the latest step. A change takes effect when the next one opens. */
  model: string;
  private next: Pick<ModelChoice, "model" | "contextWindow">;
  private callsRenumbered = 0;
  private toolCharacters = 0;
  /** The bytes to which a step's results last had to be cut, on this model. */
  shortenedTo = Infinity;
  /** The tokens that the latest summary left in the context, by the provider's count, less the results that it kept. */
  tokensAfterSummary = 0;
  private awaitsCount = false;

  constructor([created, ...events]: TaskEvent[]) {
    if (created?.type !== "task.created") throw new Error("A task's log must start with its creation.");
    this.assignment = created;
    this.model = created.model;
    this.next = created;
    this.turns.push({
      role: "user",
      passages: [{ text: created.by.kind === "person" ? created.prompt : defuse(created.prompt) }],
    });
    if (created.context) this.turns.push({ role: "user", passages: [{ text: backgroundContext(created.context) }] });
    this.add(events);
  }

  add(events: TaskEvent[]): this {
    for (const event of events) {
      project("", this.exchanges, event);
      this.files.add(event);
      if (event.type === "child.started") this.liveChildren.add(event.childId);
      if (event.type === "child.finished") this.liveChildren.delete(event.childId);

      if (event.type === "task.briefed") this.briefing = event;
      else if (event.type === "child.asked" || event.type === "child.finished")
        this.notices.set(event.seq, event.notice);
      else if (event.type === "step.opened") this.openStep(event);
      else if (event.type === "reply.recorded") this.addWholeReply(event);
      else if (event.type === "reply.interrupted") this.addReply([{ type: "text", text: event.text }]);
      else if (event.type === "result.rejected") this.notes.push(schemaErrorNotice(event.fault));
      else if (event.type === "note.queued") this.notes.push(event.text);
      else if (event.type === "model.changed") this.next = event;
      else if (event.type === "task.continued") this.startAgain();
      else if (event.type === "history.compacted") this.compact(event);
      else if (event.type === "results.shortened") this.shorten(event.bytes);
      else if (event.type === "call.finished") this.addResult(event);
      else if (event.type === "message.undelivered") this.takeBack(new Set(event.ids));
    }
    return this;
  }

  get offered(): string[] {
    return this.briefing?.tools.map(({ name }) => name) ?? [];
  }

  /** The characters of the system prompt, the tools and the prompt, which every request has. */
  get fixedCharacters(): number {
    this.toolCharacters ||= this.briefing ? JSON.stringify(this.briefing.tools).length : 0;
    return (this.briefing?.system.length ?? 0) + this.toolCharacters + this.assignment.prompt.length;
  }

  /** The results of the latest reply, which the model reads in the next request. */
  get unreadResults(): string[] {
    const turn = this.turns[this.latestReply];
    return turn?.role === "assistant" ? turn.results.map(({ output }) => output) : [];
  }

  get latestCallCount(): number {
    const turn = this.turns[this.latestReply];
    return turn?.role === "assistant" ? callsOf(turn.parts).length : 0;
  }

  /** What a summary would stand for: all after the prompt that the model has replied to. Empty if that is only a summary. */
  get summarisable(): Turn[] {
    const turns = this.turns.slice(1, this.latestReply + (this.unreadResults.length > 0 ? 0 : 1));
    return this.latestReply < 0 || turns.every((turn) => turn.role === "user" && turn.isSummary) ? [] : turns;
  }

  /** The characters of the latest reply, its results and all since, which no request has counted yet. */
  get uncounted(): number {
    return sizeOf(this.turns.slice(Math.max(0, this.latestReply)));
  }

  private get latestReply(): number {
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

  /** What a person was shown when they allowed a call of the latest reply. */
  approved(call: number): Proposal | undefined {
    return [...this.exchanges.questions.values()].findLast((question) => question.call === call)?.proposal;
  }

  prompt(): LanguageModelV4Prompt {
    return [
      { role: "system", content: this.briefing?.system ?? "" },
      ...this.turns.flatMap((turn) => (turn.messages ??= toMessages(turn))),
    ];
  }

  private openStep({ notices, messageIds, wrapUp }: EventOf<"step.opened">): void {
    const passages: Passage[] = [
      ...this.takeNextModel(),
      ...this.earlierNotes.splice(0).map((text) => ({ text })),
      ...this.announce(notices),
      ...messageIds
        .flatMap((id) => this.exchanges.messages.get(id) ?? [])
        .map((message) => ({ text: framedMessage(message), messageId: message.id })),
      ...(wrapUp ? [{ text: WRAP_UP }] : []),
    ];
    passages.push(...[...new Set(this.notes)].map((text) => ({ text })));
    this.notes = [];
    // The message that interrupted a reply may have been withdrawn since, and a request cannot end with the model's own words.
    const last = this.turns.at(-1);
    if (passages.length === 0 && last?.role === "assistant" && last.results.length === 0)
      passages.push({ text: CARRY_ON });
    if (passages.length > 0) this.turns.push({ role: "user", passages });
  }

  /** A step's notices are its newest content, which no compaction can shrink, so they share a bounded room. */
  private announce(notices: number[]): Passage[] {
    const whole = notices.map((seq) => this.notices.get(seq) ?? "");
    const told = fitted(whole, roomForNews(this.next.contextWindow));
    if (told.some((text, index) => text !== whole[index]))
      told.push(frame("Some of these are cut. check_task gives a subagent's whole outcome"));
    return told.map((text) => ({ text }));
  }

  /** The note also makes the earlier calls part of an earlier turn, in which no provider asks for their signatures. */
  private takeNextModel(): Passage[] {
    if (this.next.model === this.model) return [];
    this.model = this.next.model;
    this.forgetRoom();
    this.turns = this.turns.map((turn) => this.portable(turn));
    return this.latestReply < 0 ? [] : [{ text: NOTES.otherModel }];
  }

  /** No summary takes the latest reply while its results are unread, so one reply must not fill the window. */
  private portable(turn: Turn): Turn {
    const unsigned = portable(turn, () => (this.callsRenumbered += 1));
    return briefer(unsigned, roomForNews(this.next.contextWindow));
  }

  private startAgain(): void {
    this.earlierNotes.push(...this.notes.splice(0));
    this.forgetRoom();
  }

  /** What was learnt of the model's room may no longer hold: it is another model, or a person has seen to it. */
  private forgetRoom(): void {
    this.shortenedTo = Infinity;
    this.tokensAfterSummary = 0;
  }

  private compact({ summary, keepsUnread }: EventOf<"history.compacted">): void {
    const freshFrom = Math.max(1, this.latestReply + 1);
    const keptFrom = keepsUnread ? this.latestReply : freshFrom;
    const { before, after } = summaryPassages(
      summary,
      this.turns.slice(1, keptFrom),
      this.exchanges,
      this.liveChildren,
    );
    const kept = this.turns.slice(keptFrom, freshFrom).map((turn) => this.portable(turn));
    const told = (passages: Passage[]): Turn => ({ role: "user", passages, isSummary: true });
    this.turns = [
      ...this.turns.slice(0, 1),
      ...(keepsUnread ? [told(before), ...kept, told(after)] : [told([...before, ...after])]),
      ...this.turns.slice(freshFrom),
    ];
    this.awaitsCount = true;
  }

  private shorten(bytes: number): void {
    const turn = this.turns[this.latestReply];
    if (turn?.role !== "assistant") return;
    const outputs = cutEvenly(this.unreadResults, bytes);
    turn.results = turn.results.map((result, index) => ({ ...result, output: outputs[index] ?? "" }));
    delete turn.messages;
    this.shortenedTo = bytes;
  }

  private addWholeReply({ parts, usage }: EventOf<"reply.recorded">): void {
    if (this.awaitsCount) {
      const kept = this.latestReply < 0 ? 0 : this.uncounted;
      this.tokensAfterSummary = usage.inputTokens - kept / CHARACTERS_A_TOKEN;
    }
    this.awaitsCount = false;
    this.addReply(parts);
  }

  /** Providers refuse a reply that says nothing, and a blank text block. */
  private addReply(parts: ReplyPart[]): void {
    if (callsOf(parts).length === 0 && !textOf(parts).trim()) return;
    this.turns.push({
      role: "assistant",
      parts: parts.filter((part) => part.type !== "text" || part.text.trim()),
      results: [],
    });
  }

  private addResult(event: EventOf<"call.finished">): void {
    const turn = this.turns.at(-1);
    if (turn?.role !== "assistant") return;
    turn.results[event.call] = event;
    delete turn.messages;
  }

  /** A task that is continued must not read a message whose receipt says that it never did. */
  private takeBack(ids: Set<string>): void {
    for (const turn of this.turns) {
      if (turn.role !== "user") continue;
      turn.passages = turn.passages.filter(({ messageId }) => !messageId || !ids.has(messageId));
      delete turn.messages;
    }
  }
}
