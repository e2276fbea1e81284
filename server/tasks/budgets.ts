import { isDeepStrictEqual } from "node:util";
import { unpriced } from "@/server/core/assign";
import {
  budgetGauges,
  describeGauge,
  hasBudget,
  stepGauge,
  SUBTREE_LIMITS,
  WARNING_SHARE,
  type Gauge,
} from "@/server/core/budget";
import { canOpenStep } from "@/server/core/readiness";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import type { Author, LimitName, Limits } from "@/server/core/vocabulary";
import { frame } from "@/server/core/wording";
import { copyIdOf, derivedId } from "./ids";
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

const BUDGET_RULE: Author = { kind: "rule", name: "budget" };

/** What the rule says of a limit has one id in every task, which changes with the limit's value. */
const messageId = (kind: "warning" | "correction", holder: TaskState, name: LimitName): string =>
  derivedId(kind, holder.id, name, holder.limits[name] ?? 0);

async function sendOnce(tx: Transaction, taskId: string, id: string, text: string): Promise<void> {
  // A limit can be set to a value that it had before.
  if (await tx.store.message(taskId, id)) return;
  await tx.apply(taskId, { type: "sendMessage", id, text, when: "next_step", author: BUDGET_RULE });
}

/** A message, or the latest copy that a retry has made of it. */
async function latestCopy(tx: Transaction, taskId: string, id: string): Promise<Message | undefined> {
  const message = (await tx.store.message(taskId, id))?.message;
  const copy = message?.status === "undelivered" ? await latestCopy(tx, taskId, copyIdOf(id)) : undefined;
  return copy ?? message;
}

async function warn(tx: Transaction, holder: TaskState, gauge: Gauge): Promise<void> {
  await tx.apply(holder.id, { type: "warnOfLimit", limit: gauge.name });
  const id = messageId("warning", holder, gauge.name);
  const text = `This job has used ${describeGauge(gauge)}. Start nothing new: finish what matters most, and write up your result.`;
  for (const task of [holder, ...(await tx.liveDescendants(holder.id))]) await sendOnce(tx, task.id, id, text);
}

/** Once a task's limits are raised: withdraws their unread warnings, and corrects those that were read. */
export async function retractWarnings(tx: Transaction, before: TaskState, limits: Limits): Promise<void> {
  const raised = before.warned.filter((name) => (limits[name] ?? 0) > (before.limits[name] ?? Infinity));
  if (raised.length === 0) return;
  const holder = tx.current(before);
  const gauges = budgetGauges(holder, await tx.store.usageBelow(holder), tx.now);
  const subtree = await tx.store.subtree(holder);
  for (const gauge of gauges.filter(({ name }) => raised.includes(name))) {
    const text = `The limit was raised, so the warning to start nothing new no longer holds. This job has used ${describeGauge(gauge)}.`;
    for (const task of subtree) {
      const warning = await latestCopy(tx, task.id, messageId("warning", before, gauge.name));
      if (!warning || warning.status === "withdrawn" || warning.status === "undelivered") continue;
      if (warning.status === "queued")
        await tx.apply(task.id, { type: "withdrawMessage", id: warning.id, by: BUDGET_RULE });
      // One that has ended takes no messages, and reads this if it is continued.
      else if (task.outcome) await tx.apply(task.id, { type: "queueNote", text: frame(text) });
      else await sendOnce(tx, task.id, messageId("correction", holder, gauge.name), text);
    }
  }
}

/** Leaves out what the rule has said of a limit that has changed since. */
export async function withoutOutdated(tx: Transaction, task: TaskState, messages: Message[]): Promise<Message[]> {
  const current = new Set<string | undefined>();
  for (const holder of [...(await tx.ancestorsOf(task)), task]) {
    for (const name of SUBTREE_LIMITS.filter((each) => holder.limits[each] !== undefined)) {
      for (const kind of ["warning", "correction"] as const)
        current.add((await latestCopy(tx, task.id, messageId(kind, holder, name)))?.id);
    }
  }
  return messages.filter(({ id, author }) => !isDeepStrictEqual(author, BUDGET_RULE) || current.has(id));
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
