import type { CallResult } from "@/server/core/commands";
import type { NewEvent, TaskEvent } from "@/server/core/events";
import { LIMITS } from "@/server/core/limits";
import { reduce } from "@/server/core/reduce";
import { refuse, type Refusal } from "@/server/core/refusal";
import { fingerprintOf, SLOW_STEP_SECONDS } from "@/server/core/repetition";
import { statusOf, type TaskState } from "@/server/core/state";
import { cutToBytes } from "@/server/core/text";
import type { Instant } from "@/server/core/time";

/** The events that one command has given so far, and the state after them. */
export class Decision {
  readonly events: TaskEvent[] = [];

  constructor(
    public task: TaskState,
    readonly now: Instant,
  ) {}

  emit(fields: NewEvent): void {
    const event = { seq: this.task.seq + 1, at: this.now, ...fields };
    this.events.push(event);
    this.task = reduce(this.task, event);
  }

  finishCall(call: number, { whole, seconds = 0, ...result }: CallResult): void {
    const output = cutToBytes(result.output, LIMITS.resultBytesForModel);
    const input = this.task.calls.find(({ index }) => index === call)?.fingerprint;
    const hasResult = input !== undefined && result.outcome !== "stopped" && result.outcome !== "unknown";
    const mayRepeat = hasResult && seconds < SLOW_STEP_SECONDS;
    this.emit({
      type: "call.finished",
      step: this.task.step,
      call,
      ...result,
      output,
      ...(mayRepeat && { fingerprint: fingerprintOf(input, result.outcome, whole ?? result.output) }),
      ...(output !== (whole ?? result.output) && { cut: true }),
    });
  }
}

/** What a handler of a command returns: a refusal, or nothing once it has emitted its events. */
export type Verdict = Refusal | void;

const OVER = {
  completed: "has completed",
  failed: "has failed",
  cancelled: "was cancelled",
};

const ENDING = {
  failed: "is failing, and ends once its work is saved",
  cancelled: "is being cancelled",
};

export function refuseIfOver(task: TaskState): Refusal | undefined {
  const words = task.outcome ? OVER[task.outcome] : task.ending && ENDING[task.ending.outcome];
  if (!words) return undefined;
  return { error: { code: "task_finished", message: `The task ${words}.`, status: statusOf(task) } };
}

export const unsupported = (task: TaskState, what: string): Refusal =>
  refuse("unsupported", `${task.name ?? task.agent} runs outside Tiller, and ${what}.`);
