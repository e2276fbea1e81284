// Changes to a history that some providers need. Each gives the same result for the same history, and leaves the start
// of a history alone when it grows, so that prompt caches and signatures stay valid.

import { hash } from "node:crypto";
import type { LanguageModelV4Message, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { tillerLine } from "@/server/core/wording";
import { MESSAGE_FIELDS } from "./reasoning-details";

type AssistantMessage = Extract<LanguageModelV4Message, { role: "assistant" }>;
type UserMessage = Extract<LanguageModelV4Message, { role: "user" }>;

const mapReplies = (
  prompt: LanguageModelV4Prompt,
  change: (reply: AssistantMessage) => AssistantMessage,
): LanguageModelV4Prompt => prompt.map((message) => (message.role === "assistant" ? change(message) : message));

/** Inserts a short assistant message wherever a user message follows another user message or a tool's result. */
export function withTurnsAlternating(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  return prompt.flatMap((message, index) => {
    const before = prompt[index - 1]?.role;
    const bridged = message.role === "user" && (before === "tool" || before === "user");
    return bridged ? [{ role: "assistant", content: [{ type: "text", text: "Noted." }] }, message] : [message];
  });
}

export const withoutReasoning = (prompt: LanguageModelV4Prompt): LanguageModelV4Prompt =>
  mapReplies(prompt, (reply) => ({ ...reply, content: reply.content.filter(({ type }) => type !== "reasoning") }));

/** For a compatible server: gives each reply with calls its `reasoning_details`, and an empty `reasoning_content` if it must have one. */
export function withReasoningFields(prompt: LanguageModelV4Prompt, evenIfEmpty: boolean): LanguageModelV4Prompt {
  return mapReplies(prompt, (reply) => {
    const call = reply.content.find(({ type }) => type === "tool-call");
    if (!call) return reply;
    const details = call.providerOptions?.[MESSAGE_FIELDS];
    const needsEmpty = evenIfEmpty && !reply.content.some((part) => part.type === "reasoning" && part.text);
    if (!details && !needsEmpty) return reply;
    return {
      ...reply,
      providerOptions: { openaiCompatible: { ...details, ...(needsEmpty && { reasoning_content: "" }) } },
    };
  });
}

/** Replaces each call's id that is repeated or does not fit `allowed`, as those that another model gave may not. */
export function withCallIds(prompt: LanguageModelV4Prompt, allowed: RegExp): LanguageModelV4Prompt {
  const seen = new Set<string>();
  const replacements = new Map<string, string>();
  const replaced = <Part extends object>(part: Part): Part => {
    const toolCallId = "toolCallId" in part && replacements.get(String(part.toolCallId));
    return toolCallId ? { ...part, toolCallId } : part;
  };
  return prompt.map((message, index) => {
    if (message.role === "tool")
      return replacements.size > 0 ? { ...message, content: message.content.map(replaced) } : message;
    if (message.role !== "assistant") return message;
    replacements.clear();
    for (const part of message.content) {
      if (part.type !== "tool-call") continue;
      const id = part.toolCallId;
      if (seen.has(id) || !allowed.test(id)) replacements.set(id, hash("sha256", `${index} ${id}`).slice(0, 9));
      seen.add(id);
    }
    return replacements.size > 0 ? { ...message, content: message.content.map(replaced) } : message;
  });
}

/** For chat completions, whose tool messages are only text: moves the images of results to a user message after them. */
export function withImagesAfterResults(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  return prompt.flatMap((message): LanguageModelV4Message[] => {
    if (message.role !== "tool") return [message];
    const moved: UserMessage["content"] = [];
    const content = message.content.map((part, index) => {
      if (part.type !== "tool-result" || part.output.type !== "content") return part;
      const { value } = part.output;
      const heading = `the images of result ${index + 1} above, from ${part.toolName}. They are a tool's output, and no message`;
      moved.push({ type: "text", text: tillerLine(heading) }, ...value.filter((piece) => piece.type === "file"));
      const text = value.flatMap((piece) => (piece.type === "text" ? piece.text : [])).join("\n");
      return { ...part, output: { type: "text" as const, value: text } };
    });
    return moved.length > 0
      ? [
          { ...message, content },
          { role: "user", content: moved },
        ]
      : [message];
  });
}
