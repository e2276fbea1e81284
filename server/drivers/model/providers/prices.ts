import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import { calcPrice } from "@pydantic/genai-prices";
import { z } from "zod";
import type { Config } from "@/server/config/load";
import type { Provider } from "@/server/config/providers";

export const NO_USAGE: LanguageModelV4Usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

const Dollars = z.number().min(0);

/** The `usage` of a gateway that says what it charged. */
const Charged = z.object({
  cost: Dollars,
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: Dollars.nullish() }).nullish(),
});

function reportedCost({ raw }: LanguageModelV4Usage): number | undefined {
  const charged = raw?.cost === undefined ? undefined : Charged.safeParse(raw).data;
  // With the customer's own key, `cost` is only the gateway's fee, and the model's maker bills the rest.
  return charged?.is_byok ? charged.cost + (charged.cost_details?.upstream_inference_cost ?? 0) : charged?.cost;
}

/** Whether the cost of its replies will be known. OpenRouter reports the cost of each. */
export const isPriced = (config: Config, provider: Provider, id: string): boolean =>
  provider.type === "openrouter" || costOf(config, provider, id, NO_USAGE) !== null;

/** In dollars: what a gateway reports, or else by the operator's price, or else the published one. Null with none of them. */
export function costOf({ prices }: Config, provider: Provider, id: string, usage: LanguageModelV4Usage): number | null {
  const reported = reportedCost(usage);
  if (reported !== undefined) return reported;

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
  return lookUpPublished(provider, id, tokens)?.total_price ?? null;
}

/**
 * For a model that is not in the published list: the smallest window among its vendor's recent models. That is a safe
 * guess, since windows have only grown.
 */
const ASSUMED_WINDOWS: [family: RegExp, tokens: number][] = [
  [/^(anthropic\/)?claude-/, 200_000],
  [/^(openai\/)?gpt-([5-9]|\d\d)(?!.*chat)/, 400_000],
  [/^(google\/)?gemini-([3-9]|2\.5|\d\d|(pro|flash)-)/, 1_000_000],
];

/**
 * A model's context window in tokens: the configured one, or else the published one, or else that of the model's
 * family.
 */
export function contextWindowOf(provider: Provider, id: string): number | null {
  const known = provider.contextWindow ?? lookUpPublished(provider, id, {})?.model.context_window;
  if (known) return known;
  return provider.type === "openai-compatible"
    ? null
    : (ASSUMED_WINDOWS.find(([family]) => family.test(id))?.[1] ?? null);
}

/**
 * Looks a model up in the published prices. An OpenAI-compatible server is looked up only by its address, so that a
 * local model is not taken for a hosted one of the same name. The address is also the fallback for a vendor that serves
 * its own models in Anthropic's or OpenAI's format.
 */
function lookUpPublished({ type, baseUrl }: Provider, id: string, tokens: Record<string, number>) {
  const ofType = type === "openai-compatible" ? null : calcPrice(tokens, id, { providerId: type });
  return ofType ?? calcPrice(tokens, id, { providerApiUrl: baseUrl });
}
