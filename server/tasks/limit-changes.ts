import { isDeepStrictEqual } from "node:util";
import { unpriced } from "@/server/core/assign";
import { BUDGET_AUTHOR, budgetGauges, describeGauge, SUBTREE_LIMITS } from "@/server/core/budget";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import type { Limits } from "@/server/core/vocabulary";
import { tillerLine } from "@/server/core/wording";
import { copyIdOf } from "./ids";
import type { Transaction } from "./transaction";
import { remind } from "./watchers";
import { budgetMessageId } from "./watchers/budget";

// What follows when a person changes a task's limits.

/** A message, or the latest copy that a retry has made of it. */
async function latestCopy(tx: Transaction, taskId: string, id: string): Promise<Message | undefined> {
  const message = (await tx.store.message(taskId, id))?.message;
  const copy = message?.status === "undelivered" ? await latestCopy(tx, taskId, copyIdOf(id)) : undefined;
  return copy ?? message;
}

/** Once a task's limits are raised: withdraws their unread warnings, and corrects those that were read. */
export async function retractWarnings(tx: Transaction, before: TaskState, limits: Limits): Promise<void> {
  const raised = before.warned.filter((name) => (limits[name] ?? 0) > (before.limits[name] ?? Infinity));
  if (raised.length === 0) return;
  const limited = tx.current(before);
  const gauges = budgetGauges(limited, await tx.store.usageBelow(limited), tx.now);
  const subtree = await tx.store.subtree(limited);
  for (const gauge of gauges.filter(({ name }) => raised.includes(name))) {
    const text = `The limit was raised, so the warning to start nothing new no longer holds. This job has used ${describeGauge(gauge)}.`;
    for (const task of subtree) {
      const warning = await latestCopy(tx, task.id, budgetMessageId("warning", before, gauge.name));
      if (!warning || warning.status === "withdrawn" || warning.status === "undelivered") continue;
      if (warning.status === "queued")
        await tx.apply(task.id, { type: "withdrawMessage", id: warning.id, by: BUDGET_AUTHOR });
      // One that has ended takes no messages, and reads this if it is continued.
      else if (task.outcome) await tx.apply(task.id, { type: "queueNote", text: tillerLine(text) });
      else
        await remind(tx, task.id, {
          id: budgetMessageId("correction", limited, gauge.name),
          text,
          author: BUDGET_AUTHOR,
        });
    }
  }
}

/** Leaves out what the budget watcher has said of a limit that has changed since. */
export async function withoutOutdated(tx: Transaction, task: TaskState, messages: Message[]): Promise<Message[]> {
  const current = new Set<string | undefined>();
  for (const limited of [...(await tx.ancestorsOf(task)), task]) {
    for (const name of SUBTREE_LIMITS.filter((each) => limited.limits[each] !== undefined)) {
      for (const kind of ["warning", "correction"] as const)
        current.add((await latestCopy(tx, task.id, budgetMessageId(kind, limited, name)))?.id);
    }
  }
  return messages.filter(({ id, author }) => !isDeepStrictEqual(author, BUDGET_AUTHOR) || current.has(id));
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
