import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { attached, tillerMiddleware } from "tiller-client/langchain";
import { ANY_INPUT, type Job } from "./job";

/** Makes the model stream, as the adapter does. Its `streaming` option would also have it download a tokenizer. */
const STREAMS = { lc_prefer_streaming: true };

export async function run({ prompt, modelUrl: baseURL, attach, tools }: Job): Promise<string> {
  const agent = createAgent({
    model: new ChatOpenAI({
      model: "scripted",
      apiKey: "dummy",
      configuration: { baseURL },
      maxRetries: 0,
    }),
    tools: Object.entries(tools).map(([name, work]) =>
      tool((input, { signal }) => work(input as Record<string, string>, signal), {
        name,
        description: name,
        schema: ANY_INPUT,
      }),
    ),
    middleware: attach ? [tillerMiddleware()] : [],
  });
  const invoke = (config: object = { callbacks: [STREAMS] }) =>
    agent.invoke({ messages: prompt }, { ...config, recursionLimit: 200 });
  const { messages } = await (attach ? attached({ ...attach, prompt }, invoke) : invoke());
  return messages.at(-1)?.text ?? "";
}
