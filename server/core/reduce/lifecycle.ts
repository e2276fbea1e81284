import type { EventOf } from "@/server/core/events";
import { isAwaited, type TaskState } from "@/server/core/state";
import { secondsBetween, type Instant } from "@/server/core/time";
import { hasSpentNothing } from "@/server/core/usage";
import type { Outcome } from "@/server/core/vocabulary";
import { enter } from "./phases";

export function end(task: TaskState, outcome: Outcome, at: Instant): void {
  task.outcome = outcome;
  task.claimed = false;
  task.rewinding = null;
  enter(task, "idle", at);
}

export function loseWorker(task: TaskState, { type, at }: EventOf<"task.recovered" | "task.released">): void {
  const hasCrashed = type === "task.recovered";
  // A request that has failed its task is over, though the phase stays while the checkout is saved.
  const cutsOffRequest = hasCrashed && task.phase === "request" && !task.external && task.ending?.outcome !== "failed";
  if (hasCrashed) task.crashes += 1;
  task.claimed = false;
  if (task.phase === "request") enter(task, "repeat", at);
  else if (task.phase === "calls" && task.calls.length === 0) enter(task, "boundary", at);
  if (cutsOffRequest) task.lostRequest = true;
  // The counting may be what crashes, so a task that is ending gets one try at it.
  else if (!hasCrashed || task.ending) delete task.lostRequest;
}

export function startAgain(
  task: TaskState,
  { by, limits, retry, at }: Omit<EventOf<"task.continued">, "type" | "seq">,
): void {
  task.outcome = null;
  task.ending = null;
  task.heldBy = null;
  task.pausedBy = null;
  task.retry = null;
  task.revived = true;
  task.archived = false;
  task.failureDismissed = false;
  task.crashes = 0;
  task.unsentNotes = [];
  task.rejections = 0;
  task.lastReply = null;
  task.emptyReplies = 0;
  if (!retry) {
    task.wrapUp = null;
    task.earlierResults = [];
  }
  if (by.kind === "person") task.continuedByPersonAt = at;
  Object.assign(task.limits, limits);
  enter(task, "boundary", at);
}

export function changeModel(
  task: TaskState,
  { model, priced, contextWindow, maxImages }: EventOf<"model.changed">,
): void {
  if (model !== task.model) {
    task.runModel = model;
    task.retry = null;
  }
  Object.assign(task, { model, priced, contextWindow });
  if (maxImages === undefined) delete task.maxImages;
  else task.maxImages = maxImages;
  delete task.refusesImages;
  if (hasSpentNothing(task.usage)) task.usage.costUsd = priced ? 0 : null;
  task.revived ||= task.outcome !== null;
}

/** Starts or stops the clock that `maxSeconds` limits. */
export function keepClock(task: TaskState, at: Instant): void {
  const { clock } = task;
  // Its children work on while it waits for an answer, but not while it is at a limit.
  const waits = task.questions.filter(isAwaited).some(({ kind }) => kind === "limit" || task.liveChildren.length === 0);
  const runs = task.epoch > 0 && !task.outcome && !task.pausedBy && !task.heldBy && !waits;
  if (runs) clock.runningSince ??= at;
  else if (clock.runningSince)
    task.clock = { seconds: clock.seconds + secondsBetween(clock.runningSince, at), runningSince: null };
}
