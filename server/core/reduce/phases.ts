import type { Phase, TaskState } from "@/server/core/state";
import { secondsBetween, type Instant } from "@/server/core/time";

export function enter(task: TaskState, phase: Phase, at: Instant): void {
  task.phase = phase;
  task.phaseSince = at;
  task.interrupted = false;
  task.compacting = false;
  delete task.lostRequest;
}

/** Ends a back-off, and counts the time that it took. */
export function endBackoff(task: TaskState, at: Instant): void {
  const { retry, phaseSince } = task;
  if (retry) retry.waitedSeconds += secondsBetween(phaseSince, at < retry.at ? at : retry.at);
  enter(task, "repeat", at);
}
