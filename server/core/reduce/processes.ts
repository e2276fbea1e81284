import type { EventOf } from "@/server/core/events";
import { shortCommand } from "@/server/core/processes";
import { processesOf, type TaskState } from "@/server/core/state";

/** While a task has a background process, it runs only on that process's host, where its commands can reach it. */
export function applyProcess(task: TaskState, event: EventOf<"process.started" | "process.ended">): void {
  if (event.type === "process.started") {
    const { id, command, sandboxed, at: startedAt } = event;
    task.processes = [...processesOf(task), { id, command: shortCommand(command), sandboxed, startedAt }];
    task.processesStarted = id;
    if (task.host) return;
    task.host = event.host;
    task.tiedByProcesses = true;
    return;
  }
  task.processes = processesOf(task).filter(({ id }) => id !== event.id);
  if (task.processes.length > 0 || !task.tiedByProcesses) return;
  delete task.tiedByProcesses;
  // A rewind that has yet to restore files on this host unties the task itself.
  if (task.rewinding?.host) return;
  delete task.host;
  task.hostGone = false;
}
