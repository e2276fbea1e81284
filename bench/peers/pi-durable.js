import { BACKGROUND_CONTEXT as context } from "@earendil-works/chord/context";
import { createModels, createProvider } from "@earendil-works/pi-ai";
import { openAICompletionsApi } from "@earendil-works/pi-ai/api/openai-completions.lazy";
import { AssistantEntry, createRegistry, defineExtension, defineTool, Harness } from "@earendil-works/pi-durable";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { file, serve, TOOL, url } from "./serve.js";

const model = {
  id: "scripted",
  name: "Scripted",
  api: "openai-completions",
  provider: "bench",
  baseUrl: url,
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 10_000_000,
  maxTokens: 32_000,
};
const models = createModels();
const auth = { apiKey: { name: "Bench", resolve: async () => ({ auth: { apiKey: "dummy" } }) } };
models.setProvider(
  createProvider({ id: "bench", name: "Bench", baseUrl: url, auth, models: [model], api: openAICompletionsApi() }),
);

const registry = createRegistry();
const execute = async () => ({ output: [{ type: "text", text: "Noted." }] });
const tool = defineTool({ name: TOOL.name, description: TOOL.description, parameters: TOOL.schema, execute });
registry.install(defineExtension({ name: "bench", tools: [tool] }));
const harness = await Harness.open(await openNodeSqliteStorage(file), { models, registry }, context);

serve(async (content) => {
  const agent = { model: { provider: "bench", modelId: "scripted" } };
  const conversation = await harness.createConversation({ ownership: { kind: "ownerless" }, agent }, context);
  const settled = await (await conversation.submit({ type: "input", content }, context)).wait(context);
  if (settled.status !== "done") throw new Error(JSON.stringify(settled));
  const answer = await conversation.commit((tx) => tx.entry(AssistantEntry, settled.answer), context);
  return answer.model[0].content[0].text.length;
});
