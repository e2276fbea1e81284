import { unpriced } from "@/server/core/assign";
import {
  BUDGET_AUTHOR,
  budgetGauges,
  describeGauge,
  hasBudget,
  isReached,
  stepGauge,
  WARNING_SHARE,
  type Gauge,
} from "@/server/core/budget";
import { isAdopted, type TaskState } from "@/server/core/state";
import type { LimitName } from "@/server/core/vocabulary";
import { derivedId } from "@/server/tasks/ids";
import type { Intervention, Watcher } from "./watcher";

/** A message about a limit has the same id in every task that gets it. The id changes with the limit's value. */
export const budgetMessageId = (kind: "warning" | "correction", limited: TaskState, name: LimitName): string =>
  derivedId(kind, limited.id, name, limited.limits[name] ?? 0);

/** Warns of the limits, the task's own or an ancestor's, that are nearly spent, and stops it at the first that is. */
export const watchBudget: Watcher = async ({ task, ancestors, now, usageBelow }) => {
  // A person's wrap-up is their consent to one more step, and Tiller cannot hold an agent that it does not run.
  if (task.wrapUp?.by.kind === "person" || isAdopted(task)) return [];

  const warnings: Intervention[] = [];
  for (const limited of [...ancestors, task]) {
    const budgeted = hasBudget(limited.limits) && !limited.outcome;
    if (budgeted && limited.limits.maxCostUsd !== undefined && task.usage.costUsd === null)
      return [...warnings, { taskId: task.id, command: { type: "fail", error: unpriced(task.model) } }];

    const gauges = budgeted ? budgetGauges(limited, await usageBelow(limited), now) : [];
    const steps = limited === task ? [stepGauge(task)] : [];
    const reached = [...gauges, ...steps].find(isReached);
    if (reached) return [...warnings, ...stop(task, limited, reached)];

    const nearlySpent = gauges.filter(({ spent, value }) => spent >= value * WARNING_SHARE);
    for (const gauge of nearlySpent) if (!limited.warned.includes(gauge.name)) warnings.push(...warn(limited, gauge));
  }
  return warnings;
};

/** The question opens on the task that has the limit. A task under that one is held until the answer. */
function stop(task: TaskState, limited: TaskState, limit: Gauge): Intervention[] {
  const ask: Intervention = { taskId: limited.id, command: { type: "reachLimit", limit } };
  return limited === task ? [ask] : [ask, { taskId: task.id, command: { type: "hold", holderId: limited.id } }];
}

function warn(limited: TaskState, gauge: Gauge): Intervention[] {
  const id = budgetMessageId("warning", limited, gauge.name);
  const text = `This job has used ${describeGauge(gauge)}. Start nothing new: finish what matters most, and write up your result.`;
  return [
    { taskId: limited.id, command: { type: "warnOfLimit", limit: gauge.name } },
    { taskId: limited.id, reminder: { id, text, author: BUDGET_AUTHOR }, withDescendants: true },
  ];
}
