import { z } from "zod";
import type { Config } from "@/server/config/load";
import { shownAddress, type Provider } from "@/server/config/providers";
import { fetchThrough } from "@/server/config/proxy";
import { adviceFor } from "@/server/drivers/model/errors/advice";
import { classifyFailure } from "@/server/drivers/model/errors/request-failure";

const ModelList = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map((model) => model.id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ""))),
]);

const ErrorBody = z.object({ error: z.object({ message: z.string() }) });

function keyHeaders({ type, key }: Provider): Record<string, string> {
  if (type === "anthropic") return { "x-api-key": key ?? "", "anthropic-version": "2023-06-01" };
  if (type === "google") return { "x-goog-api-key": key ?? "" };
  return key ? { authorization: `Bearer ${key}` } : {};
}

/** Asks a provider which models it serves, by the route that a task's requests take. The error says what to do. */
export async function listModels(config: Config, provider: Provider): Promise<string[]> {
  const advice = (error: unknown) =>
    adviceFor(config, provider, classifyFailure(error), `Check its base_url, ${shownAddress(provider)}.`);
  const get = (path: string) =>
    fetchThrough(config.proxy)(provider.baseUrl + path, {
      headers: keyHeaders(provider),
      // A redirect is not followed, since it could lead the key to another address.
      redirect: "manual",
      signal: AbortSignal.timeout(10_000),
    }).catch((cause: unknown) => {
      throw new Error(`${provider.name} did not answer. ${advice(cause)}`, { cause });
    });
  // OpenRouter lists its models to anyone, so that alone would pass a wrong key.
  const keyCheck = provider.type === "openrouter" ? await get("/key") : null;
  await keyCheck?.body?.cancel();
  if (keyCheck?.status === 401) throw new Error(`${provider.name} refused the key. ${advice({ statusCode: 401 })}`);

  const response = await get("/models");
  const body: unknown = await response.json().catch(() => null);
  if (response.status >= 300 && response.status < 400)
    throw new Error(
      `${provider.name} redirects to another address, which Tiller does not follow. Give the final one in place of ${shownAddress(provider)}.`,
    );
  const listed = ModelList.safeParse(body);
  if (listed.success) return listed.data;
  // A page that is no list shows a wrong address, as a 404 does.
  const refusal = {
    statusCode: response.ok ? 404 : response.status,
    message: ErrorBody.safeParse(body).data?.error.message,
  };
  throw new Error(`${provider.name} gave no list of models (HTTP ${response.status}). ${advice(refusal)}`);
}
