import { LRUCache } from "lru-cache";
import type { TaskPort } from "@/server/core/ports";
import { count } from "@/server/core/text";
import type { ModelRequest } from "./model";

/** Ollama keeps at least this much of a prompt: half of its smallest window. A lower count is no sign of truncation. */
const MIN_KEPT_TOKENS = 1024;

/** Ordinary text has no more characters to a token than this, so a prompt within that ratio was not truncated. */
const MOST_CHARACTERS_A_TOKEN = 5;

/** Reasoning is left out, because many chat templates drop it by design. */
function textsOf({ prompt, tools = [] }: ModelRequest): string[] {
  const said = prompt.flatMap(({ content }) => {
    if (typeof content === "string") return content;
    return content.flatMap((part) => {
      if (part.type === "text") return part.text;
      if (part.type === "tool-call") return JSON.stringify(part.input);
      return part.type === "tool-result" && "value" in part.output && typeof part.output.value === "string"
        ? part.output.value
        : [];
    });
  });
  return [...said, JSON.stringify(tools)];
}

/** A word takes a token at least, so a server that counts fewer tokens than the prompt has words has dropped part of it. */
export function truncationWarning(request: ModelRequest, tokensRead: number): string | undefined {
  if (tokensRead < MIN_KEPT_TOKENS) return undefined;
  const texts = textsOf(request);
  if (texts.reduce((sum, { length }) => sum + length, 0) <= tokensRead * MOST_CHARACTERS_A_TOKEN) return undefined;
  const words = texts.reduce((sum, text) => sum + (text.match(/\w+/g)?.length ?? 0), 0);
  if (words <= tokensRead) return undefined;
  return `The model's server read only ${count(tokensRead, "token")} of a prompt of ${count(words, "word")}, so it seems to have dropped the rest, and the model's replies may be wrong. Give the server a larger window (for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=32768), and set the provider's context_window to the same.`;
}

const warnedTasks = new LRUCache<string, true>({ max: 1000 });

/** Warns once for each task, since every later request of the task would be truncated too. */
export async function warnOfTruncation(task: TaskPort, text: string): Promise<void> {
  if (warnedTasks.has(task.state.id)) return;
  warnedTasks.set(task.state.id, true);
  await task.record({ type: "reportWarning", text });
}
