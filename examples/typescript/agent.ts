// An AI SDK agent on the dashboard. MODEL_URL is any OpenAI-compatible server, and MODEL is one of its models.
import { readdir } from "node:fs/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isStepCount, jsonSchema, streamText, tool } from "ai";
import { attached } from "tiller-client/ai-sdk";

const { MODEL_URL = "http://127.0.0.1:8080/v1", MODEL = "qwen" } = process.env;

const result = attached(streamText, { agent: "guide" })({
  model: createOpenAICompatible({ name: "local", baseURL: MODEL_URL })(MODEL),
  prompt: process.argv[2] ?? "What kind of project is this?",
  stopWhen: isStepCount(20),
  tools: {
    list_files: tool({
      description: "Lists the files in the current folder",
      inputSchema: jsonSchema({ type: "object", properties: {} }),
      execute: () => readdir("."),
    }),
  },
});

console.log(await result.text);
