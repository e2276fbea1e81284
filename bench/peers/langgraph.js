import { randomUUID } from "node:crypto";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { file, serve, TOOL, url } from "./serve.js";

const tools = [tool(async () => "Noted.", TOOL)];
const model = new ChatOpenAI({ model: "scripted", apiKey: "dummy", configuration: { baseURL: url } }).bindTools(tools);
const graph = new StateGraph(MessagesAnnotation)
  .addNode("agent", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "agent")
  .addConditionalEdges("agent", toolsCondition)
  .addEdge("tools", "agent")
  .compile({ checkpointer: SqliteSaver.fromConnString(file) });

serve(async (content) => {
  const options = { configurable: { thread_id: randomUUID() }, recursionLimit: 100_000, streamMode: "messages" };
  let length = 0;
  for await (const [message] of await graph.stream({ messages: [{ role: "user", content }] }, options))
    length = message.type === "tool" ? 0 : length + message.content.length;
  return length;
});
