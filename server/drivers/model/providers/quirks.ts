import type { RequestFailure } from "@/server/drivers/model/errors/request-failure";

/**
 * A quirk is something that a particular server needs done differently. Each is listed with the error text by which
 * such a server refuses an ordinary request.
 */
const REFUSALS = {
  /** OpenAI, for an organisation that it has not verified. */
  noReasoningSummary: /reasoning\.summary|verified to generate reasoning summaries/i,
  /** Google's models that do not think, or take no setting for it. */
  noThinkingConfig: /thinking.{0,20} (not|un) ?(supported|enabled)/i,
  /** DeepSeek and Kimi. */
  reasoningWithEveryCall: /reasoning_content.{0,60}(passed back|is missing|required)|missing.{0,5}reasoning_content/i,
  /** Groq, Mistral, Cerebras and others that check every field. */
  noReasoningInHistory: /reasoning_(content|details)|'reasoning'|reasoning is not supported/i,
  /** Mistral's models, and others whose chat template is as strict. */
  alternatingTurns: /unexpected role .user. after role|roles must alternate/i,
  /** Mistral's models. */
  shortCallIds: /tool call ids? .*(length of 9|length 9)/i,
  noStreamOptions: /stream_options/,
  noCacheControl: /cache_control/,
  /** A server in Anthropic's format whose model writes less than is asked of it by default. */
  shortReplies: /max_(completion_)?tokens/,
};

export type Quirk = keyof typeof REFUSALS;

/** The quirks that are known from a model's name, which saves the refused request that would reveal them. */
export function quirksOf(id: string): Quirk[] {
  if (/(mi|mini|code|dev|magi|pi|vo)[sx]tral/i.test(id)) return ["alternatingTurns", "shortCallIds"];
  if (/deepseek/i.test(id)) return ["reasoningWithEveryCall"];
  return /gemma/i.test(id) ? ["noThinkingConfig"] : [];
}

/** The statuses of refusals that may reveal a quirk. llama.cpp answers 500 when its chat template rejects a history. */
const STATUSES = new Set([400, 422, 500]);

/** The quirk that a refusal shows, of those that could still be tried. */
export function quirkShownBy({ status = 0, message }: RequestFailure, untried: Quirk[]): Quirk | undefined {
  return STATUSES.has(status) ? untried.find((quirk) => REFUSALS[quirk].test(message)) : undefined;
}
