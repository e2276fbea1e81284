import type { Gauge } from "@/server/core/budget";
import type { CommandOf } from "@/server/core/commands";
import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import type { Instant } from "@/server/core/time";
import type { Author } from "@/server/core/vocabulary";

/** What a watcher may read of a task that is about to take a step. */
export type Facts = {
  task: TaskState;
  /** From the root down to the parent. */
  ancestors: TaskState[];
  now: Instant;
  usageBelow: (task: TaskState) => Promise<{ tokens: number; costUsd: number }>;
  /** What all runs have spent today, against the daily limit. Null if there is no such limit. */
  spentToday: () => Promise<Gauge | null>;
  /** The task's events from the start of one of its steps on. */
  eventsFrom: (step: number) => Promise<TaskEvent[]>;
};

/** A message. A task that already has its id does not get it again. */
export type Reminder = { id: string; text: string; author: Author };

export type Intervention =
  | { taskId: string; reminder: Reminder; withDescendants?: boolean }
  | { taskId: string; command: CommandOf<"warnOfLimit" | "reachLimit" | "reportStuck" | "hold" | "fail"> };

/** Looks at a task before each new step, and says what to do about it. It changes nothing itself. */
export type Watcher = (facts: Facts) => Promise<Intervention[]>;
