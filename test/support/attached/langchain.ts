import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { attached, tillerMiddleware } from "tiller-client/langchain";
import { ANY_INPUT, type Job } from "./job";

export async function run({ prompt, modelUrl: baseURL, attach, tools }: Job): Promise<string> {
  const agent = createAgent({
    model: new ChatOpenAI({
      model: "scripted",
      apiKey: "dummy",
      configuration: { baseURL },
      streaming: true,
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
  const invoke = (config = {}) => agent.invoke({ messages: prompt }, { ...config, recursionLimit: 200 });
  const { messages } = await (attach ? attached({ ...attach, prompt }, invoke) : invoke());
  return messages.at(-1)?.text ?? "";
}
