import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import type { Model, Request } from "@/server/drivers/model/providers/model";
import { NO_USAGE } from "@/server/drivers/model/providers/prices";
import { sceneOf } from "./scene";
import { nextLine } from "./script";

/** The reviewer that people are invited to steer takes its time. */
const msPerWord = (part: string): number => (part === "demo-auth" ? 130 : 30);

async function* perform({ prompt, abortSignal: signal }: Request): AsyncGenerator<LanguageModelV4StreamPart> {
  const scene = sceneOf(prompt);
  const { thought = "", text, calls = [] } = nextLine(scene);
  for (const [type, words] of [
    ["reasoning-delta", thought],
    ["text-delta", text],
  ] as const) {
    for (const delta of words.match(/\S+\s*/g) ?? []) {
      await sleep(msPerWord(scene.part) / (calls.length > 0 ? 1 : 3), null, { signal });
      yield { type, id: type, delta };
    }
  }
  for (const [index, [toolName, input]] of calls.entries()) {
    yield { type: "tool-call", toolCallId: `${prompt.length}-${index}`, toolName, input: JSON.stringify(input) };
  }
  yield {
    type: "finish",
    usage: NO_USAGE,
    finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
  };
}

/** Stands where a provider's model would. Everything after it is the real runner. */
export const demoModel: Model = {
  stream: (request) =>
    Promise.resolve({
      stream: Readable.toWeb(Readable.from(perform(request))) as ReadableStream<LanguageModelV4StreamPart>,
    }),
  costOf: () => 0,
  advice: () => "",
};
