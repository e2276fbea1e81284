import type { EventOf } from "@/server/core/events";
import { answerOf, callsOf, textOf } from "@/server/core/reply";
import { awaitsSubagents, type OpenCall, type TaskState } from "@/server/core/state";
import { addUsage } from "@/server/core/usage";
import { enter } from "./phases";

export function openStep(task: TaskState, event: EventOf<"step.opened">): void {
  task.step = event.step;
  task.attempt = event.attempt;
  const taken = new Set(event.messageIds);
  for (const message of task.mail) {
    if (!taken.has(message.id)) continue;
    message.sent = true;
    delete message.handed;
  }
  task.notices = [];
  task.lastReply = null;
  task.resultRestored = false;
  if (task.wrapUp && event.wrapUp) task.wrapUp.told = true;
  enter(task, "request", event.at);
}

export function recordReply(task: TaskState, event: EventOf<"reply.recorded">): void {
  task.calls = callsOf(event.parts).map(({ tool }, index) => ({
    index,
    tool,
    ...(event.fingerprints && { fingerprint: event.fingerprints[index] }),
    ordered: event.ordered.includes(index),
    stage: "ready",
  }));
  const endsTurn = task.calls.length === 0;
  const answer = answerOf(event.parts);
  const { checked } = event;
  task.lastText = checked?.valid ? checked.text : answer || textOf(event.parts).trim() || task.lastText;
  task.schemaError = checked?.valid === false ? checked.text : null;
  if (endsTurn || task.wrapUp?.told) {
    if (!answer) task.lastReply = "empty";
    else if (task.schemaError === null && !awaitsSubagents(task)) task.lastReply = "result";
  }
  if (task.lastReply !== "empty") task.emptyReplies = 0;
  if (endsTurn) task.crashes = 0;
  task.retry = null;
  task.contextTokens = event.usage.inputTokens + event.usage.outputTokens;
  addUsage(task.usage, event.usage);
  enter(task, endsTurn ? "idle" : "calls", event.at);
}

export function updateCall(task: TaskState, index: number | null, change: Partial<OpenCall>): void {
  for (const call of task.calls) if (call.index === index) Object.assign(call, change);
}

export function takeAnswer(task: TaskState, { id, answer }: EventOf<"question.answered">): void {
  const call = task.questions.find((question) => question.id === id)?.call ?? null;
  if (answer.decision === "allow")
    updateCall(task, call, { stage: task.external ? "started" : "ready", approved: true });
  const raised = answer.limits;
  if (!raised) return;
  Object.assign(task.limits, raised);
  task.warned = task.warned.filter((name) => raised[name] === undefined);
}

export function stopWaitingFor(task: TaskState, id: string): void {
  if (task.rewinding) task.rewinding.waitsFor = task.rewinding.waitsFor.filter((other) => other !== id);
  for (const { wait } of task.calls) {
    if (wait?.taskIds.includes(id))
      wait.taskIds = wait.mode === "any" ? [] : wait.taskIds.filter((other) => other !== id);
  }
}
