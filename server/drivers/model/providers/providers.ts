import type { LanguageModelV4StreamResult } from "@ai-sdk/provider";
import { LRUCache } from "lru-cache";
import type { Config } from "@/server/config/load";
import { shownAddress, type Provider } from "@/server/config/providers";
import { dispatcherFor } from "@/server/config/proxy";
import { adviceFor } from "@/server/drivers/model/errors/advice";
import { Congestion } from "@/server/drivers/model/errors/congestion";
import { classifyFailure } from "@/server/drivers/model/errors/request-failure";
import { batchingFetch, batchIntervals, type BatchInterval } from "./batching-fetch";
import { DIALECTS, adaptRequest, type SdkModel } from "./dialects";
import type { Model, ModelRequest } from "./model";
import { costOf } from "./prices";
import { quirkShownBy, quirksOf, type Quirk } from "./quirks";

/**
 * What this server has learnt about a model from its replies. It is kept until the provider's address or key changes.
 */
type ModelKnowledge = { quirks: ReadonlySet<Quirk>; congestion: Congestion };

const knowledgeByModel = new LRUCache<string, ModelKnowledge>({ max: 500 });

/** The AI SDK's model objects compile their parsers on first use, so each is cached until the configuration changes. */
const sdkModels = new WeakMap<Provider, LRUCache<string, SdkModel>>();

export function providerModel(config: Config, provider: Provider, id: string, batchInterval: BatchInterval): Model {
  const key = JSON.stringify([provider.type, provider.baseUrl, provider.key, id]);
  const known = knowledgeByModel.get(key) ?? { quirks: new Set(quirksOf(id)), congestion: new Congestion() };
  knowledgeByModel.set(key, known);

  /**
   * Sends a request. If the refusal reveals a quirk of the server, the request is adapted and sent again at once. The
   * quirk is remembered only if the server accepts that.
   */
  async function send(request: ModelRequest, tried: Quirk[] = []): Promise<LanguageModelV4StreamResult> {
    const quirks = tried.length > 0 ? new Set([...known.quirks, ...tried]) : known.quirks;
    try {
      const model = await connect(config, provider, id, quirks);
      const result = await model.doStream(adaptRequest(request, { provider, id, quirks }));
      if (tried.length > 0) known.quirks = quirks;
      return result;
    } catch (error) {
      const untried = DIALECTS[provider.type].quirks.filter((quirk) => !quirks.has(quirk));
      const shown = quirkShownBy(classifyFailure(error), untried);
      if (!shown) throw error;
      return send(request, [...tried, shown]);
    }
  }

  return {
    stream({ cachedShare: _, ...request }) {
      if (request.abortSignal) batchIntervals.set(request.abortSignal, batchInterval);
      return known.congestion.observe(() => send(request));
    },
    costOf: (usage) => costOf(config, provider, id, usage),
    advice: (failure) =>
      adviceFor(config, provider, failure, `Check that ${shownAddress(provider)} serves a model named "${id}".`),
    congestion: known.congestion,
    mayTruncate: provider.type === "openai-compatible",
  };
}

async function connect(config: Config, provider: Provider, id: string, quirks: ReadonlySet<Quirk>): Promise<SdkModel> {
  const models = sdkModels.get(provider) ?? new LRUCache({ max: 50 });
  sdkModels.set(provider, models);
  const key = [id, ...quirks].join(" ");
  const kept = models.get(key);
  if (kept) return kept;

  const fetch = batchingFetch({
    dispatcher: dispatcherFor(config.proxy),
    silenceMs: Math.ceil(provider.silenceSeconds * 1000),
    coalesces: provider.type !== "google",
  });
  const settings = { baseURL: provider.baseUrl, apiKey: provider.key ?? "", fetch };
  const model = await DIALECTS[provider.type].connect(settings, { provider, id, quirks });
  models.set(key, model);
  return model;
}
