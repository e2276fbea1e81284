// Gateways other than OpenRouter have taken up its `reasoning_details`, which carry a model's signatures. The package
// for compatible servers ignores the field, so it is collected here, kept with the reply's first call, and sent back.

import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { JSONObject, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import { callsOf } from "@/server/core/reply";
import type { JsonObject, ReplyPart } from "@/server/core/vocabulary";

/** Its key in a part's `providerData`. A provider's name has no space, so the two cannot collide. */
export const MESSAGE_FIELDS = "message fields";

type Detail = JSONObject & { type?: string; index?: number; text?: string; summary?: string };
type Chunk = { choices?: { delta?: { reasoning_details?: unknown } }[] };

/** A text or a summary streams in fragments, and its signature comes with the last. */
function append(details: Detail[], fragment: Detail): void {
  const last = details.at(-1);
  const field = fragment.type === "reasoning.text" ? "text" : fragment.type === "reasoning.summary" && "summary";
  if (!field || !last || last.type !== fragment.type || last.index !== fragment.index) {
    details.push(fragment);
    return;
  }
  last[field] = (last[field] ?? "") + (fragment[field] ?? "");
  if (fragment.signature) last.signature = fragment.signature;
}

export const reasoningDetailsExtractor: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    const details: Detail[] = [];
    return {
      processChunk(chunk) {
        const fragments = (chunk as Chunk).choices?.[0]?.delta?.reasoning_details;
        if (Array.isArray(fragments)) for (const fragment of fragments as Detail[]) append(details, { ...fragment });
      },
      buildMetadata: () => (details.length > 0 ? { [MESSAGE_FIELDS]: { reasoning_details: details } } : undefined),
    };
  },
};

export function keepReasoningDetails(parts: ReplyPart[], ofReply: SharedV4ProviderMetadata | undefined): void {
  const fields = ofReply?.[MESSAGE_FIELDS] as JsonObject | undefined;
  const [call] = fields ? callsOf(parts) : [];
  if (call && fields) call.providerData = { ...call.providerData, [MESSAGE_FIELDS]: fields };
}
