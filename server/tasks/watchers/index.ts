import { canOpenStep } from "@/server/core/readiness";
import type { TaskState } from "@/server/core/state";
import type { Transaction } from "@/server/tasks/transaction";
import { watchBudget } from "./budget";
import { watchRepetition } from "./repetition";
import type { Facts, Intervention, Reminder, Watcher } from "./watcher";

/** They look in this order, until one of them holds the task. */
const WATCHERS: Watcher[] = [watchBudget, watchRepetition];

/** More than one step of an external agent has, if it is reported in one go. */
const UNSTORED_EVENTS = 1000;

/** Lets each watcher look at a task that is due a new step, and does what it says. */
export async function runWatchers(tx: Transaction, before: TaskState): Promise<void> {
  for (const watcher of WATCHERS) {
    const task = tx.current(before);
    // Another attempt at a request is no new step.
    if (!canOpenStep(task) || task.phase === "repeat") return;
    const ancestors = await tx.ancestorsOf(task);
    const facts: Facts = {
      task,
      ancestors,
      now: tx.now,
      usageBelow: (top) => tx.store.usageBelow(top),
      // A step that opened in this very transaction is not stored yet.
      eventsFrom: async (step) =>
        tx.eventsOf(
          task.id,
          ((await tx.store.seqOfStep(task.id, step)) ?? Math.max(1, task.seq - UNSTORED_EVENTS)) - 1,
        ),
    };
    for (const intervention of await watcher(facts)) await intervene(tx, intervention);
  }
}

async function intervene(tx: Transaction, intervention: Intervention): Promise<void> {
  const { taskId } = intervention;
  if ("command" in intervention) return void (await tx.apply(taskId, intervention.command));
  await remind(tx, taskId, intervention.reminder);
  if (!intervention.withDescendants) return;
  for (const { id } of await tx.liveDescendants(taskId)) await remind(tx, id, intervention.reminder);
}

export async function remind(tx: Transaction, taskId: string, reminder: Reminder): Promise<void> {
  if (await tx.store.message(taskId, reminder.id)) return;
  await tx.apply(taskId, { type: "sendMessage", when: "next_step", ...reminder });
}
