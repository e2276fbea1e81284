import type { LanguageModelV4Message, LanguageModelV4Prompt, LanguageModelV4ToolResultPart } from "@ai-sdk/provider";
import type { EventOf, TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import { callsOf, parseInput, textOf } from "@/server/core/reply";
import type { Message, Question } from "@/server/core/views";
import type { CallPart, Proposal, ReplyPart } from "@/server/core/vocabulary";
import { CARRY_ON, defuse, framedMessage, WRAP_UP } from "@/server/core/wording";

type Passage = { text: string; messageId?: string };

type Turn =
  | { role: "user"; passages: Passage[] }
  | { role: "assistant"; parts: ReplyPart[]; results: EventOf<"call.finished">[] };

/** What the model has seen and said, built from the task's log alone. */
export class History {
  readonly assignment: EventOf<"task.created">;
  briefing: EventOf<"task.briefed"> | undefined;
  private readonly turns: Turn[] = [];
  private readonly exchanges = { messages: new Map<string, Message>(), questions: new Map<string, Question>() };
  private readonly notices = new Map<number, string>();

  constructor([created, ...events]: TaskEvent[]) {
    if (created?.type !== "task.created") throw new Error("A task's log must start with its creation.");
    this.assignment = created;
    this.turns.push({
      role: "user",
      passages: [{ text: created.by.kind === "person" ? created.prompt : defuse(created.prompt) }],
    });
    this.add(events);
  }

  add(events: TaskEvent[]): this {
    for (const event of events) {
      project("", this.exchanges, event);
      if (event.type === "task.briefed") this.briefing = event;
      else if (event.type === "child.asked" || event.type === "child.finished")
        this.notices.set(event.seq, event.notice);
      else if (event.type === "step.opened") this.openStep(event);
      else if (event.type === "reply.recorded") this.addReply(event.parts);
      else if (event.type === "reply.interrupted") this.addReply([{ type: "text", text: event.text }]);
      else if (event.type === "call.finished") this.addResult(event);
      else if (event.type === "message.undelivered") this.takeBack(new Set(event.ids));
    }
    return this;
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
    return [{ role: "system", content: this.briefing?.system ?? "" }, ...this.turns.flatMap(toMessages)];
  }

  private openStep({ notices, messageIds, wrapUp }: EventOf<"step.opened">): void {
    const passages: Passage[] = [
      ...notices.map((seq) => ({ text: this.notices.get(seq) ?? "" })),
      ...messageIds
        .flatMap((id) => this.exchanges.messages.get(id) ?? [])
        .map((message) => ({ text: framedMessage(message), messageId: message.id })),
      ...(wrapUp ? [{ text: WRAP_UP }] : []),
    ];
    // The message that interrupted a reply may have been withdrawn since, and a request cannot end with the model's own words.
    const last = this.turns.at(-1);
    if (passages.length === 0 && last?.role === "assistant" && last.results.length === 0)
      passages.push({ text: CARRY_ON });
    if (passages.length > 0) this.turns.push({ role: "user", passages });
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
    if (turn?.role === "assistant") turn.results[event.call] = event;
  }

  /** A task that is continued must not read a message whose receipt says that it never did. */
  private takeBack(ids: Set<string>): void {
    for (const turn of this.turns) {
      if (turn.role === "user")
        turn.passages = turn.passages.filter(({ messageId }) => !messageId || !ids.has(messageId));
    }
  }
}

function toMessages(turn: Turn): LanguageModelV4Message[] {
  if (turn.role === "user") {
    const text = turn.passages
      .map((passage) => passage.text)
      .join("\n\n")
      .toWellFormed();
    return text ? [{ role: "user", content: [{ type: "text", text }] }] : [];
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
  const results = callsOf(turn.parts).map((call, index): LanguageModelV4ToolResultPart => {
    const result = turn.results[index];
    const value = result?.output.toWellFormed() || "The call gave no output.";
    return {
      type: "tool-result",
      toolCallId: call.id,
      toolName: call.tool,
      output: { type: result?.outcome === "ok" ? "text" : "error-text", value },
    };
  });
  return [{ role: "assistant", content }, ...(results.length > 0 ? [{ role: "tool" as const, content: results }] : [])];
}
