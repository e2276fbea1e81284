import { canOpenStep } from "@/server/core/readiness";
import type { TaskState } from "@/server/core/state";
import type { Transaction } from "@/server/tasks/transaction";
import { watchBudget } from "./budget";
import type { Facts, Intervention, Reminder, Watcher } from "./watcher";

/** They look in this order, until one of them holds the task. */
const WATCHERS: Watcher[] = [watchBudget];

/** Lets each watcher look at a task that is due a new step, and does what it says. */
export async function runWatchers(tx: Transaction, before: TaskState): Promise<void> {
  for (const watcher of WATCHERS) {
    const task = tx.current(before);
    // Another attempt at a request is no new step.
    if (!canOpenStep(task) || task.phase === "repeat") return;
    const ancestors = await tx.ancestorsOf(task);
    const facts: Facts = { task, ancestors, now: tx.now, usageBelow: (top) => tx.store.usageBelow(top) };
    for (const intervention of await watcher(facts)) await intervene(tx, intervention);
  }
}

async function intervene(tx: Transaction, intervention: Intervention): Promise<void> {
  const { taskId } = intervention;
  if ("command" in intervention) return void (await tx.apply(taskId, intervention.command));
  await remind(tx, taskId, intervention.reminder);
  for (const { id } of await tx.liveDescendants(taskId)) await remind(tx, id, intervention.reminder);
}

export async function remind(tx: Transaction, taskId: string, reminder: Reminder): Promise<void> {
  if (await tx.store.message(taskId, reminder.id)) return;
  await tx.apply(taskId, { type: "sendMessage", when: "next_step", ...reminder });
}
