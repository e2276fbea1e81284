import MurmurHash3 from "imurmurhash";
import type { RecentSteps } from "./state";

// How a task is found to repeat itself: the same calls with the same results, in a cycle of a few steps.

export const LONGEST_CYCLE = 5;

/** The round of a cycle that brings a reminder, and the one that brings a question. */
export const ROUNDS = { reminder: 4, question: 8 };

/** A step whose calls take this long is waiting for something, and spends little. */
export const SLOW_STEP_SECONDS = 10;

/** A step that calls only these is waiting, however often it does. */
export const WAITING_TOOLS = new Set(["wait_tasks", "check_task", "list_active_tasks", "process_output"]);

export const fingerprintOf = (...parts: (string | number)[]): number => new MurmurHash3(parts.join("\0")).result();

/** A cycle's number of steps, and how many steps in a row have kept to it. */
export type Cycle = { length: number; steps: number; rounds: number };

/** The cycle that the latest steps have gone round most often. Of equal ones, it is the shortest. */
export function cycleOf(recent: RecentSteps | null): Cycle {
  const cycles = (recent?.matches ?? []).map((matches, index) => {
    const length = index + 1;
    return { length, steps: matches + length, rounds: Math.floor(matches / length) + 1 };
  });
  return cycles.toSorted((a, b) => b.rounds - a.rounds)[0] ?? { length: 1, steps: 0, rounds: 0 };
}
