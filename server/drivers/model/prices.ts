import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import { calcPrice } from "@pydantic/genai-prices";
import type { Config } from "@/server/config/load";
import type { Provider } from "@/server/config/providers";

export const NO_USAGE: LanguageModelV4Usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** In dollars, by the operator's price or else the published one. Null where there is neither. */
export function costOf({ prices }: Config, provider: Provider, id: string, usage: LanguageModelV4Usage): number | null {
  const { cacheRead = 0, cacheWrite = 0 } = usage.inputTokens;
  const input = Math.max(usage.inputTokens.total ?? 0, cacheRead + cacheWrite);
  const output = usage.outputTokens.total ?? 0;

  const own = prices[`${provider.name}:${id}`] ?? prices[`${provider.name}:*`];
  if (own)
    return ((input - cacheRead) * own.input + cacheRead * (own.cached_input ?? own.input) + output * own.output) / 1e6;

  const tokens = {
    input_tokens: input,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    output_tokens: output,
  };
  return published(provider, id, tokens)?.total_price ?? null;
}

/** In tokens, by the operator's word or else the published one. */
export const contextWindowOf = (provider: Provider, id: string): number | null =>
  provider.contextWindow ?? published(provider, id, {})?.model.context_window ?? null;

/** A compatible server is known by its address, so a local model that shares a hosted one's name is not taken for it. */
function published({ type, baseUrl }: Provider, id: string, tokens: Record<string, number>) {
  return calcPrice(tokens, id, type === "openai-compatible" ? { providerApiUrl: baseUrl } : { providerId: type });
}
