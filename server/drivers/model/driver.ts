import type { DriverCommand } from "@/server/core/commands";
import type { WorkerTask } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { defineDriver, type DriverDeps } from "@/server/drivers/definition";
import { abortable } from "@/server/tools/abortable";
import { runCalls } from "./calls";
import { History } from "./history/history";
import { brief } from "./loop/briefing";
import type { LoopContext } from "./loop/context";
import { chargeLostRequest, request } from "./loop/request";

/** The built-in loop: a model, called one step at a time, and its tools. */
export const modelDriver = defineDriver({
  name: "model",
  runsOn: "worker",
  survivesRestart: false,
  tiedToHost: false,
  answersSubagents: true,
  runsAgent: () => true,
  create: (deps) => ({ run: (task) => runLoop(task, deps) }),
});

async function runLoop(task: WorkerTask, deps: DriverDeps): Promise<void> {
  const openModel = (name: string) => deps.openModel(name, () => task.tickMs);
  const { tools, rules, mask, watchFiles } = deps;
  const loop = { task, history: new History(task.takeEvents()), tools, rules, mask, watchFiles };
  if (task.state.lostRequest) await chargeLostRequest(loop, openModel);
  if (!loop.history.briefing && !(await recordBriefing(loop, deps))) return;
  while (true) {
    // Most steps open here, in the same commit as the last result of the step before.
    await runCalls(loop, (writeResult) => task.openStep({ after: writeResult }));
    if (task.stopping || task.state.ending || task.state.rewinding) return;
    // The others open here: the first step, another attempt, and a step that follows a message or a wait.
    const isOpen = task.state.phase === "request" || (await task.openStep());
    if (!isOpen) return; // The task has ended, or is waiting, paused or held.

    const outcome = await request(loop, openModel);
    if (outcome.length === 0) return;
    await task.record(...outcome); // A final reply completes the task too, unless mail is unread or children are live.
  }
}

/** False if the briefing failed the task, or the task was stopped first. */
function recordBriefing(loop: LoopContext, deps: DriverDeps): Promise<boolean | undefined> {
  const { task, mask } = loop;
  return task.guard(undefined, async (signal) => {
    const commands = await abortable(brief(loop, deps), signal).catch((error: unknown): DriverCommand[] => [
      { type: "fail", error: mask(errorText(error)) },
    ]);
    if (signal.aborted) return false;
    await task.record(...commands);
    return commands.every(({ type }) => type !== "fail");
  });
}
