import type { BackgroundProcess, ProcessOutput } from "@/server/core/processes";
import { accept, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import type { WorkspaceDeps } from "@/server/workspace/deps";

/** Each process that a task has started, as its log has it. */
export async function processesInLog(
  { ledger }: WorkspaceDeps,
  taskId: string,
): Promise<Result<(BackgroundProcess & ProcessOutput)[]>> {
  const task = await ledger.state(taskId);
  if (!task) return noSuchTask(taskId);
  const events = task.processesStarted ? await ledger.store.events(taskId, 0) : [];
  const ends = new Map(events.filter((event) => event.type === "process.ended").map((event) => [event.id, event]));
  const starts = events.filter((event) => event.type === "process.started");
  return accept(
    starts.map(({ id, command, sandboxed, at: startedAt }) => {
      const { ending = null, output = "" } = ends.get(id) ?? {};
      return { id, command, sandboxed, startedAt, ending, output };
    }),
  );
}

export async function outputInLog(deps: WorkspaceDeps, taskId: string, id: number): Promise<Result<ProcessOutput>> {
  const logged = await processesInLog(deps, taskId);
  if (logged.error) return logged;
  const process = logged.value.find((each) => each.id === id);
  if (!process) return refuse("not_found", `This task has no background process ${id}.`);
  return accept({ output: process.output, ending: process.ending });
}
