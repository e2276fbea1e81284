import type { CommandOf } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { howItEnded, type ProcessEnding } from "@/server/core/processes";
import { refuse } from "@/server/core/refusal";
import { processesOf } from "@/server/core/state";
import { defuse } from "@/server/core/text";
import { describe, tillerLine } from "@/server/core/wording";
import type { Decision, Verdict } from "./decision";

/** The new process gets the next id, which is the task's `processesStarted` afterwards. */
export function startProcess(decision: Decision, { command, sandboxed, host }: CommandOf<"startProcess">): Verdict {
  const { task } = decision;
  const running = processesOf(task).map(({ id }) => id);
  if (running.length >= LIMITS.backgroundProcesses)
    return refuse(
      "conflict",
      `A task can have ${LIMITS.backgroundProcesses} background processes. First stop one of ${running.join(", ")}.`,
    );
  const id = (task.processesStarted ?? 0) + 1;
  decision.emit({ type: "process.started", id, command, sandboxed, host });
}

export function endProcess(decision: Decision, { id, ending, output, isKnown }: CommandOf<"endProcess">): void {
  const running = processesOf(decision.task).find((each) => each.id === id);
  if (!running) return;
  const { command } = running;
  decision.emit({ type: "process.ended", id, command, ending, output });
  if (isKnown) return;
  const text = `${tillerLine(`Background process ${id} ${howItEnded(ending, describe)}.`)}\n${defuse(command)}`;
  decision.emit({ type: "note.queued", text });
}

/** Ends the processes of a host that has gone. The task can then run on another, unless something else ties it. */
export function loseProcesses(decision: Decision): void {
  const ending: ProcessEnding = { cause: "restart" };
  for (const { id } of processesOf(decision.task)) endProcess(decision, { type: "endProcess", id, ending, output: "" });
}

/** A rewind stops every process, and takes the notes that said so out of the history. */
export function tellOfProcessesAfterRewind(decision: Decision): void {
  if (!decision.task.processesStarted) return;
  const text = tillerLine("None of your background processes is running. Start again any that you need.");
  decision.emit({ type: "note.queued", text });
}
