import type { LanguageModelV4StreamPart, LanguageModelV4Usage } from "@ai-sdk/provider";
import type { DraftKind } from "@/server/core/live";
import type { JsonObject, ReplyPart, Usage } from "@/server/core/vocabulary";
import { finishReasonOf, type FinishReason } from "@/server/drivers/model/errors/finish-reasons";
import { wentSilent } from "@/server/drivers/model/errors/request-failure";
import { estimateUsage } from "./estimate";
import { usageOf, type Model, type ModelRequest } from "./model";
import { keepReasoningDetails } from "./reasoning-details";
import { truncationWarning } from "./truncation";

type ReplyEnd = {
  usage: Usage;
  reason: FinishReason;
  /** For people, if the server seems to have read only part of the prompt. */
  truncation?: string;
};

/** As much of a reply as arrived. If it is not complete, `error` says why, and it has `usage` unless it cost nothing. */
export type StreamedReply = { parts: ReplyPart[] } & (
  | ({ complete: true } & ReplyEnd)
  | { complete: false; error: unknown; usage?: Usage }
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

  /** The input of the calls that are still streaming. */
  const unfinishedInputs = new Map<string, string>();
  let reported: LanguageModelV4Usage | undefined;
  let isAccepted = false;
  const hasOutput = () => parts.length + unfinishedInputs.size > 0;

  /** With no count from the provider, it is estimated. A budget would otherwise never be reached. */
  function usageSoFar(): Usage {
    if (reported?.inputTokens.total) return usageOf(model, reported);
    const estimate = estimateUsage(request, [...parts, ...unfinishedInputs.values()]);
    return usageOf(model, { ...estimate, raw: reported?.raw }, { estimated: true });
  }

  const { abortSignal } = request;
  if (abortSignal?.aborted) return { parts, complete: false, error: abortSignal.reason };
  try {
    let reason: FinishReason | undefined;
    const { stream } = await model.stream(request);
    isAccepted = true;
    for await (const part of stream) {
      if (part.type === "text-delta" || part.type === "text-start" || part.type === "text-end")
        appendToBlock("text", part);
      else if (part.type === "reasoning-delta" || part.type === "reasoning-start" || part.type === "reasoning-end")
        appendToBlock("reasoning", part);
      else if (part.type === "tool-input-delta") {
        unfinishedInputs.set(part.id, (unfinishedInputs.get(part.id) ?? "") + part.delta);
        // A long call is not shown as it streams, but an empty delta tells viewers that the model is still writing.
        onDelta("text", "");
      } else if (part.type === "error") {
        // Some providers answer 200, and then refuse in the stream.
        isAccepted = hasOutput();
        throw part.error;
      } else if (part.type === "tool-call") {
        unfinishedInputs.delete(part.toolCallId);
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
        reported = part.usage;
        reason = finishReasonOf(part);
        keepReasoningDetails(parts, part.providerMetadata);
      }
    }
    if (!reason) throw new Error("The stream ended before the reply did");
    const read = reported?.inputTokens.total;
    const truncation = read && model.mayTruncate ? truncationWarning(request, read) : undefined;
    return { parts, complete: true, reason, usage: usageSoFar(), truncation };
  } catch (error) {
    // A provider may send nothing at all while it reads the prompt and thinks, and it bills that too.
    const isBilled = isAccepted || abortSignal?.aborted || wentSilent(error);
    return { parts, complete: false, error, usage: isBilled ? usageSoFar() : undefined };
  }
}
