import { refuse, type Refusal } from "@/server/core/refusal";

export const stillLive = (what: string): Refusal =>
  refuse("task_live", `The task is still live. Let it finish, or cancel it, before you ${what}.`);

export const NOT_ISOLATED = refuse(
  "unsupported",
  "The task has no checkout of its own, so its changes are already in its folder.",
);

export const NOTHING_TO_MERGE = refuse("unsupported", "The task has no unmerged work.");

/** `whose` names the checkout whose files were to be changed. */
export const offBranch = (whose: string): Refusal =>
  refuse("conflict", `Nothing was changed: ${whose} is not on its branch. Have its task check that branch out first.`);

export const notAsShown = (what: "merged" | "discarded"): Refusal =>
  refuse(
    "stale",
    `Nothing was ${what}: the task's changes are no longer the ones that were shown. Look at them again.`,
  );
