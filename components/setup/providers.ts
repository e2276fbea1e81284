import type { Provider, Setup } from "@/server/core/setup";

const TITLES = new Map([
  ["anthropic", "Anthropic"],
  ["openai", "OpenAI"],
  ["google", "Google"],
  ["openrouter", "OpenRouter"],
  ["groq", "Groq"],
  ["mistral", "Mistral"],
  ["ollama", "Ollama"],
]);

export const titleOf = (name: string): string => TITLES.get(name) ?? name;

/** The provider of the default model, if there is such a model and its provider is ready for requests. */
export const defaultProviderOf = ({ providers, defaultModel }: Setup): Provider | undefined =>
  providers.find(({ name, ready }) => ready && defaultModel?.startsWith(`${name}:`));
