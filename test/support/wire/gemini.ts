import { ensure, imagesIn, joined, resultOf, type ContentPart, type Format, type Item } from "./format";

type Part = ContentPart & {
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { name: string; args: unknown };
  functionResponse?: {
    name: string;
    response: { content?: string; output?: string; error?: string };
    parts?: ContentPart[];
  };
};

type Body = {
  systemInstruction?: { parts: { text: string }[] };
  tools?: { functionDeclarations: { name: string }[] }[];
  contents: { role: "user" | "model"; parts: Part[] }[];
};

/** What Google takes in place of the signature of a call that another model made. */
const UNSIGNED = "skip_thought_signature_validator";

/** Gemini pairs a result with its call by name and order. */
function toItem(
  role: "user" | "model",
  { text = "", thought, thoughtSignature, functionCall, functionResponse, inlineData }: Part,
): Item | Item[] {
  if (inlineData) return imagesIn([{ inlineData }]);
  const signature = thoughtSignature === UNSIGNED ? undefined : thoughtSignature;
  if (functionCall)
    return { kind: "call", id: functionCall.name, name: functionCall.name, input: functionCall.args, signature };
  if (functionResponse) {
    const { content, output, error } = functionResponse.response;
    return resultOf(functionResponse.name, [{ text: content ?? output ?? error }, ...(functionResponse.parts ?? [])]);
  }
  return thought ? { kind: "reasoning", text } : { kind: role === "user" ? "user" : "assistant", text };
}

const candidate = (parts: Part[], finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
});

export const gemini: Format = {
  path: /:(streamG|g)enerateContent/,
  read({ systemInstruction, tools = [], contents }: Body) {
    for (const { parts } of contents) {
      const first = parts.find((part) => part.functionCall);
      ensure(
        parts.length > 0 && (!first || first.thoughtSignature),
        "an empty turn, or a first call without its thought signature",
      );
    }
    return {
      system: joined(systemInstruction?.parts ?? ""),
      tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
      items: contents.flatMap(({ role, parts }) => parts.flatMap((part) => toItem(role, part))),
    };
  },
  write({ reasoning, signature, chunks, calls, inputTokens, outputTokens, truncated, finish }) {
    const texts = chunks.map((text) => candidate([{ text }]));
    const parts = calls.map(({ name, json }, index) => ({
      functionCall: { name, args: JSON.parse(json) as unknown },
      ...(index === 0 && { thoughtSignature: signature }),
    }));
    const usageMetadata = { promptTokenCount: inputTokens, candidatesTokenCount: outputTokens };
    return {
      opening: [...(reasoning ? [candidate([{ text: reasoning, thought: true }])] : []), ...texts.slice(0, 1)],
      rest: [...texts.slice(1), { ...candidate(parts, finish ?? (truncated ? "MAX_TOKENS" : "STOP")), usageMetadata }],
    };
  },
  whole: (text) => candidate([{ text }], "STOP"),
};
