import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, jsonSchema, streamText, tool } from "ai";
import { attached } from "tiller-client/ai-sdk";
import { ANY_INPUT, type Job } from "./job";

function settingsFor({ prompt, modelUrl, tools }: Job) {
  const inputSchema = jsonSchema<Record<string, string>>(ANY_INPUT);
  return {
    model: createOpenAICompatible({ name: "test", baseURL: modelUrl })("scripted"),
    prompt,
    maxRetries: 0,
    stopWhen: isStepCount(50),
    tools: Object.fromEntries(
      Object.entries(tools).map(([name, work]) => [
        name,
        tool({ inputSchema, execute: (input, { abortSignal }) => work(input, abortSignal) }),
      ]),
    ),
  };
}

export const stream = async (job: Job): Promise<string> =>
  (job.attach ? attached(streamText, job.attach) : streamText)(settingsFor(job)).text;

export const generate = async (job: Job): Promise<string> =>
  (await (job.attach ? attached(generateText, job.attach) : generateText)(settingsFor(job))).text;
