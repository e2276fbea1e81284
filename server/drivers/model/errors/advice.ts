import { describeVariable, type Config } from "@/server/config/load";
import { shownAddress, type Provider } from "@/server/config/providers";
import { proxyNote } from "@/server/config/proxy";
import type { RequestFailure } from "./request-failure";

/** Google and xAI answer 400 for a wrong key. */
const WRONG_KEY = /API key not valid|API key expired|(incorrect|invalid) API key/i;

/**
 * What a person can do about a failed request. `whenNotFound` is the advice for a 404, which depends on what was
 * requested.
 */
export function adviceFor(config: Config, provider: Provider, failure: RequestFailure, whenNotFound: string): string {
  const { status } = failure;
  if (failure.quotaExhausted)
    return "The account's credit or quota is used up. Add to it, or change the task's model, and retry.";
  if (status === 401 || status === 403 || WRONG_KEY.test(failure.message)) {
    return provider.keyVariable
      ? `Check the key in ${describeVariable(config, provider.keyVariable)}.`
      : `Give ${provider.name} a key in Settings, or with api_key_env in tiller.yaml.`;
  }
  if (failure.busy)
    return "The provider is overloaded, or the account is at a rate limit. Retry later, or on another model.";
  if (status === 404) return withAddressSource(config, provider, whenNotFound);
  if (/max_(completion_|output_)?tokens/.test(failure.message))
    return `Set max_output_tokens for ${provider.name} in tiller.yaml to what the model allows.`;
  if (failure.unfinished) return "Retry, or change the task's model.";
  if (status === undefined || status === 407) {
    const check = `Check that ${shownAddress(provider)} is up and can be reached from here.`;
    return withAddressSource(config, provider, `${check} ${proxyNote(config.proxy, provider.baseUrl)}`.trimEnd());
  }
  return status >= 500 ? "The fault is the provider's. Try again later." : "";
}

const withAddressSource = (config: Config, { urlVariable }: Provider, advice: string): string =>
  urlVariable ? `${advice} That address is from ${describeVariable(config, urlVariable)}.` : advice;
