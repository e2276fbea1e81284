import { cannotBeReadOnly } from "@/server/core/approvals";
import type { CommandOf } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { contentOf } from "@/server/core/message-content";
import { hasWork, isDone } from "@/server/core/readiness";
import { refuse, type Refusal } from "@/server/core/refusal";
import { abilitiesOf, isAdopted, needsCleanUp, type TaskState } from "@/server/core/state";
import { automation } from "@/server/core/vocabulary";
import { tillerLine, WRAP_UP_EXTERNAL, WRAP_UP_OVER } from "@/server/core/wording";
import { unsupported, type Decision, type Verdict } from "./decision";
import { sendUnsentNotes } from "./files";
import { closeMailbox, sendMessage } from "./mail";
import { cancelQuestions, closeCall } from "./questions";
import { reviewLastReply } from "./results";

export function claim(decision: Decision, { host }: CommandOf<"claim">): Verdict {
  const { task } = decision;
  if (task.claimed || !hasWork(task)) return refuse("stale", "The task needs no worker.");
  // Its checkout, or its agent's saved session, will be on this host.
  const needsThisHost = !task.host && (task.isolated || task.driver.tiedToHost);
  decision.emit({ type: "task.claimed", epoch: task.epoch + 1, ...(needsThisHost && { host }) });
}

/** Gives an adopted task to its driver: at first, or when its agent has taken it up again after it ended. */
export function reopen(decision: Decision, { by }: CommandOf<"reopen">): void {
  if (decision.task.outcome) decision.emit({ type: "task.continued", by, retry: false });
  if (!decision.task.claimed) decision.emit({ type: "task.claimed", epoch: decision.task.epoch + 1 });
}

/** Takes a task back from a worker that ended without releasing it. */
export function recover(decision: Decision, { cause }: CommandOf<"recover">): void {
  if (!decision.task.claimed) return;
  decision.emit({ type: "task.recovered" });
  abandonStartedCalls(decision);
  const { crashes, ending } = decision.task;
  if (ending) return;
  if (isAdopted(decision.task)) fail(decision, `It ended with the agent that ran it: ${cause}`);
  else if (crashes >= LIMITS.crashesInARow) {
    fail(decision, `The task crashed ${crashes} times in a row with no step completed. The last time: ${cause}`);
  }
}

export function release(decision: Decision): void {
  decision.emit({ type: "task.released" });
  abandonStartedCalls(decision);
}

function abandonStartedCalls(decision: Decision): void {
  const { calls, external, ending } = decision.task;
  if (external && ending) return;
  const output =
    "The outcome is unknown: Tiller stopped while this call ran. Check whether it took effect before you repeat it.";
  for (const { index, stage } of calls) {
    if (stage === "started") decision.finishCall(index, { outcome: "unknown", output });
    // The process that asked has gone, so no answer could reach it.
    else if (external) closeCall(decision, index, { outcome: "stopped", output: "Not run: Tiller stopped first." });
  }
}

export function requestCancel(decision: Decision, { by, reason }: Omit<CommandOf<"cancel">, "type">): void {
  decision.emit({ type: "cancel.requested", by, reason });
  cancelQuestions(decision);
}

export function cancelTask(decision: Decision, command: CommandOf<"cancel">): Verdict {
  if (abilitiesOf(decision.task).stop === false) return unsupported(decision.task, "cannot be stopped from here");
  requestCancel(decision, command);
}

export function pause(decision: Decision, { by }: CommandOf<"pause">): Verdict {
  const { task } = decision;
  if (!abilitiesOf(task).pause) return unsupported(task, "cannot be paused between its steps");
  if (!task.pausedBy) decision.emit({ type: "task.paused", by });
}

export function wrapUp(decision: Decision, { by }: CommandOf<"wrapUp">): Verdict {
  const { wrapUp: earlier, external, pausedBy } = decision.task;
  // A paused task takes no last step. Only a person may lift a pause.
  if (pausedBy && by.kind === "person") decision.emit({ type: "task.resumed", by });
  // An external agent may have ignored an earlier wrap-up, and got stuck since.
  cancelQuestions(decision, "stuck");
  if (earlier && (earlier.by.kind === "person" || by.kind !== "person")) return;
  if (external && !earlier) {
    // Tiller cannot take its tools away, so it is asked, in a message that has a receipt like any other.
    const refusal = sendAsWrapUp(decision, WRAP_UP_EXTERNAL);
    if (refusal) return refusal;
  }
  decision.emit({ type: "wrap_up.requested", by });
  // A person's wrap-up allows one last step past a limit. An agent's does not, since no agent may raise a limit.
  if (by.kind === "person") cancelQuestions(decision, "limit");
}

