import { current, Immer } from "immer";
import type { EventOf, TaskEvent } from "./events";
import { applyExternal } from "./reduce-external";
import { answerOf, callsOf, textOf } from "./reply";
import { addUsage, awaitsSubagents, endWait, enter, hasSpentNothing, type OpenCall, type TaskState } from "./state";
import { byteLength } from "./text";
import { secondsBetween, type Instant } from "./time";
import type { Outcome } from "./vocabulary";

const { produce } = new Immer({ autoFreeze: false });

/** The state after an event. It leaves the given state as it was. */
export function reduce(state: TaskState, event: TaskEvent): TaskState {
  return produce(state, (task) => {
    apply(task, event);
    task.seq = event.seq;
    task.updatedAt = event.at;
    keepClock(task, event.at);
  });
}

function apply(task: TaskState, event: TaskEvent): void {
  switch (event.type) {
    case "task.created":
    case "task.briefed":
    case "plan.reported":
    case "warning.reported":
    case "results.shortened":
    case "note.queued":
      break;
    case "task.claimed":
      task.epoch = event.epoch;
      task.claimed = true;
      if (event.host) task.host = event.host;
      delete task.hostGone;
      break;
    case "host.noted":
      task.hostGone = event.gone;
      break;
    case "task.recovered":
    case "task.released":
      if (event.type === "task.recovered") task.crashes += 1;
      task.claimed = false;
      if (task.phase === "request") enter(task, "repeat", event.at);
      else if (task.phase === "calls" && task.calls.length === 0) enter(task, "boundary", event.at);
      break;
    case "task.paused":
      task.pausedBy = event.by;
      break;
    case "task.resumed":
      task.pausedBy = null;
      break;
    case "task.held":
      task.heldBy = event.holderId;
      break;
    case "task.unheld":
      task.heldBy = null;
      break;
    case "task.continued":
      startAgain(task, event);
      break;
    case "task.renamed":
      task.name = event.name;
      task.revived ||= task.outcome !== null;
      break;
    case "model.changed":
      changeModel(task, event);
      break;
    case "run.archived":
      task.archived = event.archived;
      task.revived = true;
      break;
    case "task.completed":
      end(task, "completed", event.at);
      break;
    case "task.failed":
      task.error = event.error;
      end(task, "failed", event.at);
      break;
    case "task.cancelled":
      end(task, "cancelled", event.at);
      break;
    case "cancel.requested":
      task.cancel = { by: event.by, reason: event.reason, failure: event.failure };
      break;
    case "wrap_up.requested":
      task.wrapUp = { by: event.by, told: task.wrapUp?.told ?? task.external !== undefined };
      task.heldBy = null;
      break;
    case "limit.warned":
      task.warned.push(event.limit);
      break;
    case "progress.reported":
      task.progress = event.text;
      break;
    case "agent.created":
      task.agents.push({ name: event.agent.name, seq: event.seq });
      break;
    case "worktree.opened":
      task.worktree = { ...event.worktree, open: true, kept: false, note: "" };
      break;
    case "worktree.closed":
      task.worktree &&= { ...task.worktree, open: false, kept: event.kept, note: event.note };
      break;

    case "input.observed":
    case "agent.linked":
    case "usage.reported":
    case "turn.ended":
    case "call.observed":
    case "message.handed":
      applyExternal(task, event);
      break;

    case "step.opened":
      openStep(task, event);
      break;
    case "step.interrupted":
      if (task.phase === "request") task.interrupted = true;
      for (const call of task.calls) if (call.stage === "ready" || call.stage === "started") call.interrupted = true;
      break;
    case "request.failed":
      task.retry = {
        failures: (task.retry?.failures ?? 0) + (event.busy ? 0 : 1),
        at: event.retryAt,
        error: event.error,
        waitedSeconds: task.retry?.waitedSeconds ?? 0,
      };
      enter(task, "backoff", event.at);
      break;
    case "request.due":
      endWait(task, event.at);
      break;
    case "reply.recorded":
      if (task.external) applyExternal(task, event);
      else recordReply(task, event);
      break;
    case "result.rejected":
      task.rejections += 1;
      enter(task, "boundary", event.at);
      break;
    case "empty_reply.rejected":
      task.emptyReplies = (task.emptyReplies ?? 0) + 1;
      enter(task, "boundary", event.at);
      break;
    case "result.superseded":
      task.earlierResults = [...(task.earlierResults ?? []), task.lastText];
      break;
    case "result.restored":
      task.lastText = task.earlierResults?.pop() ?? "";
      task.lastReply = "result";
      task.resultRestored = true;
      break;
    case "compaction.started":
      task.compacting = true;
      break;
    case "history.compacted":
      task.compacting = false;
      task.contextTokens = 0;
      addUsage(task.usage, event.usage);
      break;
    case "reply.interrupted":
      task.lastText = event.text || task.lastText;
      delete task.lastReply;
      enter(task, "boundary", event.at);
      break;

    case "call.started":
      updateCall(task, event.call, { stage: "started" });
      break;
    case "call.waiting":
      updateCall(task, event.call, { stage: "waiting", wait: event.wait });
      break;
    case "call.woken":
      updateCall(task, event.call, { stage: "ready", woken: event.cause });
      break;
    case "call.finished":
      task.calls = task.calls.filter((call) => call.index !== event.call);
      task.notices = task.notices.filter((notice) => !event.announced?.includes(notice.seq));
      if (task.calls.length > 0 || task.phase !== "calls") break;
      // A step that a crash ended is no sign that the crashes are over.
      if (task.claimed) task.crashes = 0;
      enter(task, task.wrapUp?.told && !task.external ? "idle" : "boundary", event.at);
      break;

    case "message.queued":
      task.mail.push({ id: event.id, when: event.when, sent: false, bytes: byteLength(event.text) });
      break;
    case "message.edited":
      task.mail = current(task.mail).map((message) =>
        message.id === event.id
          ? { ...message, when: event.when ?? message.when, bytes: event.text ? byteLength(event.text) : message.bytes }
          : message,
      );
      break;
    case "message.withdrawn":
      task.mail = task.mail.filter((message) => message.id !== event.id);
      break;
    case "message.delivered":
    case "message.unconfirmed":
    case "message.undelivered": {
      const closed = new Set(event.ids);
      task.mail = task.mail.filter((message) => !closed.has(message.id));
      break;
    }

    case "question.opened":
      task.questions.push({ ...event.question, at: event.at });
      if (event.question.kind === "question") task.questionsAsked += 1;
      updateCall(task, event.question.call, { stage: "asking" });
      break;
    case "question.escalated":
      for (const question of task.questions) if (question.id === event.id) question.to = "people";
      break;
    case "question.answered":
    case "question.expired":
    case "question.cancelled":
      if (event.type === "question.answered") takeAnswer(task, event);
      task.questions = task.questions.filter((question) => question.id !== event.id);
      break;

    case "child.started":
      task.liveChildren.push(event.childId);
      break;
    case "child.asked":
      task.childQuestions.push({ childId: event.childId, questionId: event.questionId });
      task.notices.push({ seq: event.seq, childId: event.childId, questionId: event.questionId });
      break;
    case "child.question_closed":
      task.childQuestions = task.childQuestions.filter(({ questionId }) => questionId !== event.questionId);
      task.notices = task.notices.filter(({ questionId }) => questionId !== event.questionId);
      break;
    case "child.finished":
      task.liveChildren = task.liveChildren.filter((id) => id !== event.childId);
      // An external agent hears from its own subagents by itself.
      if (!task.external) task.notices.push({ seq: event.seq, childId: event.childId, questionId: null });
      stopWaitingFor(task, event.childId);
      break;
    case "descendant.finished":
      stopWaitingFor(task, event.taskId);
      break;
  }
}

