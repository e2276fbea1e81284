import type { LanguageModelV4CallOptions, LanguageModelV4StreamResult, LanguageModelV4Usage } from "@ai-sdk/provider";
import type { Usage } from "@/server/core/vocabulary";

export type Request = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "toolChoice" | "abortSignal">;

/** A model that a task can use. */
export type Model = {
  stream(request: Request): PromiseLike<LanguageModelV4StreamResult>;
  costOf(usage: LanguageModelV4Usage): number | null;
  /** What a person can do about a refusal with this HTTP status, or about no reply at all. */
  advice(status: number | undefined): string;
};

export const usageOf = (model: Model, usage: LanguageModelV4Usage): Usage => ({
  inputTokens: usage.inputTokens.total ?? 0,
  outputTokens: usage.outputTokens.total ?? 0,
  costUsd: model.costOf(usage),
});
