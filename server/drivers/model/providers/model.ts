import type { LanguageModelV4CallOptions, LanguageModelV4StreamResult, LanguageModelV4Usage } from "@ai-sdk/provider";
import type { Usage } from "@/server/core/vocabulary";
import type { Congestion } from "@/server/drivers/model/errors/congestion";
import type { RequestFailure } from "@/server/drivers/model/errors/request-failure";

export type ModelRequest = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "toolChoice" | "abortSignal"> & {
  /** How much of the input an estimate takes to be cached, from 0 to 1. */
  cachedShare?: number;
};

/** A model that a task can use. */
export type Model = {
  stream(request: ModelRequest): PromiseLike<LanguageModelV4StreamResult>;
  costOf(usage: LanguageModelV4Usage): number | null;
  /** What a person can do about a request that failed. */
  advice(failure: RequestFailure): string;
  /** Shared by every task that uses the model. Absent for a model that is never busy, such as the demo's. */
  congestion?: Congestion;
  /** Its server may drop part of a long prompt without saying so. */
  mayTruncate?: boolean;
};

export const usageOf = (
  model: Pick<Model, "costOf">,
  usage: LanguageModelV4Usage,
  { estimated = false } = {},
): Usage => ({
  inputTokens: usage.inputTokens.total ?? 0,
  outputTokens: usage.outputTokens.total ?? 0,
  costUsd: model.costOf(usage),
  ...(usage.inputTokens.cacheRead ? { cachedTokens: usage.inputTokens.cacheRead } : {}),
  ...(estimated && { estimated }),
});
