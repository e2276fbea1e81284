import type { CommandOf } from "@/server/core/commands";
import { accept, type Result } from "@/server/core/refusal";
import type { ControlledTask } from "@/server/core/views";
import type { Transaction } from "./transaction";

export type SubtreeControl = CommandOf<"cancel" | "pause" | "resume" | "wrapUp">;

/**
 * Applies a control to a task and to each live one under it, also when the task itself has ended or is already as
 * asked. It gives a result for each live task, or the refusal if none of them took the control.
 */
export async function controlSubtree(
  tx: Transaction,
  id: string,
  command: SubtreeControl,
): Promise<Result<ControlledTask["results"]>> {
  const below = await tx.liveDescendants(id);
  const own = await tx.apply(id, command);
  if (own.error && below.length === 0) return own;

  const results: ControlledTask["results"] =
    own.error?.code === "task_finished" ? [] : [{ taskId: id, error: own.error }];
  for (const task of below) {
    const { error } = await tx.apply(task.id, command);
    // One that is ending, as the cancel of its parent may just have made it, does not go on.
    results.push({ taskId: task.id, error: error?.code === "task_finished" ? undefined : error });
  }
  const refused = results.flatMap(({ error }) => error ?? []);
  return refused[0] && refused.length === results.length ? { error: refused[0] } : accept(results);
}
