import which from "which";
import type { ProviderSpec } from "./schema";

export type Environment = Record<string, string | undefined>;

export type Provider = {
  name: string;
  type: ProviderSpec["type"];
  baseUrl: string;
  /** The variable that holds its key, or null if it needs none. */
  keyVariable: string | null;
  key: string | null;
  /** How it was found, for the first screen. */
  source: string;
  /** Suggestions. Any model that the provider serves can be named. */
  models: string[];
  reasoning: NonNullable<ProviderSpec["reasoning"]>;
  contextWindow: number | null;
  silenceSeconds: number;
};

const HOSTED = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariable: "ANTHROPIC_BASE_URL",
    url: "https://api.anthropic.com/v1",
    models: ["claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-5-5"],
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    url: "https://api.openai.com/v1",
    models: ["gpt-6.1-sol", "gpt-6-astra", "gpt-6-luna"],
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
    urlVariable: "GOOGLE_GENERATIVE_AI_BASE_URL",
    url: "https://generativelanguage.googleapis.com/v1beta",
    models: ["gemini-3.8-flash", "gemini-3.1-pro-preview"],
  },
};

/** The configured providers, then those that the environment and the PATH show. It connects to none of them. */
export function findProviders(configured: Record<string, ProviderSpec>, env: Environment): Provider[] {
  const implied = (spec: Omit<ProviderSpec, "silence_timeout_seconds">): ProviderSpec => ({
    ...spec,
    silence_timeout_seconds: 300,
  });
  const found: Record<string, ProviderSpec> = {
    anthropic: implied({ type: "anthropic" }),
    openai: implied({ type: "openai" }),
    google: implied({ type: "google" }),
  };
  if (env.OPENROUTER_API_KEY) {
    found.openrouter = implied({
      type: "openai-compatible",
      base_url: "https://openrouter.ai/api/v1",
      api_key_env: "OPENROUTER_API_KEY",
    });
  }
  if (env.PATH && which.sync("ollama", { path: env.PATH, nothrow: true })) {
    found.ollama = implied({ type: "openai-compatible", base_url: "http://127.0.0.1:11434/v1" });
  }
  const others = Object.entries(found).filter(([name]) => !Object.hasOwn(configured, name));
  return [...Object.entries(configured), ...others].map(([name, spec]) => resolve(name, spec, env));
}

function resolve(name: string, spec: ProviderSpec, env: Environment): Provider {
  const hosted = spec.type === "openai-compatible" ? null : HOSTED[spec.type];
  // A vendor's key goes to another address only when the file names both.
  const usual =
    hosted && !spec.base_url ? (hosted.keyVariables.find((variable) => env[variable]) ?? hosted.keyVariables[0]) : null;
  const keyVariable = spec.api_key_env ?? usual ?? null;
  const key = (keyVariable && env[keyVariable]?.trim()) || null;
  const address = (spec.base_url ?? ((hosted && env[hosted.urlVariable]) || hosted?.url) ?? "").replace(/\/+$/, "");
  // Anthropic's own tools take the address without its version.
  const baseUrl = spec.type === "anthropic" && !address.endsWith("/v1") ? `${address}/v1` : address;
  return {
    name,
    type: spec.type,
    baseUrl,
    keyVariable,
    key,
    source: keyVariable ? `${keyVariable} is ${key ? "set" : "not set"}` : (URL.parse(baseUrl)?.host ?? ""),
    models: spec.models ?? hosted?.models ?? [],
    reasoning: spec.reasoning ?? (hosted ? "medium" : "provider-default"),
    contextWindow: spec.context_window ?? null,
    silenceSeconds: spec.silence_timeout_seconds,
  };
}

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
