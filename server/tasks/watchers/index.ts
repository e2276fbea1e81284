import type { TaskEvent } from "@/server/core/events";
import { canOpenStep } from "@/server/core/readiness";
import type { TaskState } from "@/server/core/state";
import { spentToday } from "@/server/tasks/daily-limit";
import type { Transaction } from "@/server/tasks/transaction";
import { watchBudget } from "./budget";
import { watchDailyLimit } from "./daily-limit";
import { watchRepetition } from "./repetition";
import type { Facts, Intervention, Reminder, Watcher } from "./watcher";

/** They look in this order, until one of them holds the task. */
const WATCHERS: Watcher[] = [watchBudget, watchRepetition, watchDailyLimit];

/** Lets each watcher look at a task that is due a new step, and does what it says. */
export async function runWatchers(tx: Transaction, before: TaskState, dailyLimitUsd: number | null): Promise<void> {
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
      spentToday: () => spentToday(tx, dailyLimitUsd),
      eventsFrom: (step) => eventsFrom(tx, task, step),
    };
    for (const intervention of await watcher(facts)) await intervene(tx, intervention);
  }
}

async function eventsFrom(tx: Transaction, task: TaskState, step: number): Promise<TaskEvent[]> {
  // A step that opened in this very transaction is not stored yet, so it is looked for among the staged events.
  const stored = await tx.store.seqOfStep(task.id, step);
  if (stored) return tx.eventsOf(task.id, stored - 1);
  const staged = tx.changes.find((change) => change.task.id === task.id)?.events ?? [];
  return staged.slice(
    Math.max(
      0,
      staged.findIndex((event) => event.type === "step.opened" && event.step === step),
    ),
  );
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
