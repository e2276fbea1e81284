import { anthropicModelCapabilities } from "@ai-sdk/anthropic";
import { googleModelCapabilities } from "@ai-sdk/google";
import { openaiModelCapabilities } from "@ai-sdk/openai";
import { expect, test } from "vitest";
import { contextWindowOf, isPriced } from "@/server/drivers/model/providers/prices";
import type { Config } from "./load";
import { findProviders } from "./providers";

const IN_PACKAGE: Record<string, (id: string) => unknown> = {
  anthropic: anthropicModelCapabilities,
  openai: openaiModelCapabilities,
  google: googleModelCapabilities,
};

test.each(findProviders({}, {}).flatMap((provider) => provider.models.map((id) => ({ provider, id }))))(
  "the suggested model $id is in its provider's package, and has a price and a window",
  ({ provider, id }) => {
    expect(IN_PACKAGE[provider.type]?.(id)).toBeDefined();
    expect(isPriced({ prices: {} } as Config, provider, id)).toBe(true);
    expect(contextWindowOf(provider, id)).toBeGreaterThan(100_000);
  },
);

test.each([
  ["https://openrouter.ai/api/v1", "openrouter"],
  ["https://api.groq.com/openai/v1", "groq"],
  ["https://codestral.mistral.ai/v1", "mistral"],
  ["http://127.0.0.1:8080/mistral.ai", "openai-compatible"],
])("a compatible server at %s is spoken to as %s, and is sent no key that the file does not name", (base_url, type) => {
  const spec = { type: "openai-compatible" as const, base_url, silence_timeout_seconds: 1 };
  const env = { OPENROUTER_API_KEY: "dummy", GROQ_API_KEY: "dummy", MISTRAL_API_KEY: "dummy" };
  expect(findProviders({ mine: spec }, env)[0]).toMatchObject({ type, key: null, reasoning: "provider-default" });
});