function end(task: TaskState, outcome: Outcome, at: Instant): void {
  task.outcome = outcome;
  task.claimed = false;
  enter(task, "idle", at);
}

function startAgain(task: TaskState, { by, limits, retry, at }: EventOf<"task.continued">): void {
  Object.assign(task, { outcome: null, error: null, cancel: null, heldBy: null, pausedBy: null, retry: null });
  Object.assign(task, { revived: true, archived: false, crashes: 0, rejections: 0 });
  delete task.lastReply;
  delete task.emptyReplies;
  if (!retry) {
    task.wrapUp = null;
    delete task.earlierResults;
  }
  if (by.kind === "person") task.continuedByPersonAt = at;
  Object.assign(task.limits, limits);
  enter(task, "boundary", at);
}

function changeModel(task: TaskState, { model, priced, contextWindow }: EventOf<"model.changed">): void {
  if (model !== task.model) {
    task.runModel = model;
    task.retry = null;
  }
  Object.assign(task, { model, priced, contextWindow });
  if (hasSpentNothing(task.usage)) task.usage.costUsd = priced ? 0 : null;
  task.revived ||= task.outcome !== null;
}

function openStep(task: TaskState, event: EventOf<"step.opened">): void {
  task.step = event.step;
  task.attempt = event.attempt;
  const taken = new Set(event.messageIds);
  for (const message of task.mail) {
    if (!taken.has(message.id)) continue;
    message.sent = true;
    delete message.handed;
  }
  task.notices = [];
  delete task.lastReply;
  delete task.resultRestored;
  if (task.wrapUp && event.wrapUp) task.wrapUp.told = true;
  enter(task, "request", event.at);
}

