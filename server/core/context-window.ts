/** On the low side, as for code, so that estimates err towards room. */
export const CHARACTERS_A_TOKEN = 3;

/** About what providers count for a screenshot. */
export const TOKENS_AN_IMAGE = 1600;

const NEWS_CHARACTERS = 64_000;

/** The characters that news of other tasks may take in one request: a parent's conversation, or subagents' outcomes. */
export const roomForNews = (contextWindow: number | null): number =>
  contextWindow ? Math.floor((contextWindow * CHARACTERS_A_TOKEN) / 4) : NEWS_CHARACTERS;
