import { existsSync } from "node:fs";
import { ClaimLost, type RunTask, type WorkerTask } from "@/server/core/ports";
import { mustCloseWorktree } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { folderOf, isOver } from "@/server/core/state";
import { closeCheckout, saveMeanwhile } from "./checkouts/closing";
import { openCheckout } from "./checkouts/opening";
import type { Parts } from "./parts";

/** Gives an isolated task its checkout before its driver runs, and saves its work after. */
export function inItsFolder(parts: Parts, run: RunTask): RunTask {
  return async (task) => {
    if (!task.state.ending && !mustCloseWorktree(task.state)) {
      if (task.state.isolated) await open(task, parts);
      const folder = folderOf(task.state);
      const mayRun = () => !task.stopping && !isOver(task.state);
      if (mayRun() && !existsSync(folder))
        await task.record({ type: "fail", error: `Its folder, ${folder}, no longer exists.` });
      if (mayRun()) await run(task);
    }
    if (task.stopping) return;
    // A cancel does not stop a save, which keeps what the task had done. A server that stops leaves it to the next.
    if (mustCloseWorktree(task.state))
      await until(
        task,
        () => task.stopping,
        (signal) => closeCheckout(task.state, parts, (...commands) => task.record(...commands), signal),
      );
    else if (task.state.worktree?.open && task.state.phase === "idle") await saveMeanwhile(parts, task.state);
  };
}

async function open(task: WorkerTask, { checkouts, deps }: Parts): Promise<void> {
  const mustStop = () => task.stopping || isOver(task.state);
  try {
    await until(task, mustStop, (signal) => openCheckout(task, checkouts, deps, signal));
  } catch (error) {
    if (error instanceof ClaimLost) throw error;
    if (!mustStop()) await task.record({ type: "fail", error: `Its checkout could not be made. ${errorText(error)}` });
  }
}

/** Runs work under a signal that aborts once the condition holds, which is looked at after each commit. */
async function until(
  task: WorkerTask,
  mustStop: () => boolean,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const controller = new AbortController();
  let isDone = false;
  function look(): void {
    if (mustStop()) controller.abort();
    else if (!isDone) void task.changed().then(look);
  }
  look();
  await work(controller.signal).finally(() => (isDone = true));
}
