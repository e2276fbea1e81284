// How particular servers depart from their wire format. The scripted model acts as one at the address `URL/as/NAME`.

import type { Answer } from "./format";

/** `error` adds fields to the usual body's error, and `body` replaces the whole body. */
export type Refusal = {
  status: number;
  message?: string;
  headers?: Record<string, string>;
  error?: object;
  body?: object;
};

type Message = {
  role: string;
  tool_calls?: { id: string }[];
  reasoning_content?: string;
  reasoning_details?: { type: string; text?: string; signature?: string; data?: string }[];
};

type Body = {
  messages: Message[];
  max_tokens?: number;
  stream_options?: object;
  reasoning?: { summary?: string };
  generationConfig?: { thinkingConfig?: object };
};

export type Vendor = {
  refusal?(body: Body): Refusal | false;
  /** The deltas in which it streams reasoning, in place of the usual `reasoning_content`. */
  reasoningDeltas?(text: string, signature: string): object[];
  /** It reads this many tokens of a prompt at most, and says nothing of the rest. */
  window?: number;
};

const hasReasoningContent = ({ messages }: Body) => messages.some((message) => "reasoning_content" in message);

const mistralError = (status: number, message: unknown): Refusal => ({
  status,
  body: { object: "error", message, type: "invalid_request_error", param: null, code: null },
});

const forbidden = (...loc: string[]): Refusal =>
  mistralError(422, {
    detail: [{ type: "extra_forbidden", loc: ["body", ...loc], msg: "Extra inputs are not permitted" }],
  });

function hasSignedDetails({ reasoning_details: [thought, proof, ...more] = [] }: Message): boolean {
  return Boolean(thought?.text && thought.signature) && proof?.data === thought?.signature && more.length === 0;
}

export const VENDORS: Record<string, Vendor> = {
  groq: {
    refusal: (body) =>
      hasReasoningContent(body) && {
        status: 400,
        message:
          "'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : property 'reasoning_content' is unsupported)]",
      },
    reasoningDeltas: (reasoning) => [{ reasoning }],
  },
  mistral: {
    refusal(body) {
      const { messages } = body;
      if (body.stream_options) return forbidden("stream_options");
      if (hasReasoningContent(body)) return forbidden("messages", "assistant", "reasoning_content");
      if (messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool"))
        return mistralError(400, "Unexpected role 'user' after role 'tool'");
      const badCall = messages
        .flatMap((message) => message.tool_calls ?? [])
        .find(({ id }) => !/^[a-zA-Z\d]{9}$/.test(id));
      return badCall
        ? mistralError(400, `Tool call id was ${badCall.id} but must be a-z, A-Z, 0-9, with a length of 9.`)
        : false;
    },
    reasoningDeltas: (text) => [{ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] }],
  },
  deepseek: {
    refusal: ({ messages }) =>
      messages.some((message) => message.tool_calls && message.reasoning_content === undefined) && {
        status: 400,
        message: "The `reasoning_content` in the thinking mode must be passed back to the API.",
      },
  },
  /** OpenRouter, or a gateway like it, in front of Gemini 3. */
  gateway: {
    refusal: ({ messages }) =>
      messages.some((message) => message.tool_calls && !hasSignedDetails(message)) &&
      upstreamRefusal(400, "Function call is missing a thought_signature in functionCall parts."),
    reasoningDeltas(text, signature) {
      const thought = { type: "reasoning.text", format: "google-gemini-v1", index: 0 };
      return [
        { reasoning: text.slice(0, 3), reasoning_details: [{ ...thought, text: text.slice(0, 3) }] },
        { reasoning: text.slice(3), reasoning_details: [{ ...thought, text: text.slice(3), signature }] },
        { reasoning_details: [{ ...thought, type: "reasoning.encrypted", data: signature }] },
      ];
    },
  },
  /** OpenAI, for an organisation that it has not verified. */
  unverified: {
    refusal: ({ reasoning }) =>
      reasoning?.summary !== undefined && {
        status: 400,
        message: "Your organization must be verified to generate reasoning summaries.",
        error: { param: "reasoning.summary", code: "unsupported_value" },
      },
  },
  gemma: {
    refusal: ({ generationConfig }) =>
      generationConfig?.thinkingConfig !== undefined && {
        status: 400,
        message: "Thinking budget is not supported for this model.",
      },
  },
  /** A server in Anthropic's format whose model writes 8,192 tokens at most. */
  terse: {
    refusal: ({ max_tokens = 0 }) =>
      max_tokens > 8192 && {
        status: 400,
        message: "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
      },
  },
  ollama: { window: 4096 },
};

/** How OpenRouter passes on the refusal of the provider behind it. */
export const upstreamRefusal = (status: number, message: string): Refusal => ({
  status,
  message: "Provider returned error",
  error: { metadata: { raw: JSON.stringify({ error: { code: status, message } }), provider_name: "Upstream" } },
});

/** The opening of a chat reply, with its reasoning in this vendor's own form. */
export function openingAs(vendor: Vendor, opening: object[], { reasoning, signature }: Answer): object[] {
  if (!reasoning || !vendor.reasoningDeltas) return opening;
  const [first, ...rest] = opening;
  return [
    ...vendor.reasoningDeltas(reasoning, signature).map((delta) => ({ ...first, choices: [{ index: 0, delta }] })),
    ...rest,
  ];
}
