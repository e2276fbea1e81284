import type { Work } from "@/server/core/commands";
import { count } from "@/server/core/text";
import { faultOf, retryDelay } from "./faults";
import type { Job } from "./job";
import type { Model } from "./model";

/** What to record of a request that failed: a wait before its next attempt, or the task's failure. */
export function failed({ task, history, mask }: Job, model: Model, thrown: unknown): Work {
  const fault = faultOf(thrown);
  const { retry } = history.assignment.agent;
  const failures = task.state.retry?.failures ?? 0;
  const error = mask(
    `${task.state.model} ${fault.status ? `answered ${fault.status}` : "gave no reply"}: ${fault.message}.`,
  );
  if (fault.retryable && failures < retry.max)
    return { type: "retryRequest", error, delaySeconds: retryDelay(retry, failures, fault) };
  const tries = failures > 0 ? `Tried ${count(failures + 1, "time")}.` : "";
  return {
    type: "fail",
    error: [error, tries, mask(model.advice(fault.status))].filter(Boolean).join(" "),
  };
}
