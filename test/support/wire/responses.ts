import { checkSchemaTop, ensure, imagesIn, joined, resultOf, type Content, type Format, type Item } from "./format";

type Input =
  | { type?: "message"; role: "system" | "developer" | "user" | "assistant"; content: Content }
  | { type: "reasoning"; encrypted_content: string; summary: { text: string }[] }
  | { type: "function_call"; call_id: string; name: string; arguments: string }
  | { type: "function_call_output"; call_id: string; output: Content }
  | { type: "item_reference" }
  | { type: "additional_tools" };

type Body = { store?: boolean; tools?: { name: string; parameters?: object }[]; input: Input[] };

const added = (output_index: number, item: object) => ({ type: "response.output_item.added", output_index, item });
const done = (output_index: number, item: object) => ({ type: "response.output_item.done", output_index, item });

/** OpenAI's Responses API. */
export const responses: Format = {
  path: /\/responses$/,
  read({ store, tools = [], input }: Body) {
    ensure(store === false, "a conversation that the provider is asked to store");
    for (const tool of tools) checkSchemaTop(tool.parameters);
    let system = "";
    const items = input.flatMap((item): Item[] => {
      ensure(item.type !== "item_reference", "a reference to an item that was never stored");
      if (item.type === "reasoning")
        return [{ kind: "reasoning", text: joined(item.summary), signature: item.encrypted_content }];
      if (item.type === "function_call")
        return [{ kind: "call", id: item.call_id, name: item.name, input: JSON.parse(item.arguments) as unknown }];
      if (item.type === "function_call_output") return [resultOf(item.call_id, item.output)];
      if (item.type === "additional_tools") return [];
      if (item.role === "user" || item.role === "assistant")
        return [{ kind: item.role, text: joined(item.content) }, ...imagesIn(item.content)];
      system += joined(item.content);
      return [];
    });
    return { system, tools: tools.map(({ name }) => name), items };
  },
  write({ reasoning, signature, chunks, calls, inputTokens, outputTokens, truncated, finish, commentary }) {
    const unfinished = finish ?? (truncated ? "max_output_tokens" : undefined);
    const thought = { type: "reasoning", id: `rs_${signature}` };
    const summary = { item_id: thought.id, output_index: 0, summary_index: 0 };
    const thinking = [
      added(0, { ...thought, summary: [] }),
      { type: "response.reasoning_summary_part.added", ...summary },
      { type: "response.reasoning_summary_text.delta", ...summary, delta: reasoning },
      { type: "response.reasoning_summary_part.done", ...summary },
      done(0, { ...thought, encrypted_content: signature, summary: [{ type: "summary_text", text: reasoning }] }),
    ];
    const message = { type: "message", id: `msg_${signature}`, role: "assistant", content: [] };
    const remark = { ...message, id: `remark_${signature}`, phase: "commentary" };
    const remarks = [
      added(1, remark),
      { type: "response.output_text.delta", item_id: remark.id, output_index: 1, delta: commentary },
      done(1, remark),
    ];
    const content = [{ type: "output_text", text: chunks.join(""), annotations: [] }];
    const deltas = chunks.map((delta) => ({
      type: "response.output_text.delta",
      item_id: message.id,
      output_index: 1,
      delta,
    }));
    const response = {
      id: `resp_${signature}`,
      usage: { input_tokens: inputTokens, output_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
      incomplete_details: unfinished ? { reason: unfinished } : null,
    };
    return {
      opening: [
        { type: "response.created", response: { id: "reply", created_at: 1, model: "scripted" } },
        ...(reasoning ? thinking : []),
        ...(commentary ? remarks : []),
        ...(chunks.length > 0 ? [added(1, message)] : []),
        ...deltas.slice(0, 1),
      ],
      rest: [
        ...deltas.slice(1),
        ...(chunks.length > 0 ? [done(1, { ...message, content })] : []),
        ...calls.flatMap(({ id, name, json }, index) => {
          const [tool, namespace] = name.split(".").toReversed();
          const call = { type: "function_call", id: `fc_${id}`, call_id: id, name: tool, namespace };
          return [
            added(index + 2, { ...call, arguments: "" }),
            done(index + 2, { ...call, arguments: json, status: "completed" }),
          ];
        }),
        { type: unfinished ? "response.incomplete" : "response.completed", response },
      ],
    };
  },
};
