import type { RequestFailure } from "@/server/drivers/model/errors/request-failure";

/** Something that one server needs done differently. Each has the words with which such a server refuses a request. */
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

/** What a model's name gives away, which spares the refused request that would show it. */
export function quirksOf(id: string): Quirk[] {
  if (/(mi|mini|code|dev|magi|pi|vo)[sx]tral/i.test(id)) return ["alternatingTurns", "shortCallIds"];
  if (/deepseek/i.test(id)) return ["reasoningWithEveryCall"];
  return /gemma/i.test(id) ? ["noThinkingConfig"] : [];
}

/** A chat template's refusal reaches us from llama.cpp as a 500. */
const STATUSES = new Set([400, 422, 500]);

/** The quirk that a refusal shows, of those that could still be tried. */
export function quirkShownBy({ status = 0, message }: RequestFailure, untried: Quirk[]): Quirk | undefined {
  return STATUSES.has(status) ? untried.find((quirk) => REFUSALS[quirk].test(message)) : undefined;
}
