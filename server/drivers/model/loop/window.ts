import { CHARACTERS_A_TOKEN } from "@/server/core/context-window";
import { LIMITS } from "@/server/core/limits";
import { byteLength, count } from "@/server/core/text";
import type { LoopContext } from "./context";

// How a task's history is kept within its model's context window.

/** A request that would fill this share of the window is preceded by a summary. */
const FULL_SHARE = 0.8;
/** If this share of the window is still in use after a summary, the task has too little space to carry on. */
const FULL_AFTER_SUMMARY_SHARE = 0.7;

const MIN_RESULT_BYTES = 512;

/** The tokens that no summary can free: the system prompt, the tools and the task's prompt. */
const fixedTokens = ({ history }: LoopContext): number => Math.ceil(history.fixedCharacters / CHARACTERS_A_TOKEN);

/**
 * The most bytes that one step's results may have together: half of the usable window, after the fixed tokens. The
 * other half is for earlier steps.
 */
function stepBytesOf(loop: LoopContext): number {
  const { contextWindow } = loop.task.state;
  const free = contextWindow === null ? Infinity : contextWindow * FULL_SHARE - fixedTokens(loop);
  return Math.min(Math.floor((free * CHARACTERS_A_TOKEN) / 2), loop.history.shortenedTo);
}

/** The most bytes that one result of the latest reply may have. */
export function resultBytesOf(loop: LoopContext): number {
  const share = Math.floor(stepBytesOf(loop) / Math.max(1, loop.history.latestCalls.length));
  return Math.min(Math.max(share, MIN_RESULT_BYTES), LIMITS.resultBytesForModel);
}

export function isNearlyFull({ task, history }: LoopContext): boolean {
  const { contextWindow, contextTokens } = task.state;
  return (
    contextWindow !== null &&
    contextTokens + history.uncountedCharacters / CHARACTERS_A_TOKEN >= contextWindow * FULL_SHARE
  );
}

/** Whether the latest summary left so little room that another is no use. */
export function isFullAfterSummary({ task, history }: LoopContext): boolean {
  const { contextWindow } = task.state;
  return contextWindow !== null && history.tokensAfterSummary >= contextWindow * FULL_AFTER_SUMMARY_SHARE;
}

/**
 * The total size to cut the unread results to, or null if they are within it already. After the provider has refused
 * the request as too long, that is half their size. Otherwise it is the allowance for one step, which they can exceed
 * after a change to a smaller model.
 */
export function shortenedResultBytes(loop: LoopContext, { refused }: { refused: boolean }): number | null {
  const results = loop.history.unreadResults;
  const bytes = results.reduce((sum, result) => sum + byteLength(result), 0);
  const most = Math.max(refused ? Math.floor(bytes / 2) : stepBytesOf(loop), results.length * MIN_RESULT_BYTES);
  return bytes > most ? most : null;
}

/** Why the task cannot go on in this window, and what to change. */
export function contextFullError(loop: LoopContext): string {
  const { model, contextWindow } = loop.task.state;
  const window = contextWindow === null ? "The context" : `The ${contextWindow.toLocaleString("en-US")}-token context`;
  return [
    `${window} of ${model} is full, and summarising the work so far frees too little of it.`,
    `The instructions, the tools and the prompt alone take about ${count(fixedTokens(loop), "token")}, and messages are kept whole too.`,
    "Use a model with a larger context, or raise this one's (and its context_window in tiller.yaml), and retry.",
    "Or start an agent with fewer tools or a shorter prompt.",
  ].join(" ");
}
