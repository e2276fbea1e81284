import which from "which";
import type { Environment } from "./environment";
import { isForAnotherAddress } from "./key-variables";
import type { ProviderSpec } from "./schema";

export type Provider = {
  name: string;
  /** Its entry in tiller.yaml if it `isDeclared`, and otherwise the one that Tiller assumes. */
  spec: ProviderSpec;
  isDeclared: boolean;
  /** The type that its requests are made for. A compatible server at a vendor's address has that vendor's type. */
  type: ProviderSpec["type"];
  baseUrl: string;
  /** The variable that gave its address, if one did. */
  urlVariable: string | null;
  /** The environment variable for its key, or null if it needs none. */
  keyVariable: string | null;
  key: string | null;
  /** Its variable has a key that was entered for another address, so `key` is null. */
  hasMoved: boolean;
  /** How it was found, for the first screen. */
  source: string;
  /** Suggestions. Any model that the provider serves can be named. */
  models: string[];
  reasoning: NonNullable<ProviderSpec["reasoning"]>;
  contextWindow: number | null;
  maxOutputTokens: number | null;
  /** The most images in one request, if the operator has said. */
  maxImages: number | null;
  silenceSeconds: number;
};

type Vendor = {
  keyVariables: string[];
  urlVariable?: string;
  url: string;
  models?: string[];
  reasoning?: Provider["reasoning"];
};

const VENDORS: Record<Exclude<Provider["type"], "openai-compatible">, Vendor> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariable: "ANTHROPIC_BASE_URL",
    url: "https://api.anthropic.com/v1",
    models: ["claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-5-5"],
    reasoning: "medium",
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    url: "https://api.openai.com/v1",
    models: ["gpt-6.1-sol", "gpt-6-astra", "gpt-6-luna"],
    reasoning: "medium",
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
    urlVariable: "GOOGLE_GENERATIVE_AI_BASE_URL",
    url: "https://generativelanguage.googleapis.com/v1beta",
    models: ["gemini-3.8-flash", "gemini-3.1-pro-preview"],
    reasoning: "medium",
  },
  openrouter: { keyVariables: ["OPENROUTER_API_KEY"], url: "https://openrouter.ai/api/v1" },
  groq: { keyVariables: ["GROQ_API_KEY"], url: "https://api.groq.com/openai/v1" },
  mistral: { keyVariables: ["MISTRAL_API_KEY"], url: "https://api.mistral.ai/v1" },
};

const implied = (spec: Omit<ProviderSpec, "silence_timeout_seconds">): ProviderSpec => ({
  ...spec,
  silence_timeout_seconds: 300,
});

/** These become providers only once they have a key. */
const OPTIONAL_VENDORS = ["openrouter", "groq", "mistral"] as const;

/** The providers that a key would add to these. */
export const vendorsWithoutKey = (providers: Provider[]): Provider[] =>
  OPTIONAL_VENDORS.filter((type) => !providers.some(({ name }) => name === type)).map((type) =>
    resolve(type, implied({ type }), {}, false),
  );

/** The configured providers, then those that the environment and the PATH show. It connects to none of them. */
export function findProviders(configured: Record<string, ProviderSpec>, env: Environment): Provider[] {
  const found: Record<string, ProviderSpec> = {
    anthropic: implied({ type: "anthropic" }),
    openai: implied({ type: "openai" }),
    google: implied({ type: "google" }),
  };
  for (const type of OPTIONAL_VENDORS) {
    if (VENDORS[type].keyVariables.some((variable) => env[variable])) found[type] = implied({ type });
  }
  if (env.PATH && which.sync("ollama", { path: env.PATH, nothrow: true })) {
    const window = Number(env.OLLAMA_CONTEXT_LENGTH);
    found.ollama = implied({
      type: "openai-compatible",
      base_url: "http://127.0.0.1:11434/v1",
      context_window: Number.isInteger(window) && window > 0 ? window : undefined,
    });
  }
  const others = Object.entries(found).filter(([name]) => !Object.hasOwn(configured, name));
  return [...Object.entries(configured), ...others].map(([name, spec]) =>
    resolve(name, spec, env, Object.hasOwn(configured, name)),
  );
}

