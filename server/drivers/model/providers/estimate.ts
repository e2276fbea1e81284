import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import { CHARACTERS_A_TOKEN, TOKENS_AN_IMAGE } from "@/server/core/context-window";
import type { ModelRequest } from "./model";

// An image's base64 says nothing of its tokens.
const withoutImages = (_: string, value: { type?: unknown } | null) =>
  value?.type === "file" ? " ".repeat(TOKENS_AN_IMAGE * CHARACTERS_A_TOKEN) : value;

const tokensIn = (value: unknown): number =>
  Math.ceil(JSON.stringify(value, withoutImages).length / CHARACTERS_A_TOKEN);

/** The usage of a request that the provider has given no count of. `output` is as much of the reply as arrived. */
export function estimateUsage(
  { prompt, tools, cachedShare = 0 }: ModelRequest,
  output: unknown[],
): LanguageModelV4Usage {
  const total = tokensIn([prompt, tools]);
  return {
    inputTokens: { total, noCache: undefined, cacheRead: Math.floor(total * cachedShare), cacheWrite: undefined },
    outputTokens: { total: output.length > 0 ? tokensIn(output) : 0, text: undefined, reasoning: undefined },
  };
}
