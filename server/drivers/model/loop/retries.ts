import type { DriverCommand } from "@/server/core/commands";
import type { TaskState } from "@/server/core/state";
import { count } from "@/server/core/text";
import type { Agent } from "@/server/core/vocabulary";
import { classifyFailure, type RequestFailure } from "@/server/drivers/model/errors/request-failure";
import type { Model } from "@/server/drivers/model/providers/model";
import type { LoopContext } from "./context";

/** How long one step waits for a provider that is busy. The first refusal after that fails the task. */
const LONGEST_BUSY_SECONDS = 15 * 60;

/** Attempts at a busy provider are not counted, so an agent's delay of zero must not make them a tight loop. */
const SHORTEST_BUSY_DELAY = 0.1;

const secondsWaited = ({ retry }: TaskState): number => retry?.waitedSeconds ?? 0;

/**
 * While another task has found the model busy, returns the command that has this task wait too. Null means that the
 * request can be made.
 */
export function waitIfBusy({ task, history }: LoopContext, { congestion }: Model): DriverCommand | null {
  const nowMs = Date.now();
  if (!congestion?.isBusy(nowMs) || !history.assignment.agent.retry.waitsWhenBusy) return null;
  // A task that runs before its retry is due was woken by a `now` message, which asks for an attempt at once.
  const wokenEarly = task.state.retry !== null && Date.parse(task.state.retry.at) > nowMs;
  if (wokenEarly || secondsWaited(task.state) >= LONGEST_BUSY_SECONDS) return null;
  const error = `${task.state.model} is busy, so this task waits its turn. ${congestion.reason}`;
  return { type: "retryRequest", error, delaySeconds: congestion.reserveRetryDelay(nowMs), busy: true };
}

/** Returns the command for a failed request: a wait before the next attempt, or the task's failure. */
export function retryOrFail({ task, history, mask }: LoopContext, model: Model, thrown: unknown): DriverCommand {
  const failure = classifyFailure(thrown);
  const { retry } = history.assignment.agent;
  const nowMs = Date.now();
  const what = mask(`${failure.status ? `answered ${failure.status}` : "gave no reply"}: ${failure.message}.`);
  const error = `${task.state.model} ${what}`;
  const fail = (effort: string): DriverCommand => ({
    type: "fail",
    error: [error, effort, mask(model.advice(failure))].filter(Boolean).join(" "),
  });

  if (failure.busy && model.congestion) {
    const waited = secondsWaited(task.state);
    model.congestion.reportBusy(`It ${what}`, busyDelay(retry, waited, failure), nowMs);
    if (retry.waitsWhenBusy) {
      if (waited >= LONGEST_BUSY_SECONDS) return fail(`Waited ${count(Math.round(waited / 60), "minute")}.`);
      return { type: "retryRequest", error, delaySeconds: model.congestion.reserveRetryDelay(nowMs), busy: true };
    }
  }
  const failures = task.state.retry?.failures ?? 0;
  if (failure.retryable && failures < retry.max)
    return { type: "retryRequest", error, delaySeconds: retryDelay(retry, failures, failure) };
  return fail(failures > 0 ? `Tried ${count(failures + 1, "time")}.` : "");
}

/** Seconds before the next attempt, after this many failures before the present one. */
function retryDelay(retry: Agent["retry"], earlierFailures: number, failure: RequestFailure): number {
  return Math.max(
    capAndJitter(retry, retry.initialSeconds * retry.multiplier ** earlierFailures),
    failure.retryAfterSeconds ?? 0,
  );
}

/**
 * Seconds before the next attempt at a busy provider. Each wait is about as long as all earlier ones together, so the
 * delay doubles without a count of attempts.
 */
function busyDelay(retry: Agent["retry"], waitedSeconds: number, failure: RequestFailure): number {
  const backoff = capAndJitter(retry, Math.max(retry.initialSeconds, waitedSeconds));
  return Math.max(backoff, failure.retryAfterSeconds ?? 0, SHORTEST_BUSY_DELAY);
}

function capAndJitter({ maxSeconds, jitter }: Agent["retry"], seconds: number): number {
  return Math.min(seconds, maxSeconds) * (jitter ? 0.5 + Math.random() / 2 : 1);
}
