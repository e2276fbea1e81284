import type { LanguageModelV4, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { createOpenRouter, type OpenRouterProviderSettings } from "@openrouter/ai-sdk-provider";

export function openRouterModel(settings: OpenRouterProviderSettings, id: string): Pick<LanguageModelV4, "doStream"> {
  const model = createOpenRouter({ ...settings, compatibility: "strict" }).chat(id, { usage: { include: true } });
  return {
    async doStream(options) {
      const result = await model.doStream(options);
      return { ...result, stream: result.stream.pipeThrough(undoSdkGuesses()) };
    },
  };
}

/**
 * Undoes three guesses that OpenRouter's package makes. It treats a stream that breaks off after a call as a complete
 * reply. It puts `{}` in place of malformed arguments, with which a tool would then run. And it drops such a call if
 * the reply ends with "stop".
 */
function undoSdkGuesses(): TransformStream<LanguageModelV4StreamPart, LanguageModelV4StreamPart> {
  const openCalls = new Map<string, { toolName: string; input: string }>();
  return new TransformStream({
    transform(part, controller) {
      if (part.type === "tool-input-start") openCalls.set(part.id, { toolName: part.toolName, input: "" });
      if (part.type === "tool-input-delta") {
        const call = openCalls.get(part.id);
        if (call) call.input += part.delta;
      }
      if (part.type === "tool-call") {
        part.input = openCalls.get(part.toolCallId)?.input || part.input;
        openCalls.delete(part.toolCallId);
      }
      if (part.type === "finish") {
        if (part.finishReason.raw === undefined) part.finishReason = { unified: "interrupted", raw: undefined };
        for (const [toolCallId, call] of openCalls) controller.enqueue({ type: "tool-call", toolCallId, ...call });
      }
      controller.enqueue(part);
    },
  });
}