function recordReply(task: TaskState, event: EventOf<"reply.recorded">): void {
  task.calls = callsOf(event.parts).map(({ tool }, index) => ({
    index,
    tool,
    ordered: event.ordered.includes(index),
    stage: "ready",
  }));
  const endsTurn = task.calls.length === 0;
  const answer = answerOf(event.parts);
  const { checked } = event;
  task.lastText = checked?.valid ? checked.text : answer || textOf(event.parts).trim() || task.lastText;
  task.misfit = checked?.valid === false ? checked.text : null;
  if (endsTurn || task.wrapUp?.told) {
    if (!answer) task.lastReply = "empty";
    else if (task.misfit === null && !awaitsSubagents(task)) task.lastReply = "result";
  }
  if (task.lastReply !== "empty") delete task.emptyReplies;
  if (endsTurn) task.crashes = 0;
  task.retry = null;
  task.contextTokens = event.usage.inputTokens + event.usage.outputTokens;
  addUsage(task.usage, event.usage);
  enter(task, endsTurn ? "idle" : "calls", event.at);
}

function updateCall(task: TaskState, index: number | null, change: Partial<OpenCall>): void {
  for (const call of task.calls) if (call.index === index) Object.assign(call, change);
}

function takeAnswer(task: TaskState, { id, answer }: EventOf<"question.answered">): void {
  const call = task.questions.find((question) => question.id === id)?.call ?? null;
  if (answer.decision === "allow")
    updateCall(task, call, { stage: task.external ? "started" : "ready", approved: true });
  const raised = answer.limits;
  if (!raised) return;
  Object.assign(task.limits, raised);
  task.warned = task.warned.filter((name) => raised[name] === undefined);
}

function stopWaitingFor(task: TaskState, id: string): void {
  for (const { wait } of task.calls) {
    if (wait?.taskIds.includes(id))
      wait.taskIds = wait.mode === "any" ? [] : wait.taskIds.filter((other) => other !== id);
  }
}

function keepClock(task: TaskState, at: Instant): void {
  const { clock } = task;
  // Its children work on while it waits for an answer, but not while it is at a limit.
  const waits = task.questions.some(({ kind }) => kind === "limit" || task.liveChildren.length === 0);
  const runs = task.epoch > 0 && !task.outcome && !task.pausedBy && !task.heldBy && !waits;
  if (runs) clock.runningSince ??= at;
  else if (clock.runningSince)
    task.clock = { seconds: clock.seconds + secondsBetween(clock.runningSince, at), runningSince: null };
}
