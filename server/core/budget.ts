import { LIMITS } from "./limits";
import type { Asked } from "./questions";
import { roundedUsd } from "./spend";
import type { TaskState } from "./state";
import { count, dollars, marked } from "./text";
import { secondsBetween, type Instant } from "./time";
import { automation, type LimitName, type Limits } from "./vocabulary";

export const BUDGET_AUTHOR = automation("budget");

export const WARNING_SHARE = 0.8;

export const SUBTREE_LIMITS = ["maxTokens", "maxCostUsd", "maxSeconds"] as const;

export type Gauge = NonNullable<Asked["limit"]>;

export const isReached = ({ spent, value }: Gauge): boolean => spent >= value;

export const hasBudget = (limits: Limits): boolean => SUBTREE_LIMITS.some((name) => limits[name] !== undefined);

export const stepGauge = (task: TaskState): Gauge => ({
  name: "maxSteps",
  value: task.limits.maxSteps ?? LIMITS.steps,
  spent: task.step,
});

/** How much of each limit on a task's subtree is spent. `below` is the usage of its descendants. */
export function budgetGauges(task: TaskState, below: { tokens: number; costUsd: number }, now: Instant): Gauge[] {
  const { usage, clock, limits } = task;
  const spent = {
    maxTokens: usage.inputTokens + usage.outputTokens + below.tokens,
    maxCostUsd: roundedUsd((usage.costUsd ?? 0) + below.costUsd),
    maxSeconds: clock.seconds + (clock.runningSince ? secondsBetween(clock.runningSince, now) : 0),
  };
  return SUBTREE_LIMITS.flatMap((name) =>
    limits[name] === undefined ? [] : [{ name, value: limits[name], spent: spent[name] }],
  );
}

export function amount(name: LimitName, value: number): string {
  if (name === "maxCostUsd") return dollars(value);
  const unit = { maxSteps: "step", maxTokens: "token", maxSeconds: "second" }[name];
  return count(Math.round(value * 10) / 10, unit);
}

export const describeGauge = ({ name, value, spent, estimated }: Gauge): string =>
  `${marked(amount(name, spent), estimated)} of a limit of ${amount(name, value)}`;
