import type { LanguageModelV4StreamPart, LanguageModelV4Usage } from "@ai-sdk/provider";
import { CHARACTERS_A_TOKEN, TOKENS_AN_IMAGE } from "@/server/core/context-window";
import type { DraftKind } from "@/server/core/live";
import type { JsonObject, ReplyPart } from "@/server/core/vocabulary";
import { finishReasonOf, type FinishReason } from "@/server/drivers/model/errors/finish-reasons";
import type { Model, ModelRequest } from "./model";
import { keepReasoningDetails } from "./reasoning-details";
import { truncationWarning } from "./truncation";

type ReplyEnd = {
  usage: LanguageModelV4Usage;
  reason: FinishReason;
  /** For people, if the server seems to have read only part of the prompt. */
  truncation?: string;
};

/** As much of a reply as arrived. If it is not complete, `error` says why. */
export type StreamedReply = { parts: ReplyPart[] } & (
  | ({ complete: true } & ReplyEnd)
  | { complete: false; error: unknown }
);

/** Makes one request and reads its stream. It never throws. */
export async function readReply(
  model: Model,
  request: ModelRequest,
  onDelta: (kind: DraftKind, delta: string) => void,
): Promise<StreamedReply> {
  const parts: ReplyPart[] = [];
  const blocks = new Map<string, Extract<ReplyPart, { text: string }>>();

  function appendToBlock(
    type: DraftKind,
    part: Extract<LanguageModelV4StreamPart, { type: `${DraftKind}-${string}`; id: string }>,
  ): void {
    const key = `${type} ${part.id}`;
    let block = blocks.get(key);
    if (!block) {
      if (parts.some((earlier) => earlier.type === type && earlier.text)) onDelta(type, "\n\n");
      block = { type, text: "" };
      parts.push(block);
      blocks.set(key, block);
    }
    // A signature arrives as the metadata of a delta or of the block's end.
    if (part.providerMetadata) block.providerData = part.providerMetadata as Record<string, JsonObject>;
    if (part.providerMetadata?.openai?.phase === "commentary") block.commentary = true;
    if ("delta" in part && part.delta) {
      block.text += part.delta;
      onDelta(type, part.delta);
    }
    if (part.type.endsWith("-end")) blocks.delete(key);
  }

  try {
    let end: ReplyEnd | undefined;
    for await (const part of (await model.stream(request)).stream) {
      if (part.type === "text-delta" || part.type === "text-start" || part.type === "text-end")
        appendToBlock("text", part);
      else if (part.type === "reasoning-delta" || part.type === "reasoning-start" || part.type === "reasoning-end")
        appendToBlock("reasoning", part);
      // A long call is not shown as it streams, but an empty delta tells viewers that the model is still writing.
      else if (part.type === "tool-input-delta") onDelta("text", "");
      else if (part.type === "error") throw part.error;
      else if (part.type === "tool-call") {
        const taken = parts.some((earlier) => earlier.type === "call" && earlier.id === part.toolCallId);
        const id = taken ? `${part.toolCallId}_${parts.length}` : part.toolCallId;
        // Providers refuse a history that has an invalid tool name, so one such call would break every later request.
        const tool = part.toolName.replaceAll(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
        parts.push({
          type: "call",
          id,
          tool,
          input: part.input,
          providerData: part.providerMetadata as Record<string, JsonObject> | undefined,
        });
      } else if (part.type === "finish") {
        end = { usage: part.usage, reason: finishReasonOf(part) };
        keepReasoningDetails(parts, part.providerMetadata);
      }
    }
    if (!end) throw new Error("The stream ended before the reply did");
    const { usage, reason } = end;
    const read = usage.inputTokens.total;
    if (!read) return { parts, complete: true, reason, usage: { ...estimateUsage(request, parts), raw: usage.raw } };
    const truncation = model.mayTruncate ? truncationWarning(request, read) : undefined;
    return { parts, complete: true, reason, usage, truncation };
  } catch (error) {
    return { parts, complete: false, error };
  }
}

/** Estimates the usage for a server that reports none. With no count, a budget would never be reached. */
function estimateUsage({ prompt, tools }: ModelRequest, parts: ReplyPart[]): LanguageModelV4Usage {
  // An image's base64 says nothing of its tokens.
  const withoutImages = (_: string, value: { type?: unknown } | null) =>
    value?.type === "file" ? " ".repeat(TOKENS_AN_IMAGE * CHARACTERS_A_TOKEN) : value;
  const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value, withoutImages).length / CHARACTERS_A_TOKEN);
  return {
    inputTokens: { total: tokensIn([prompt, tools]), noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: tokensIn(parts), text: undefined, reasoning: undefined },
  };
}
