import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import type { Model, ModelRequest } from "@/server/drivers/model/providers/model";
import { NO_USAGE } from "@/server/drivers/model/providers/prices";
import { nextReply } from "./script";
import { readScriptInput } from "./script-input";

/** demo-auth writes slowly, so that people have time to steer it. */
const msPerWord = (agent: string): number => (agent === "demo-auth" ? 130 : 30);

async function* streamReply({ prompt, abortSignal: signal }: ModelRequest): AsyncGenerator<LanguageModelV4StreamPart> {
  const input = readScriptInput(prompt);
  const { thought = "", text, calls = [] } = nextReply(input);
  for (const [type, words] of [
    ["reasoning-delta", thought],
    ["text-delta", text],
  ] as const) {
    for (const delta of words.match(/\S+\s*/g) ?? []) {
      await sleep(msPerWord(input.agent) / (calls.length > 0 ? 1 : 3), null, { signal });
      yield { type, id: type, delta };
    }
  }
  for (const [index, [toolName, args]] of calls.entries()) {
    yield { type: "tool-call", toolCallId: `${prompt.length}-${index}`, toolName, input: JSON.stringify(args) };
  }
  yield {
    type: "finish",
    usage: NO_USAGE,
    finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
  };
}

/** A scripted stand-in for a provider's model. The loop, the tools and the receipts around it are the real ones. */
export const demoModel: Model = {
  stream: (request) =>
    Promise.resolve({
      stream: Readable.toWeb(Readable.from(streamReply(request))) as ReadableStream<LanguageModelV4StreamPart>,
    }),
  costOf: () => 0,
  advice: () => "",
};
