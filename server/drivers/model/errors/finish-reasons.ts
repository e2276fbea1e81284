import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";

/** Why a complete reply ended. */
export type FinishReason = "stop" | "tool-calls" | "length" | "content-filter";

/** The provider ended a reply with an error, or with a reason that Tiller does not know. */
export class UnfinishedReply extends Error {}

/** How servers say that the model chose to stop. A reason that is in no list here is taken for a failure. */
const NATURAL = /^(stop|eos|end_?(turn|of|$)|complete|finish(ed)?$|normal|tool_?(call|use)|function_call)/i;
const OUT_OF_ROOM = /length|max_(output_|new_)?tokens|context_window/i;
const FILTERED = /filter|sensitive|safety|guardrail|refusal/i;

/**
 * Throws for a reply that the provider broke off, which the AI SDK's provider packages mostly report as an ordinary
 * finish.
 */
export function finishReasonOf({
  finishReason: { unified, raw },
  usage,
}: Extract<LanguageModelV4StreamPart, { type: "finish" }>): FinishReason {
  if (unified === "stop" || unified === "length" || unified === "content-filter") return unified;
  // Some packages say "tool-calls" of any reply that has a call, however it ended.
  if (unified === "tool-calls" && (raw === undefined || NATURAL.test(raw))) return unified;
  if (unified !== "error" && raw) {
    if (NATURAL.test(raw)) return "stop";
    if (OUT_OF_ROOM.test(raw)) return "length";
    if (FILTERED.test(raw)) return "content-filter";
  }
  // A server that gives every chunk an empty reason shows the end only by its count of tokens.
  if (raw === "" && usage.outputTokens.total) return "stop";
  if (raw || unified === "error") throw new UnfinishedReply(`It broke the reply off: ${raw ?? "no reason given"}`);
  throw new Error("The stream ended before the reply did");
}
