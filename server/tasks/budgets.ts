import { unpriced } from "@/server/core/assign";
import { budgetGauges, describeGauge, hasBudget, stepGauge, WARNING_SHARE, type Gauge } from "@/server/core/budget";
import { canOpenStep } from "@/server/core/readiness";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Limits } from "@/server/core/vocabulary";
import { newId } from "./ids";
import type { Transaction } from "./transaction";

/** Before a task's next step: warns of limits that are nearly spent, and holds it at the first one that is. */
export async function enforceLimits(tx: Transaction, task: TaskState): Promise<void> {
  // Another attempt is no new step, and a person's wrap-up is their consent to one more.
  if (!canOpenStep(task) || task.phase === "repeat" || task.wrapUp?.by.kind === "person") return;

  for (const holder of [...(await tx.ancestorsOf(task)), task]) {
    const budgeted = hasBudget(holder.limits) && !holder.outcome;
    if (budgeted && holder.limits.maxCostUsd !== undefined && task.usage.costUsd === null) {
      return void (await tx.apply(task.id, { type: "fail", error: unpriced(task.model) }));
    }
    const gauges = budgeted ? budgetGauges(holder, await tx.store.usageBelow(holder), tx.now) : [];
    const steps = holder === task ? [stepGauge(task)] : [];
    const limit = [...gauges, ...steps].find(({ spent, value }) => spent >= value);
    if (limit) {
      await tx.apply(holder.id, { type: "reachLimit", limit });
      if (holder !== task) await tx.apply(task.id, { type: "hold", holderId: holder.id });
      return;
    }
    for (const gauge of gauges) {
      if (gauge.spent >= gauge.value * WARNING_SHARE && !holder.warned.includes(gauge.name))
        await warn(tx, holder, gauge);
    }
  }
}

async function warn(tx: Transaction, holder: TaskState, gauge: Gauge): Promise<void> {
  await tx.apply(holder.id, { type: "warnOfLimit", limit: gauge.name });
  const text = `This job has used ${describeGauge(gauge)}. Start nothing new: finish what matters most, and write up your result.`;
  for (const { id } of [holder, ...(await tx.liveDescendants(holder.id))]) {
    await tx.apply(id, {
      type: "sendMessage",
      id: newId(),
      text,
      when: "next_step",
      author: { kind: "rule", name: "budget" },
    });
  }
}

/** Refuses a new cost limit on a subtree whose cost is not known. */
export async function refuseUnpriced(
  tx: Transaction,
  task: TaskState,
  limits: Limits | undefined,
): Promise<Refusal | undefined> {
  if (limits?.maxCostUsd === undefined) return undefined;
  if (task.usage.costUsd === null) return refuse("invalid_input", unpriced(task.model));
  return (await tx.store.usageBelow(task)).priced ? undefined : refuse("invalid_input", unpriced("a subagent's model"));
}
