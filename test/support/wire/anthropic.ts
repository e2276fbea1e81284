import {
  checkSchemaTop,
  ensure,
  halves,
  imagesIn,
  joined,
  resultOf,
  type Content,
  type ContentPart,
  type Format,
  type Item,
} from "./format";

type Block =
  | { type: "text"; text: string }
  | ({ type: "image" } & ContentPart)
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: unknown }
  | { type: "tool_result"; tool_use_id: string; content?: Content };

type Body = {
  system?: Content;
  tools?: { name: string; input_schema?: object }[];
  messages: { role: "user" | "assistant" | "system"; content: string | Block[] }[];
};

function toItem(role: "user" | "assistant", block: Block): Item | Item[] {
  if (block.type === "image") return imagesIn([block]);
  if (block.type === "text") return { kind: role, text: block.text };
  if (block.type === "thinking") return { kind: "reasoning", text: block.thinking, signature: block.signature };
  if (block.type === "tool_use") return { kind: "call", id: block.id, name: block.name, input: block.input };
  return resultOf(block.tool_use_id, block.content);
}

const block = (index: number, content_block: object, deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];

const message = { type: "message", model: "scripted", role: "assistant", content: [] };

export const anthropic: Format = {
  path: /\/messages$/,
  read({ system = "", tools = [], messages: all }: Body) {
    const messages = all.flatMap(({ role, content }) =>
      role === "system"
        ? []
        : { role, content: typeof content === "string" ? [{ type: "text" as const, text: content }] : content },
    );
    for (const { content } of messages) {
      ensure(content.length > 0, "an empty message");
      ensure(
        content.every(({ type }, index) => type !== "thinking" || index === 0),
        "thinking that does not come first",
      );
    }
    for (const tool of tools) checkSchemaTop(tool.input_schema);
    const ids = messages.flatMap(({ content }) => content.flatMap((each) => (each.type === "tool_use" ? each.id : [])));
    ensure(
      new Set(ids).size === ids.length && ids.every((id) => /^[\w-]+$/.test(id)),
      "a call's id that is repeated or malformed",
    );
    return {
      system: joined(system),
      tools: tools.map(({ name }) => name),
      items: messages.flatMap(({ role, content }) => content.flatMap((each) => toItem(role, each))),
    };
  },
  write({ reasoning, signature, chunks, calls, inputTokens, outputTokens, truncated, finish }) {
    const thinking = [
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature },
    ];
    const text =
      chunks.length === 0
        ? []
        : block(
            1,
            { type: "text", text: "" },
            chunks.map((each) => ({ type: "text_delta", text: each })),
          );
    return {
      opening: [
        {
          type: "message_start",
          message: { ...message, id: `msg_${signature}`, usage: { input_tokens: inputTokens, output_tokens: 0 } },
        },
        ...(reasoning ? block(0, { type: "thinking", thinking: "" }, thinking) : []),
        ...text.slice(0, 2),
      ],
      rest: [
        ...text.slice(2),
        ...calls.flatMap(({ id, name, json }, index) =>
          block(
            index + 2,
            { type: "tool_use", id, name, input: {} },
            halves(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
          ),
        ),
        {
          type: "message_delta",
          delta: { stop_reason: finish ?? (truncated ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn") },
          usage: { output_tokens: outputTokens },
        },
        { type: "message_stop" },
      ],
    };
  },
};
