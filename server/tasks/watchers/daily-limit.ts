import { isReached } from "@/server/core/budget";
import { DAILY_LIMIT } from "@/server/core/daily-limit";
import { isExemptFromLimits } from "./budget";
import type { Watcher } from "./watcher";

/** Holds a task once all runs together have spent the day's limit. `DailyLimit` asks about that, and releases it. */
export const watchDailyLimit: Watcher = async ({ task, spentToday }) => {
  const gauge = isExemptFromLimits(task) ? null : await spentToday();
  return gauge && isReached(gauge) ? [{ taskId: task.id, command: { type: "hold", holderId: DAILY_LIMIT } }] : [];
};
