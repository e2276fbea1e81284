import { halves, imagesIn, joined, type Content, type Format, type Item } from "./format";

type Body = {
  tools?: { function: { name: string } }[];
  messages: {
    role: "system" | "user" | "assistant" | "tool";
    content: Content | null;
    reasoning_content?: string;
    tool_call_id: string;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  }[];
};

const chunk = (delta: object, finish_reason?: string) => ({
  id: "reply",
  created: 1,
  model: "scripted",
  choices: [{ index: 0, delta, finish_reason }],
});

/** LangChain takes a reply with a known id for an edit of that message. */
const withId = (id: string, chunks: object[]) => chunks.map((each) => ({ ...each, id }));

/** OpenAI's Chat Completions, which compatible servers speak. */
export const chat: Format = {
  path: /\/chat\/completions$/,
  read: ({ messages, tools = [] }: Body) => ({
    system: joined(messages.find(({ role }) => role === "system")?.content ?? ""),
    tools: tools.map((tool) => tool.function.name),
    items: messages.flatMap(({ role, content, tool_call_id, tool_calls = [], reasoning_content }, index): Item[] => {
      // gptme gives the results of its code blocks as system messages.
      if (role === "system")
        return messages.slice(0, index).some((each) => each.role === "assistant")
          ? [{ kind: "user", text: joined(content ?? "") }]
          : [];
      if (role === "tool") return [{ kind: "result", id: tool_call_id, text: joined(content ?? "") }];
      return [
        ...(reasoning_content ? [{ kind: "reasoning" as const, text: reasoning_content }] : []),
        ...(content || tool_calls.length === 0 ? [{ kind: role, text: joined(content ?? "") }] : []),
        ...imagesIn(content ?? ""),
        ...tool_calls.map(({ id, function: call }) => ({
          kind: "call" as const,
          id,
          name: call.name,
          input: JSON.parse(call.arguments) as unknown,
        })),
      ];
    }),
  }),
  write: ({ signature, reasoning, chunks, calls, inputTokens, outputTokens, truncated, finish, usage }) => ({
    opening: withId(signature, [
      chunk({ role: "assistant", reasoning_content: reasoning }),
      chunk({ content: chunks[0] }),
    ]),
    rest: withId(signature, [
      ...chunks.slice(1).map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, json }, index) =>
        halves(json).map((part, half) =>
          chunk({
            tool_calls: [
              {
                index,
                ...(half === 0 && { id, type: "function" }),
                function: { ...(half === 0 && { name }), arguments: part },
              },
            ],
          }),
        ),
      ),
      {
        ...chunk({}, finish ?? (truncated ? "length" : calls.length > 0 ? "tool_calls" : "stop")),
        usage: {
          prompt_tokens: inputTokens,
          completion_tokens: outputTokens,
          total_tokens: inputTokens + outputTokens,
          ...usage,
        },
      },
    ]),
  }),
  whole(content, calls) {
    const tool_calls = calls.map(({ id, name, json }) => ({
      id,
      type: "function",
      function: { name, arguments: json },
    }));
    const finish_reason = calls.length > 0 ? "tool_calls" : "stop";
    return {
      ...chunk({}),
      choices: [{ index: 0, message: { role: "assistant", content, tool_calls }, finish_reason }],
    };
  },
};
