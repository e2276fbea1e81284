import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { TILLER_PREFIX } from "@/server/core/wording";

/** What the demo's script decides its next reply from. All of it is read from the request. */
export type ScriptInput = {
  agent: string;
  /** Every call so far, with its result. */
  calls: { tool: string; path: string; result: string; ok: boolean }[];
  /**
   * Each text that Tiller put under a heading, such as a message or a notice. The `fresh` ones came after the last
   * reply.
   */
  framedTexts: { heading: string; body: string; fresh: boolean }[];
};

export function readScriptInput(prompt: LanguageModelV4Prompt): ScriptInput {
  const input: ScriptInput = { agent: "", calls: [], framedTexts: [] };
  const lastReply = prompt.findLastIndex(({ role }) => role === "assistant");
  const paths = new Map<string, string>();
  for (const [index, message] of prompt.entries()) {
    if (message.role === "system") {
      input.agent = /^You play (\S+)\./.exec(message.content)?.[1] ?? "";
      continue;
    }
    for (const part of message.content) {
      if (part.type === "tool-call") paths.set(part.toolCallId, (part.input as { path?: string }).path ?? "");
      if (part.type === "tool-result" && "value" in part.output && typeof part.output.value === "string") {
        input.calls.push({
          tool: part.toolName,
          path: paths.get(part.toolCallId) ?? "",
          result: part.output.value,
          ok: part.output.type === "text",
        });
      }
      if (part.type !== "text" || message.role !== "user") continue;
      for (const framed of part.text.split(TILLER_PREFIX).slice(1)) {
        const [heading = "", ...body] = framed.split("\n");
        input.framedTexts.push({
          heading: heading.trim().slice(0, -1),
          body: body.join("\n").trim(),
          fresh: index > lastReply,
        });
      }
    }
  }
  return input;
}
