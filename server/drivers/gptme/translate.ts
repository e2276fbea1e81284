import { LIMITS } from "@/server/core/limits";
import type { Observation } from "@/server/core/observations";
import { callsOf, parseInput, textOf } from "@/server/core/reply";
import type { Message } from "@/server/core/shapes";
import { cutToBytes, headline } from "@/server/core/text";
import { secondsBetween } from "@/server/core/time";
import type { CallOutcome, CallPart } from "@/server/core/vocabulary";
import { messageForModel } from "@/server/core/wording";
import type { LoggedMessage } from "./log";
import { partsOf } from "./reply";

/** How the conversation would have ended if nothing more were logged. It is stored in the task's bookmark. */
export type ConversationEnd = "finished" | "stopped" | "unfinished";

export type TranslationContext = {
  ending: ConversationEnd;
  /** The refs of the calls that have no result yet. */
  calls: string[];
  /** The messages that gptme has been given, and has not logged. */
  awaited: Message[];
  tools: string[];
  mask(text: string): string;
};

/** Starts the ref of a fenced call. gptme gives such a call no id, so its result is the next to be logged. */
const FENCED = "#";

/** The result of `complete`. That call is shown as the answer that it carries. */
const COMPLETED = "Task complete. Autonomous session finished.";

const HALTED =
  /^(Interrupted by user$|Execution declined by user$|Subagent cancellation requested by orchestrator|Subagent '.*' received cancel signal)/;
const GAVE_UP = /^(LLM request failed:|Stopped: reached max steps limit)/;

/** Turns a stretch of gptme's log into observations. */
export class Translation {
  readonly observations: Observation[] = [];
  ending: ConversationEnd;
  private calls: string[];
  private awaited: Message[];
  /** When the latest reply was written. gptme logs a reply only once its calls have run. */
  private repliedAt = "";

  constructor(
    messages: LoggedMessage[],
    private readonly context: TranslationContext,
  ) {
    this.ending = context.ending;
    this.calls = context.calls;
    this.awaited = context.awaited;
    for (const message of messages) {
      const text = context.mask(message.content);
      if (message.role === "assistant") this.addReply(text, message);
      else if (message.role === "user") this.addUserMessage(text, message);
      else if (!message.hide && text !== COMPLETED) this.addSystemMessage(text, message);
    }
  }

  private addUserMessage(text: string, { content, hide }: LoggedMessage): void {
    // gptme strips a message, and may append the files that it names.
    const framed = this.awaited.map((message) => ({ message, start: stripped(messageForModel(message)) }));
    const { message } =
      framed.find(({ start }) => stripped(content) === start) ??
      framed.find(({ start }) => content.startsWith(`${start}\n`)) ??
      {};
    if (!message && hide) return;
    this.awaited = this.awaited.filter((each) => each !== message);
    // One request carries every user message since the last reply, so consecutive ones share a step.
    const last = this.observations.at(-1);
    const read = last?.type === "step" ? (last.read ?? []) : null;
    if (read) this.observations.pop();
    if (!message) this.observations.push({ type: "input", text });
    if (!message && !read && text.startsWith("/")) return;
    this.closeCalls();
    this.observations.push({ type: "step", read: [...(read ?? []), ...(message ? [message.id] : [])] });
    this.ending = "unfinished";
  }

  private addReply(text: string, { metadata: { usage, cost }, digest, timestamp }: LoggedMessage): void {
    this.repliedAt = timestamp;
    this.closeCalls();
    const parts = partsOf(text, this.context.tools);
    const calls = callsOf(parts);
    const last = calls.find(({ tool }) => tool === "complete" || tool === "clarify");
    const replyText = [textOf(parts), last && bodyOf(last)].filter(Boolean).join("\n\n");
    this.observations.push({ type: "reply", text: clipped(replyText), reasoning: clipped(textOf(parts, "reasoning")) });
    if (usage) {
      const inputTokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_creation_tokens;
      this.observations.push({
        type: "loggedUsage",
        usage: {
          inputTokens,
          cachedTokens: usage.cache_read_tokens,
          outputTokens: usage.output_tokens,
          costUsd: cost ?? null,
        },
        context: { used: inputTokens + usage.output_tokens, size: null },
        // A conversation that is resumed is read from its start, which may be days old.
        spentAt: Date.parse(timestamp) > 0 ? new Date(timestamp).toISOString() : undefined,
        // It may also be a copy of another, or have had a run that is deleted. With no time, equal replies look alike.
        usageId: timestamp ? digest : undefined,
      });
    }
    for (const [index, call] of calls.filter(({ tool }) => tool !== "complete").entries()) {
      const ref = call.id || `${FENCED}${digest}-${index}`;
      this.calls = [...this.calls, ref];
      this.observations.push({ type: "call", ref, tool: call.tool, input: call.input });
      if (call.tool === "progress") this.observations.push({ type: "progress", text: headline(bodyOf(call), 1000) });
    }
    if (calls.length === 0) this.observations.push({ type: "rest" });
    this.ending = last || calls.length === 0 ? "finished" : "unfinished";
  }

  private addSystemMessage(text: string, { call_id, timestamp }: LoggedMessage): void {
    const seconds = Math.max(0, secondsBetween(this.repliedAt, timestamp)) || undefined;
    const ref = this.calls.find((each) => (call_id ? each === call_id : each.startsWith(FENCED)));
    this.calls = this.calls.filter((each) => each !== ref);
    this.observations.push(
      ref ? { type: "result", ref, outcome: outcomeOf(text), output: text, seconds } : { type: "input", text },
    );
    if (!HALTED.test(text) && !GAVE_UP.test(text)) return;
    this.ending = HALTED.test(text) ? "stopped" : "unfinished";
    this.observations.push({ type: "cutOff", text: "" }, { type: "rest" });
    this.calls = [];
  }

  private closeCalls(): void {
    for (const ref of this.calls)
      this.observations.push({
        type: "result",
        ref,
        outcome: "unknown",
        output: "gptme logged no result for this call.",
      });
    this.calls = [];
  }
}

const clipped = (text: string): string => cutToBytes(text, LIMITS.textBytes);

// oxlint-disable-next-line no-control-regex -- Python counts these as white space
const stripped = (text: string): string => text.replaceAll(/[\x1c-\x1f\x85]/g, " ").trimEnd();

const bodyOf = ({ input }: CallPart): string =>
  Object.values(parseInput(input) ?? {}).findLast((value) => typeof value === "string") ?? "";

function outcomeOf(text: string): CallOutcome {
  if (text === "Execution declined by user") return "denied";
  if (HALTED.test(text)) return "stopped";
  return text.startsWith("Error") ? "error" : "ok";
}