const sendAsWrapUp = (decision: Decision, text: string): Verdict =>
  sendMessage(decision, {
    id: `wrap-up-${decision.task.seq}`,
    text,
    when: "next_step",
    author: automation("wrap-up"),
  });

function cannotRestart(task: TaskState): Refusal | undefined {
  if (!abilitiesOf(task).resume) return unsupported(task, "cannot be started again from here");
  return task.external && task.approvals === "read_only"
    ? refuse("unsupported", cannotBeReadOnly(task.agent))
    : undefined;
}

export function continueTask(
  decision: Decision,
  { id, author, limits, standing, ...content }: CommandOf<"continue">,
): Verdict {
  const { task } = decision;
  if (!task.outcome) return refuse("task_live", "The task is still live. Send it a message instead.");
  const refusal = cannotRestart(task);
  if (refusal) return refusal;
  decision.emit({ type: "task.continued", by: author, limits, retry: false });
  sendUnsentNotes(decision, task.unsentNotes);
  if (task.wrapUp?.told && task.external) sendAsWrapUp(decision, WRAP_UP_OVER);
  else if (task.wrapUp?.told) decision.emit({ type: "note.queued", text: tillerLine(WRAP_UP_OVER) });
  return sendMessage(decision, { id, ...contentOf(content), author, when: "next_step", standing });
}

export function retryTask(decision: Decision, { by, copies, limits }: CommandOf<"retry">): Verdict {
  const { task } = decision;
  if (!task.outcome) return refuse("task_live", "The task is still live, so there is nothing to retry.");
  if (task.outcome !== "failed") {
    const message = "Only a task that has failed can be retried. Continue this one with a message.";
    return { error: { code: "task_finished", message, status: task.outcome } };
  }
  const refusal = cannotRestart(task);
  if (refusal) return refusal;
  decision.emit({ type: "task.continued", by, limits, retry: true });
  sendUnsentNotes(decision, task.unsentNotes);
  for (const copy of copies) decision.emit({ type: "message.queued", ...copy });
}

export function changeModel(
  decision: Decision,
  { by, model, priced, contextWindow, maxImages }: CommandOf<"changeModel">,
): Verdict {
  const { task } = decision;
  if (task.external) return unsupported(task, "picks its model in its own settings");
  const hasSameLimits = contextWindow === task.contextWindow && maxImages === task.maxImages;
  if (model === task.model && priced === task.priced && hasSameLimits) return;
  decision.emit({
    type: "model.changed",
    by,
    model,
    priced,
    contextWindow,
    ...(maxImages !== undefined && { maxImages }),
  });
  // The wait was for the other model.
  if (task.phase === "backoff" && model !== task.model) decision.emit({ type: "request.due" });
}

export function fail(decision: Decision, error: string): void {
  if (needsCleanUp(decision.task)) {
    decision.emit({ type: "failure.detected", error });
    return cancelQuestions(decision);
  }
  closeDown(decision, "failed");
  decision.emit({ type: "task.failed", error });
}

/** Ends the task if nothing is left to wait for. The mailbox closes in the same write. */
export function finishIfDone(decision: Decision): void {
  const error = reviewLastReply(decision);
  if (error) fail(decision, error);
  const { task } = decision;
  if (task.outcome || needsCleanUp(task) || task.rewinding) return;
  if (task.ending) {
    // A worker first records what it has, and then lets go. An adopted task's agent that has left has nothing more to record.
    const hasLeft = isAdopted(task) && task.phase === "idle" && !abilitiesOf(task).steer;
    if (task.claimed && !hasLeft) return;
    if (task.ending.outcome === "failed") return fail(decision, task.ending.reason);
    closeDown(decision, "was cancelled");
    decision.emit({ type: "task.cancelled" });
  } else if (isDone(task)) {
    cancelQuestions(decision);
    decision.emit({ type: "task.completed" });
  }
}

function closeDown(decision: Decision, ending: string): void {
  cancelQuestions(decision);
  for (const { index } of decision.task.calls) {
    decision.finishCall(index, { outcome: "stopped", output: `The task ${ending} before this call finished.` });
  }
  closeMailbox(decision, `The task ${ending} before the model replied to this message.`);
}

export function dismissFailure(decision: Decision, { by }: CommandOf<"dismissFailure">): Verdict {
  const { task } = decision;
  if (task.outcome !== "failed") return refuse("conflict", "The task is not failed, so there is nothing to dismiss.");
  return task.failureDismissed ? undefined : decision.emit({ type: "failure.dismissed", by });
}
