import type { SubtreeControl } from "@/server/core/commands";
import { refuseIfOver } from "@/server/core/decide/decision";
import { accept, noSuchTask, type Result } from "@/server/core/refusal";
import type { ControlResult } from "@/server/core/shapes";
import type { Transaction } from "./transaction";

/** A task that is ending refuses every control, but it does not go on, so the caller needs no warning of it. */
export const withoutEndingErrors = (results: ControlResult[]): ControlResult[] =>
  results.map(({ taskId, error }) => (error?.code === "task_finished" ? { taskId } : { taskId, error }));

/** A person's or an agent's control of a subtree. It is refused if no task took it. */
export async function controlSubtree(
  tx: Transaction,
  id: string,
  control: SubtreeControl,
): Promise<Result<ControlResult[]>> {
  const task = await tx.task(id);
  if (!task) return noSuchTask(id);
  const results = await tx.control(id, control);
  if (results.some(({ error }) => !error)) return accept(results);
  // A descendant that is ending refuses too, but its words would be untrue of the task that the caller has named.
  const error = withoutEndingErrors(results).find((result) => result.error)?.error;
  return error ? { error } : (refuseIfOver(task) ?? accept(results));
}
