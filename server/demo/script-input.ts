import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { TILLER_PREFIX } from "@/server/core/wording";

/** What the demo's script decides its next reply from. All of it is read from the request. */
export type ScriptInput = {
  agent: string;
  /** The task's prompt. */
  job: string;
  /** Every call so far, with its result. `at` is a place in the request, here and below. */
  calls: { tool: string; path: string; name: string; result: string; ok: boolean; at: number }[];
  /**
   * Each text that Tiller put under a heading, such as a message or a notice. The `fresh` ones came after the last
   * reply.
   */
  framedTexts: { heading: string; body: string; fresh: boolean; at: number }[];
  /** Where the last reply with no call is. */
  lastTurnEnd: number;
};

export type ScriptedReply = { thought?: string; text: string; calls?: [tool: string, input: object][] };

export const messagesIn = (input: ScriptInput) =>
  input.framedTexts.filter(({ heading }) => heading.startsWith("message from"));

/** The calls that a message or a restart did not cut short. */
export const finishedCalls = (input: ScriptInput) =>
  input.calls.filter(({ result }) => !/^(Not run: (the|a)|Interrupted)/.test(result));

export const isWrappingUp = (input: ScriptInput): boolean =>
  input.framedTexts.some(({ heading, fresh }) => fresh && heading.startsWith("Wrap up"));

/** Where the request last says that the task is a fork, or -1. */
export const forkedAt = (input: ScriptInput): number =>
  input.framedTexts.findLast(({ heading }) => heading.includes(" made you as a fork "))?.at ?? -1;

/** Whether a person has had the task take a step again, by a rewind or a fork. */
export const hasGoneBack = (input: ScriptInput): boolean =>
  forkedAt(input) >= 0 || input.framedTexts.some(({ heading }) => heading.includes(" rewound you to this point"));

export const bullets = (lines: string[]) => lines.map((line) => `- ${line}`).join("\n");

export function readScriptInput(prompt: LanguageModelV4Prompt): ScriptInput {
  const lastTurnEnd = prompt.findLastIndex(
    ({ role, content }) => role === "assistant" && content.every(({ type }) => type !== "tool-call"),
  );
  const input: ScriptInput = { agent: "", job: "", calls: [], framedTexts: [], lastTurnEnd };
  const lastReply = prompt.findLastIndex(({ role }) => role === "assistant");
  const inputs = new Map<string, { path?: string; name?: string }>();
  for (const [index, message] of prompt.entries()) {
    if (message.role === "system") {
      input.agent = /^You play (\S+)\./.exec(message.content)?.[1] ?? "";
      continue;
    }
    for (const part of message.content) {
      if (part.type === "tool-call") inputs.set(part.toolCallId, part.input as object);
      if (part.type === "tool-result" && "value" in part.output && typeof part.output.value === "string") {
        input.calls.push({
          tool: part.toolName,
          path: inputs.get(part.toolCallId)?.path ?? "",
          name: inputs.get(part.toolCallId)?.name ?? "",
          result: part.output.value,
          ok: part.output.type === "text",
          at: index,
        });
      }
      if (part.type !== "text" || message.role !== "user") continue;
      input.job ||= part.text;
      for (const framed of part.text.split(TILLER_PREFIX).slice(1)) {
        const [heading = "", ...body] = framed.split("\n");
        input.framedTexts.push({
          heading: heading.trim().slice(0, -1),
          body: body.join("\n").trim(),
          fresh: index > lastReply,
          at: index,
        });
      }
    }
  }
  return input;
}