/** Gateways in front of OpenRouter have its name in their address, or are given it as their own. */
function compatibleTypeOf(name: string, baseUrl: string): Provider["type"] {
  if (/openrouter/i.test(`${name} ${baseUrl}`)) return "openrouter";
  const hostname = URL.parse(baseUrl)?.hostname ?? "";
  if (hostname.endsWith(".groq.com")) return "groq";
  return hostname.endsWith(".mistral.ai") ? "mistral" : "openai-compatible";
}

/**
 * The variables that a provider looks in for its key. With a `base_url`, the vendor's usual key is used only if
 * `api_key_env` names it, so that it is never sent elsewhere by accident.
 */
export function keyVariablesOf({ type, base_url, api_key_env }: ProviderSpec): string[] {
  if (api_key_env) return [api_key_env];
  return type === "openai-compatible" || base_url ? [] : VENDORS[type].keyVariables;
}

function resolve(name: string, spec: ProviderSpec, env: Environment, isDeclared: boolean): Provider {
  const vendor = spec.type === "openai-compatible" ? null : VENDORS[spec.type];
  const variables = keyVariablesOf(spec);
  const keyVariable = variables.find((variable) => env[variable]) ?? variables[0] ?? null;
  const urlVariable = !spec.base_url && vendor?.urlVariable && env[vendor.urlVariable] ? vendor.urlVariable : null;
  const address = ((urlVariable && env[urlVariable]) ?? spec.base_url ?? vendor?.url ?? "").replace(/\/+$/, "");
  // Anthropic's own tools take the address without its version.
  const baseUrl = spec.type === "anthropic" && !address.endsWith("/v1") ? `${address}/v1` : address;
  const hasMoved = keyVariable !== null && isForAnotherAddress(env, keyVariable, baseUrl, shownAddress({ baseUrl }));
  const key = (keyVariable && !hasMoved && env[keyVariable]?.trim()) || null;
  const keyState = hasMoved ? "for another address" : key ? "set" : "not set";
  return {
    name,
    spec,
    isDeclared,
    type: vendor ? spec.type : compatibleTypeOf(name, baseUrl),
    baseUrl,
    urlVariable,
    keyVariable,
    key,
    hasMoved,
    source: keyVariable ? `${keyVariable} is ${keyState}` : (URL.parse(baseUrl)?.host ?? ""),
    models: spec.models ?? vendor?.models ?? [],
    reasoning: spec.reasoning ?? vendor?.reasoning ?? "provider-default",
    contextWindow: spec.context_window ?? null,
    maxOutputTokens: spec.max_output_tokens ?? null,
    maxImages: spec.max_images ?? null,
    silenceSeconds: spec.silence_timeout_seconds,
  };
}

/** A provider's address without a password or a query, either of which may be a secret. */
export function shownAddress({ baseUrl }: Pick<Provider, "baseUrl">): string {
  const url = URL.parse(baseUrl);
  return url ? url.origin + url.pathname.replace(/\/$/, "") : "";
}

/** For a provider that `hasMoved`. */
export const whyKeyIsWithheld = (provider: Provider): string =>
  `${provider.name} is now at ${shownAddress(provider)}, and the key in ${provider.keyVariable} was entered for another address, so it is not sent. Change the address back, or paste a key for this one in Settings.`;

export const isReady = (provider: Provider): boolean => provider.keyVariable === null || provider.key !== null;

/** Splits `provider:model` at the first colon, and finds the provider. A string says what is wrong. */
export function locateModel(providers: Provider[], reference: string): { provider: Provider; id: string } | string {
  const [, name, id] = /^([^:]+):(.*\S.*)$/.exec(reference) ?? [];
  if (!name || !id) return `"${reference}" is not a model. Write it as provider:model.`;
  const provider = providers.find((known) => known.name === name);
  return provider
    ? { provider, id }
    : `There is no provider "${name}". The providers are: ${providers.map((known) => known.name).join(", ")}.`;
}
