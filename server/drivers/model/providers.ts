import type { LanguageModelV4, LanguageModelV4Prompt, SharedV4ProviderOptions } from "@ai-sdk/provider";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Config } from "@/server/config/load";
import type { Provider } from "@/server/config/providers";
import { batchingFetch, paces, type Pace } from "./batching-fetch";
import type { Model, Request } from "./model";
import { costOf } from "./prices";

/** A package's model compiles its parsers on first use, so it is kept for as long as the configuration is. */
const connected = new WeakMap<Provider, LRUCache<string, LanguageModelV4>>();

/** Each vendor's package loads on first use. Every setting is passed, so that none is read from the environment. */
async function connect(provider: Provider, id: string): Promise<LanguageModelV4> {
  const fetch = batchingFetch({
    silenceMs: Math.ceil(provider.silenceSeconds * 1000),
    coalesces: provider.type !== "google",
  });
  const settings = { baseURL: provider.baseUrl, apiKey: provider.key ?? "", fetch };
  switch (provider.type) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(id);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(settings).responses(id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(id);
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...settings,
        name: provider.name,
        includeUsage: true,
      })(id);
  }
}

export async function providerModel(config: Config, provider: Provider, id: string, pace: Pace): Promise<Model> {
  const known = connected.get(provider) ?? new LRUCache({ max: 50 });
  const model = known.get(id) ?? (await connect(provider, id));
  connected.set(provider, known.set(id, model));
  const providerOptions = optionsFor(provider);
  const alternates = /(mi|mini|code|dev|magi|pi)[sx]tral/i.test(id);

  return {
    stream: ({ prompt, tools, ...request }: Request) => {
      if (request.abortSignal) paces.set(request.abortSignal, pace);
      return model.doStream({
        ...request,
        prompt: alternates ? withTurnsAlternating(prompt) : prompt,
        // OpenAI would otherwise make every optional parameter a required one.
        tools: provider.type === "openai" ? tools?.map((tool) => ({ ...tool, strict: false })) : tools,
        reasoning: provider.reasoning,
        providerOptions,
      });
    },
    costOf: (usage) => costOf(config, provider, id, usage),
    advice: (status) => advice(provider, id, status),
  };
}

function optionsFor({ type, reasoning }: Provider): SharedV4ProviderOptions | undefined {
  if (type === "anthropic") return { anthropic: { cacheControl: { type: "ephemeral" } } };
  if (type === "openai") return { openai: { store: false } };
  return type === "google" && reasoning !== "none"
    ? { google: { thinkingConfig: { includeThoughts: true } } }
    : undefined;
}

/** Mistral's models refuse user text that does not follow the assistant's. */
function withTurnsAlternating(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  return prompt.flatMap((message, index) => {
    const before = prompt[index - 1]?.role;
    const bridged = message.role === "user" && (before === "tool" || before === "user");
    return bridged ? [{ role: "assistant", content: [{ type: "text", text: "Noted." }] }, message] : [message];
  });
}

function advice(provider: Provider, id: string, status: number | undefined): string {
  if (status === undefined) return `Check that ${provider.baseUrl} is up and can be reached from here.`;
  if (status === 401 || status === 403) {
    return provider.keyVariable
      ? `Check the key in ${provider.keyVariable}.`
      : `Give ${provider.name} a key with api_key_env in tiller.yaml.`;
  }
  if (status === 404) return `Check that ${provider.baseUrl} serves a model named "${id}".`;
  if (status === 402 || status === 429) return "Check the account's credit and rate limits.";
  return status >= 500 ? "The fault is the provider's. Try again later." : "";
}

const ModelList = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map((model) => model.id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ""))),
]);

/** Asks a provider which models it serves. The error says what to do. */
export async function listModels(provider: Provider): Promise<string[]> {
  const key = provider.key ?? "";
  const bearer: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const headers = {
    anthropic: { "x-api-key": key, "anthropic-version": "2023-06-01" },
    google: { "x-goog-api-key": key },
    openai: bearer,
    "openai-compatible": bearer,
  }[provider.type] as Record<string, string>;
  const response = await fetch(`${provider.baseUrl}/models`, {
    headers,
    redirect: "error",
    signal: AbortSignal.timeout(10_000),
  }).catch((cause: unknown) => {
    throw new Error(`${provider.name} did not answer. ${advice(provider, "", undefined)}`, { cause });
  });
  const listed = ModelList.safeParse(await response.json().catch(() => null));
  if (listed.success) return listed.data;
  const next =
    response.ok || response.status === 404
      ? `Check its base_url, ${provider.baseUrl}.`
      : advice(provider, "", response.status);
  throw new Error(`${provider.name} gave no list of models (HTTP ${response.status}). ${next}`);
}
