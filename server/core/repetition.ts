import MurmurHash3 from "imurmurhash";
import type { RecentSteps } from "./state";
import { automation, type Abilities } from "./vocabulary";

// How a task is found to repeat itself: the same calls with the same results, in a cycle of a few steps.

export const LONGEST_CYCLE = 5;

/** The round of a cycle that brings a reminder, and the one that brings a question. */
export const ROUNDS = { reminder: 4, question: 8 };

/** A step whose calls take this long is waiting for something, and spends little. */
export const SLOW_STEP_SECONDS = 10;

/** A step that calls only these is waiting, however often it does. */
const WAITING_TOOLS = ["wait_tasks", "check_task", "list_active_tasks", "process_output"];

/** An external agent has these tools over MCP, and so with their server's name in front. */
export const isWaitingTool = (tool: string): boolean =>
  WAITING_TOOLS.some((name) => tool.endsWith(name) && !/[a-z\d]$/i.test(tool.slice(0, -name.length)));

export const REPETITION_AUTHOR = automation("repetition");

const REMINDER = "repetition:";

/** The colon keeps it apart from every id that a caller can choose. */
export const reminderId = (seq: number): string => `${REMINDER}${seq}`;

export const isReminder = ({ id }: { id: string }): boolean => id.startsWith(REMINDER);

/** An agent that reads messages only after its turn would get a reminder once its loop is over. */
export const takesReminders = ({ steer }: Abilities): boolean => steer === "step" || steer === "approval";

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
