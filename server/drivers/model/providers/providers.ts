import type { LanguageModelV4StreamResult } from "@ai-sdk/provider";
import { LRUCache } from "lru-cache";
import type { Config } from "@/server/config/load";
import type { Provider } from "@/server/config/providers";
import { dispatcherFor } from "@/server/config/proxy";
import { adviceFor } from "@/server/drivers/model/errors/advice";
import { Congestion } from "@/server/drivers/model/errors/congestion";
import { faultOf } from "@/server/drivers/model/errors/request-failure";
import { batchingFetch, paces, type Pace } from "./batching-fetch";
import { DIALECTS, shaped, type PackageModel } from "./dialects";
import type { Model, Request } from "./model";
import { costOf } from "./prices";
import { quirkShownBy, quirksOf, type Quirk } from "./quirks";

/** What this server has learnt of a model from its replies. It holds until the provider's address or key changes. */
type Learnt = { quirks: ReadonlySet<Quirk>; congestion: Congestion };

const learnt = new LRUCache<string, Learnt>({ max: 500 });

/** A package's model compiles its parsers on first use, so it is kept for as long as the configuration is. */
const connected = new WeakMap<Provider, LRUCache<string, PackageModel>>();

export function providerModel(config: Config, provider: Provider, id: string, pace: Pace): Model {
  const key = JSON.stringify([provider.type, provider.baseUrl, provider.key, id]);
  const known = learnt.get(key) ?? { quirks: new Set(quirksOf(id)), congestion: new Congestion() };
  learnt.set(key, known);

  /** A refusal that shows a quirk is answered at once with a request that respects it. The quirk is kept if that is taken. */
  async function send(request: Request, tried: Quirk[] = []): Promise<LanguageModelV4StreamResult> {
    const quirks = tried.length > 0 ? new Set([...known.quirks, ...tried]) : known.quirks;
    try {
      const model = await connect(config, provider, id, quirks);
      const result = await model.doStream(shaped(request, { provider, id, quirks }));
      if (tried.length > 0) known.quirks = quirks;
      return result;
    } catch (error) {
      const untried = DIALECTS[provider.type].quirks.filter((quirk) => !quirks.has(quirk));
      const shown = quirkShownBy(faultOf(error), untried);
      if (!shown) throw error;
      return send(request, [...tried, shown]);
    }
  }

  return {
    stream(request) {
      if (request.abortSignal) paces.set(request.abortSignal, pace);
      return known.congestion.observe(() => send(request));
    },
    costOf: (usage) => costOf(config, provider, id, usage),
    advice: (fault) =>
      adviceFor(config, provider, fault, `Check that ${provider.baseUrl} serves a model named "${id}".`),
    congestion: known.congestion,
    mayTruncate: provider.type === "openai-compatible",
  };
}

async function connect(
  config: Config,
  provider: Provider,
  id: string,
  quirks: ReadonlySet<Quirk>,
): Promise<PackageModel> {
  const models = connected.get(provider) ?? new LRUCache({ max: 50 });
  connected.set(provider, models);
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
