import { existsSync } from "node:fs";
import { ClaimLost, type RunTask, type WorkerTask } from "@/server/core/ports";
import { mustCloseWorktree, mustFinishRewind, mustStopProcesses } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { folderOf, isOver } from "@/server/core/state";
import { closeCheckout, saveMeanwhile } from "./checkouts/closing";
import { openCheckout } from "./checkouts/opening";
import type { BackgroundProcesses } from "./commands/background";
import type { Parts } from "./parts";
import { restoreFiles } from "./rewinds/restoring";

/**
 * Gives an isolated task its checkout before its driver runs, and saves its work after. It also finishes a rewind.
 * Before either, it stops the task's background processes, which could still be writing.
 */
export function inItsFolder(parts: Parts, background: BackgroundProcesses, run: RunTask): RunTask {
  return async (task) => {
    await background.forgetLost(task.state);
    if (!task.state.ending && !task.state.rewinding && !mustCloseWorktree(task.state)) {
      if (task.state.isolated) await open(task, parts);
      const folder = folderOf(task.state);
      const mayRun = () => !task.stopping && !isOver(task.state) && !task.state.rewinding;
      if (mayRun() && !existsSync(folder))
        await task.record({ type: "fail", error: `Its folder, ${folder}, no longer exists.` });
      if (mayRun()) await run(task);
    }
    // A request that a crash cut off is counted even if the task cannot go on. Its driver then does nothing else.
    if (task.state.lostRequest) await run(task);
    if (!task.stopping && mustFinishRewind(task.state)) {
      await background.stopAll(task.state, { cause: "rewind" });
      await finishRewind(task, parts);
    }
    if (task.stopping) return;
    if (mustStopProcesses(task.state)) await background.stopAll(task.state, { cause: "task_ended" });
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

/** The driver does not run afterwards. It gets the task at the next claim, with the log read afresh. */
async function finishRewind(task: WorkerTask, parts: Parts): Promise<void> {
  const { rewinding, isolated } = task.state;
  if (!rewinding || (rewinding.host ?? parts.deps.host) !== parts.deps.host) return;
  // While its checkout is open, the task cannot end before the restored files are saved to its branch.
  if (isolated && (await parts.checkouts.of(task.state))?.hasFiles) await open(task, parts, () => task.stopping);
  if (!task.stopping)
    await task.finishRewind(rewinding.files ? await restoreFiles(parts, task.state, rewinding) : null);
}

async function open(
  task: WorkerTask,
  parts: Parts,
  mustStop = () => task.stopping || isOver(task.state),
): Promise<void> {
  try {
    await until(task, mustStop, (signal) => openCheckout(task, parts, signal));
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
