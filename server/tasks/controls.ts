import type { CommandOf } from "@/server/core/commands";
import { accept, type Result } from "@/server/core/refusal";
import type { ControlResult } from "@/server/core/shapes";
import type { Transaction } from "./transaction";

export type SubtreeControl = CommandOf<"cancel" | "pause" | "resume" | "wrapUp">;

/** Applies a control to a task and to each live one under it, also when the task itself has ended or is already as asked. */
export async function controlEach(tx: Transaction, id: string, command: SubtreeControl): Promise<ControlResult[]> {
  const task = await tx.task(id);
  const live = [...(task?.outcome === null ? [task] : []), ...(await tx.liveDescendants(id))];
  const results: ControlResult[] = [];
  for (const { id: taskId } of live) {
    const { error } = await tx.apply(taskId, command);
    // One that is ending, as the cancel of its parent may just have made it, does not go on.
    results.push({ taskId, error: error?.code === "task_finished" ? undefined : error });
  }
  return results;
}

/** As `controlEach`, but it gives a refusal if no task took the control. */
export async function controlSubtree(
  tx: Transaction,
  id: string,
  command: SubtreeControl,
): Promise<Result<ControlResult[]>> {
  if ((await tx.liveDescendants(id)).length === 0) {
    const applied = await tx.apply(id, command);
    return applied.error ? applied : accept([{ taskId: id }]);
  }
  const results = await controlEach(tx, id, command);
  const error = results.every((result) => result.error) ? results[0]?.error : undefined;
  return error ? { error } : accept(results);
}
