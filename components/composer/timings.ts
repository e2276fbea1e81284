import type { TaskSummary } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";

export const TIMINGS: Record<Timing, { label: string; help: string }> = {
  now: { label: "Now", help: "Interrupts the reply or the tools in flight. Finished work is kept." },
  after_turn: { label: "After this turn", help: "Waits until the task would otherwise finish." },
  next_step: { label: "Next step", help: "Goes into the next model request, and interrupts nothing." },
};

/** What stands between a queued message and the model. */
export function waitsOn(task: TaskSummary, when: Timing): string {
  if (task.questions.length > 0) return "waiting behind an open question";
  if (task.paused) return "waiting until it is resumed";
  if (when === "after_turn") return "waiting on this turn";
  const { text } = task.activity;
  if (text.startsWith("Writing")) return "waiting on the model";
  if (text.startsWith("Running")) return text.replace("Running", "waiting on");
  return text.charAt(0).toLowerCase() + text.slice(1);
}
