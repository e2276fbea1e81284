import { budgetGauges } from "@/server/core/budget";
import type { CommandOf } from "@/server/core/commands";
import { noSuchTask, refuse, type Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Limits } from "@/server/core/vocabulary";
import type { Transaction } from "./transaction";

/** A person continues a task, whose ancestors may have ended. */
export async function continueTask(
  tx: Transaction,
  id: string,
  command: CommandOf<"continue">,
): Promise<Result<TaskState>> {
  const task = await tx.task(id);
  if (!task) return noSuchTask(id);
  const ended = (await tx.ancestorsOf(task)).filter((ancestor) => ancestor.outcome);
  const owner = ended.find((ancestor) => ancestor.worktree?.folder === task.folder);
  if (owner && task.outcome)
    return refuse(
      "invalid_input",
      `It worked in the worktree of ${owner.id}, which has ended. Continue that task instead.`,
    );

  // No question can open on a task that has ended, so what is left of its budget becomes this task's own limit.
  const limits: Limits = {};
  for (const holder of ended) {
    const own = budgetGauges({ ...task, limits: holder.limits }, await tx.store.usageBelow(task), tx.now);
    for (const [index, { name, value, spent }] of budgetGauges(
      holder,
      await tx.store.usageBelow(holder),
      tx.now,
    ).entries()) {
      const limit = (own[index]?.spent ?? 0) + Math.max(0, value - spent);
      limits[name] = Math.min(limit, limits[name] ?? task.limits[name] ?? limit);
    }
  }
  return tx.apply(id, { ...command, limits });
}
