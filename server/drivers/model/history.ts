import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { EventOf, TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import { callsOf, textOf } from "@/server/core/reply";
import type { Message, Question } from "@/server/core/views";
import type { CallPart, Proposal, ReplyPart } from "@/server/core/vocabulary";
import {
  backgroundContext,
  misfitNotice,
  CARRY_ON,
  defuse,
  frame,
  framedMessage,
  peoplesAnswers,
  WRAP_UP,
} from "@/server/core/wording";
import { KnownFiles } from "@/server/tools/workspace/known-files";
import { asText, CHARACTERS_A_TOKEN, fitted, sizeOf, toMessages, type Passage, type Turn } from "./turns";

const RECENT_CHARACTERS = 24_000;
const NOTICE_CHARACTERS = 64_000;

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
  private rejection: string | null = null;

  constructor([created, ...events]: TaskEvent[]) {
    if (created?.type !== "task.created") throw new Error("A task's log must start with its creation.");
    this.assignment = created;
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
      else if (event.type === "reply.recorded") this.addReply(event.parts);
      else if (event.type === "reply.interrupted") this.addReply([{ type: "text", text: event.text }]);
      else if (event.type === "result.rejected") this.rejection = event.fault;
      else if (event.type === "history.compacted") this.compact(event.summary);
      else if (event.type === "call.finished") this.addResult(event);
      else if (event.type === "message.undelivered") this.takeBack(new Set(event.ids));
    }
    return this;
  }

  get offered(): string[] {
    return this.briefing?.tools.map(({ name }) => name) ?? [];
  }

  /** What a summary would stand for: all after the prompt, up to and with the latest reply. */
  get settled(): Turn[] {
    return this.turns.slice(1, this.latestReply + 1);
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
      ...this.announce(notices),
      ...messageIds
        .flatMap((id) => this.exchanges.messages.get(id) ?? [])
        .map((message) => ({ text: framedMessage(message), messageId: message.id })),
      ...(wrapUp ? [{ text: WRAP_UP }] : []),
    ];
    if (this.rejection) passages.push({ text: misfitNotice(this.rejection) });
    this.rejection = null;
    // The message that interrupted a reply may have been withdrawn since, and a request cannot end with the model's own words.
    const last = this.turns.at(-1);
    if (passages.length === 0 && last?.role === "assistant" && last.results.length === 0)
      passages.push({ text: CARRY_ON });
    if (passages.length > 0) this.turns.push({ role: "user", passages });
  }

  /** A step's notices are its newest content, which no compaction can shrink, so they share a bounded room. */
  private announce(notices: number[]): Passage[] {
    const whole = notices.map((seq) => this.notices.get(seq) ?? "");
    const { contextWindow } = this.assignment;
    const told = fitted(
      whole,
      contextWindow ? Math.floor((contextWindow * CHARACTERS_A_TOKEN) / 4) : NOTICE_CHARACTERS,
    );
    if (told.some((text, index) => text !== whole[index]))
      told.push(frame("Some of these are cut. check_task gives a subagent's whole outcome"));
    return told.map((text) => ({ text }));
  }

  /** What people said stays word for word. It comes before the summary, so that it does not read as the newest instruction. */
  private compact(summary: string): void {
    const fresh = this.turns.slice(1 + this.settled.length);
    const messages = [...this.exchanges.messages.values()].filter(
      ({ status, author }) => status === "delivered" && author.kind !== "rule",
    );
    // The reply to these was interrupted, so they are still new.
    const unanswered = this.settled
      .flatMap((turn) => (turn.role === "user" ? turn.passages : []))
      .filter(({ messageId = "" }) => this.exchanges.messages.get(messageId)?.status === "sent");
    const standing: Passage[] = [
      ...messages.map((message) => ({ text: framedMessage(message), messageId: message.id })),
      ...peoplesAnswers([...this.exchanges.questions.values()], "you").map((text) => ({ text })),
    ];
    const children =
      this.liveChildren.size > 0
        ? ` These subagents of yours are still live: ${[...this.liveChildren].join(", ")}.`
        : "";
    const passages = [
      ...(standing.length > 0
        ? [
            {
              text: frame(
                "you were told the following earlier. Its constraints still hold, but do not redo what it asked for if the summary shows it done",
              ),
            },
          ]
        : []),
      ...standing,
      { text: `${frame("your context filled up, so this summary stands for your work so far")}\n${defuse(summary)}` },
      { text: frame(`Carry on from where the summary ends.${children}`) },
      ...unanswered,
    ];
    this.turns = [...this.turns.slice(0, 1), { role: "user", passages }, ...fresh];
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
