import type { LanguageModelV4CallOptions, LanguageModelV4StreamResult, LanguageModelV4Usage } from "@ai-sdk/provider";

export type Request = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "toolChoice" | "abortSignal">;

/** A model that a task can use. */
export type Model = {
  stream(request: Request): PromiseLike<LanguageModelV4StreamResult>;
  costOf(usage: LanguageModelV4Usage): number | null;
  /** What a person can do about a refusal with this HTTP status, or about no reply at all. */
  advice(status: number | undefined): string;
};
