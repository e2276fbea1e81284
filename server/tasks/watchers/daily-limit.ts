import { isReached } from "@/server/core/budget";
import { DAILY_LIMIT } from "@/server/core/daily-limit";
import { isAdopted, isOver, type TaskState } from "@/server/core/state";
import type { Watcher } from "./watcher";

/**
 * A person's wrap-up gets one last step. An external agent keeps its tools and may ignore it, so its exemption ends
 * once it has read its messages. Anyone who can steer it could otherwise spend past an owner's limit without end.
 */
const isOwedLastStep = ({ wrapUp, external, mail }: TaskState): boolean =>
  wrapUp?.by.kind === "person" && (!external || mail.length > 0);

/** A task that waits for a held subagent would use up its time limit meanwhile. A hold of its own stops its clock. */
const needsClockStopped = (ancestor: TaskState): boolean =>
  ancestor.limits.maxSeconds !== undefined &&
  !(isOver(ancestor) || ancestor.heldBy || ancestor.external || isOwedLastStep(ancestor));

/** Holds a task once all runs together have spent the day's limit. `DailyLimit` asks about that, and releases it. */
export const watchDailyLimit: Watcher = async ({ task, ancestors, spentToday }) => {
  const gauge = isAdopted(task) || isOwedLastStep(task) ? null : await spentToday();
  if (!gauge || !isReached(gauge)) return [];
  const held = [...ancestors.filter(needsClockStopped), task];
  return held.map(({ id }) => ({ taskId: id, command: { type: "hold", holderId: DAILY_LIMIT } }));
};
