import { z } from "zod";
import type { Scope } from "@/server/core/ports";
import type { TaskState } from "@/server/core/state";
import { ToolError } from "@/server/tools/tool-error";

export const TaskReference = z.string().max(200);

export async function descendant(scope: Scope, reference: string): Promise<TaskState> {
  const task = (await scope.find(reference)) ?? (await scope.findRenamed(reference));
  if (!task) throw new ToolError(`You have no subagent ${reference}. list_active_tasks shows the live ones.`);
  return task;
}
