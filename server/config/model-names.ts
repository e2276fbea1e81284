import { isReady, type Provider } from "./providers";

/** pydantic-ai's names for the providers that Tiller has. */
const PREFIXES: Record<string, string> = {
  "google-gla": "google",
  gemini: "google",
  "openai-chat": "openai",
  "openai-responses": "openai",
};

const FAMILIES: [start: RegExp, provider: string][] = [
  [/^claude-/, "anthropic"],
  [/^(gpt-|o\d)/, "openai"],
  [/^gemini-/, "google"],
];

/**
 * Converts a model's name from another tool's agent file to `provider:model`. Null means that the run's model is used,
 * and `note` then says why, if the file asked for another.
 */
export function resolveModel(
  written: string | undefined,
  providers: Provider[],
): { model: string | null; note?: string } {
  const name = written?.trim() ?? "";
  if (name === "" || name.toLowerCase() === "inherit") return { model: null };

  const [, prefix = "", id] = /^([^:]+):(.+)$/.exec(name) ?? [];
  if (id)
    return { model: providers.some((known) => known.name === prefix) ? name : `${PREFIXES[prefix] ?? prefix}:${id}` };

  const alias = /^(sonnet|opus|haiku)\b/i.exec(name)?.[0].toLowerCase();
  const vendor = alias ? "anthropic" : FAMILIES.find(([start]) => start.test(name))?.[1];
  const unused = (why: string) => ({ model: null, note: `model: ${why}, so the run's model is used.` });
  if (!vendor)
    return unused(`"${name}" is not an alias that Tiller knows (sonnet, opus or haiku), nor written as provider:model`);
  const provider = providers.find((known) => known.name === vendor && isReady(known));
  if (!provider) return unused(`no provider with a key serves "${name}"`);
  const model = alias ? provider.models.find((known) => known.includes(alias)) : name;
  if (!model) return unused(`none of the models listed for ${provider.name} is "${name}"`);
  return { model: `${provider.name}:${model}` };
}
