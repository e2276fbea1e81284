import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Logger } from "pino";
import { LIMITS } from "@/server/core/limits";
import { hasUnmergedWork } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Ledger } from "./ledger";

const SWEEP_MS = 3600 * 1000;

/**
 * Deletes the runs that ended longer ago than the operator keeps them, and the uploads that were never sent, at the start
 * and then hourly. A run with unmerged work stays, so it waits for `workIsKnown` first. Returns the way to stop.
 */
export function startRetention(
  ledger: Ledger,
  days: () => number | null,
  workIsKnown: Promise<void>,
  log: Logger,
): () => Promise<void> {
  let stopped = false;

  async function sweep(): Promise<void> {
    await ledger.store.attachments.deleteUnsent(secondsAfter(new Date().toISOString(), -LIMITS.unsentDays * 24 * 3600));
    const kept = days();
    if (kept === null) return;
    const cutoff = secondsAfter(new Date().toISOString(), -kept * 24 * 3600);
    for (const rootId of await ledger.store.runIds.endedBy(cutoff)) {
      if (stopped) return;
      await ledger.onRun(rootId, async () => {
        // Any task of the run may have been continued since its root ended.
        const tasks = await ledger.store.tasksOfRuns([rootId]);
        const isOld = tasks.every((task) => task.outcome && !task.archived && task.updatedAt < cutoff);
        if (isOld && !tasks.some((task) => hasUnmergedWork(task.worktree?.merge))) await ledger.deleteRun(rootId);
      });
      await yieldToEventLoop();
    }
  }

  let sweeping = workIsKnown;
  const again = () =>
    void (sweeping = sweeping
      .then(sweep)
      .catch((error: unknown) => log.error({ err: error }, "Old runs and uploads could not be deleted")));
  const timer = setInterval(again, SWEEP_MS);
  again();
  return () => {
    stopped = true;
    clearInterval(timer);
    return sweeping;
  };
}
