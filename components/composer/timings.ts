import type { OpenQuestion } from "@/server/core/questions";
import type { DriverInfo } from "@/server/core/setup";
import type { TaskSummary } from "@/server/core/shapes";
import { isAwaited } from "@/server/core/state";
import type { Timing } from "@/server/core/vocabulary";
import { WHEN_READ } from "@/server/core/wording";

export const TIMINGS: Record<Timing, { label: string; help: string }> = {
  now: { label: "Now", help: "Interrupts the reply or the tools in flight. Finished work is kept." },
  after_turn: { label: "After this turn", help: "Waits until the task would otherwise finish." },
  next_step: { label: "Next step", help: "Goes into the next model request, and interrupts nothing." },
};

/** The open questions that keep a task from reading its messages. */
export const blockingQuestions = ({ questions }: TaskSummary): OpenQuestion[] => questions.filter(isAwaited);

/** Says what a queued message is waiting for. */
export function waitsOn(task: TaskSummary, when: Timing): string {
  if (blockingQuestions(task).length > 0) return "waiting behind an open question";
  if (task.paused) return "waiting until it is resumed";
  if (when === "after_turn") return "waiting on this turn";
  if (task.can.steer === "turn") return "waiting on this turn";
  if (task.can.steer === "approval") return "waiting on its next approval";
  if (task.questions.length > 0) return "waiting on its next step";
  const { text } = task.activity;
  if (text.startsWith("Writing")) return "waiting on the model";
  if (text.startsWith("Running")) return text.replace("Running", "waiting on");
  return text.charAt(0).toLowerCase() + text.slice(1);
}

/** What to expect of a message to an external agent. */
export function landing({ external, can, status, step }: TaskSummary, driver: DriverInfo | undefined): string | null {
  if (!external || !can.steer) return null;
  if (status === "pending" || (driver?.runsOn === "worker" && step === 0))
    return "It reads a message once it has started.";
  return `It reads a message ${WHEN_READ[can.steer]}${can.confirm ? "" : ", but does not confirm that"}.`;
}

/** Why nothing can be sent to a task, if nothing can. */
export function whyClosed({ can }: TaskSummary, live: boolean, driver: DriverInfo | undefined): string | null {
  if (driver?.whyNoMessages) return driver.whyNoMessages;
  if (live) return can.steer ? null : "This agent takes no messages from Tiller.";
  return can.resume ? null : "It has ended, and cannot be started again from here.";
}
