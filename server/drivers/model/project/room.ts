import { CHARACTERS_A_TOKEN } from "@/server/core/context-window";

/** How much a project's own words may take: at most `bytes`, and at most `share` of a known context window. */
const ROOM = {
  rootInstructions: { bytes: 64 * 1024, share: 1 / 5 },
  folderInstructions: { bytes: 32 * 1024, share: 1 / 10 },
  skills: { bytes: 8 * 1024, share: 1 / 16 },
};

export function roomFor(part: keyof typeof ROOM, contextWindow: number | null): number {
  const { bytes, share } = ROOM[part];
  return Math.min(bytes, Math.floor((contextWindow ?? Infinity) * CHARACTERS_A_TOKEN * share));
}
