import type { Asked } from "./questions";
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
