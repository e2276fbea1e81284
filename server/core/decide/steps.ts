import type { CommandOf } from "@/server/core/commands";
import { canOpenStep, dueMail, mailForStep } from "@/server/core/readiness";
import { refuse } from "@/server/core/refusal";
import { fingerprintOf } from "@/server/core/repetition";
import { callsOf } from "@/server/core/reply";
import type { OpenCall, TaskState } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { WakeCause } from "@/server/core/vocabulary";
import { NOTES } from "@/server/core/wording";
import type { Decision, Verdict } from "./decision";
import { fail } from "./lifecycle";
import { deliverMail } from "./mail";
import { expireQuestions } from "./questions";
import { reopenTurn } from "./results";

export function openStep(decision: Decision): Verdict {
  const { task } = decision;
  if (!canOpenStep(task)) return refuse("stale", "The task has no step to take.");
  reopenTurn(decision);
  const repeats = task.phase === "repeat";
  decision.emit({
    type: "step.opened",
    step: repeats ? task.step : task.step + 1,
    attempt: repeats ? task.attempt + 1 : 1,
    messageIds: mailForStep(task).map((message) => message.id),
    notices: task.notices.map((notice) => notice.seq),
    wrapUp: task.wrapUp?.told === false,
  });
}

export function recordReply(
  decision: Decision,
  { parts, usage, model, ordered, checked, fault }: CommandOf<"recordReply">,
): void {
  const { step, interrupted, wrapUp, ending, rewinding } = decision.task;
  const fingerprints = callsOf(parts).map(({ tool, input }) => fingerprintOf(tool, input));
  decision.emit({ type: "reply.recorded", step, parts, usage, model, ordered, checked, fingerprints });
  deliverMail(decision);

  if (fault && !ending && !rewinding) {
    decision.emit({ type: "note.queued", text: NOTES.cutOff });
    return fail(decision, fault);
  }
  // The reply may have ended between a `now` message and the abort that it asked for.
  if (!interrupted && !wrapUp?.told) return;
  const output = interrupted ? "Not run: a message interrupted this step." : "Not run: the task is wrapping up.";
  for (const { index } of decision.task.calls) decision.finishCall(index, { outcome: "stopped", output });
}

export function interruptReply(decision: Decision, { text }: CommandOf<"interruptReply">): void {
  decision.emit({ type: "reply.interrupted", step: decision.task.step, text });
  // The text may be the start of a report, which the model would otherwise only add to.
  if (text.trim()) decision.emit({ type: "note.queued", text: NOTES.standAlone });
}

export function retryRequest(
  decision: Decision,
  { error, delaySeconds, busy = false }: CommandOf<"retryRequest">,
): void {
  const { step, interrupted } = decision.task;
  decision.emit({ type: "request.failed", step, error, retryAt: secondsAfter(decision.now, delaySeconds), busy });
  if (interrupted) decision.emit({ type: "request.due" });
}

export function passTime(decision: Decision): void {
  const { phase, retry } = decision.task;
  if (phase === "backoff" && retry && retry.at <= decision.now) decision.emit({ type: "request.due" });
  expireQuestions(decision);
}

export function wakeCalls(decision: Decision): void {
  for (const call of decision.task.calls) {
    const cause = wakeCause(decision.task, call, decision.now);
    if (cause) decision.emit({ type: "call.woken", step: decision.task.step, call: call.index, cause });
  }
}

function wakeCause(task: TaskState, { stage, wait }: OpenCall, now: string): WakeCause | null {
  if (stage !== "waiting" || !wait) return null;
  if (wait.taskIds.length === 0) return "finished";
  if (wait.attentive && task.childQuestions.length > 0) return "question";
  if (wait.attentive && dueMail(task).length > 0) return "message";
  return wait.until && wait.until <= now ? "timeout" : null;
}
