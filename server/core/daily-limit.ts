import type { Gauge } from "./budget";
import type { Asked } from "./questions";
import { roundedUsd } from "./spend";
import type { TaskState } from "./state";

/** What `heldBy` has, in place of a task's id, while the daily limit holds a task. No id has a space. */
export const DAILY_LIMIT = "daily limit";

export const isHeldForToday = (task: TaskState): boolean => task.heldBy === DAILY_LIMIT;

export const dailyQuestionOf = (task: TaskState): Asked | undefined => task.questions.find(({ daily }) => daily);

/** It has no figures. Members read it, and could work out from the limit what private runs have spent. */
export const DAILY_QUESTION: Omit<Asked, "id"> = {
  kind: "limit",
  to: "people",
  call: null,
  daily: true,
  text: "All runs together have reached the daily spend limit. Every task waits before its next step, until an owner raises the limit or the day ends.",
};

/** A day's spend against its limit: the configured one, or what an owner has raised it to for that day. */
export const dailyGauge = (settingUsd: number, day: { costUsd: number; raisedToUsd: number | null }): Gauge => ({
  name: "maxCostUsd",
  value: Math.max(settingUsd, day.raisedToUsd ?? 0),
  spent: roundedUsd(day.costUsd),
});
