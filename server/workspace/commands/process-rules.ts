import type { ProcessEnding } from "@/server/core/processes";
import { approvalsOf, processesOf, type TaskState } from "@/server/core/state";
import type { Approvals } from "@/server/core/vocabulary";
import type { MayWrite } from "@/server/tools/shell/sandbox-paths";

const STRICTNESS: Record<Approvals, number> = { auto: 0, ask: 1, read_only: 2 };

/**
 * Whether a process may still start, since the mode can narrow after its call was allowed. Only `auto` lets a command
 * write `files`. `mayWrite` is null outside the sandbox.
 */
export const mayStart = (mode: Approvals, mayWrite: MayWrite | null): boolean =>
  mayWrite === "files" ? mode === "auto" : mayWrite === "nothing" || mode !== "read_only";

/** Why a task's process must stop now, if it must. `modeBefore` is the task's mode at its previous commit. */
export function causeToStop(task: TaskState, modeBefore: Approvals, id: number): ProcessEnding["cause"] | null {
  if (task.ending || task.outcome) return "task_ended";
  if (task.rewinding) return "rewind";
  if (STRICTNESS[approvalsOf(task)] > STRICTNESS[modeBefore]) return "mode_narrowed";
  // Another server has taken this one for gone, and recorded the end.
  const hasLoggedEnd = id <= (task.processesStarted ?? 0) && !processesOf(task).some((each) => each.id === id);
  return hasLoggedEnd ? "restart" : null;
}
