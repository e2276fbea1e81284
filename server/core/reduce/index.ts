import { current, Immer } from "immer";
import type { TaskEvent } from "@/server/core/events";
import { contentBytes, editedContent } from "@/server/core/message-content";
import type { TaskState } from "@/server/core/state";
import { addUsage, addUsageKeepingCost } from "@/server/core/usage";
import { applyApprovals } from "./approvals";
import { applyExternal } from "./external";
import { applyFiles } from "./files";
import { trackHighlights } from "./highlights";
import { changeModel, end, keepClock, loseWorker, startAgain } from "./lifecycle";
import { endBackoff, enter } from "./phases";
import { applyProcess } from "./processes";
import { trackRepetition } from "./repetition";
import { applyRewind } from "./rewinds";
import { openStep, recordReply, stopWaitingFor, takeAnswer, updateCall } from "./steps";

const { produce } = new Immer({ autoFreeze: false });

/** The state after an event. It leaves the given state as it was. */
export function reduce(state: TaskState, event: TaskEvent): TaskState {
  return produce(state, (task) => {
    trackRepetition(task, event);
    trackHighlights(task, event);
    apply(task, event);
    task.seq = event.seq;
    task.updatedAt = event.at;
    keepClock(task, event.at);
  });
}

function apply(task: TaskState, event: TaskEvent): void {
  switch (event.type) {
    case "task.created":
    case "plan.reported":
    case "warning.reported":
    case "network.reached":
    case "results.shortened":
      break;
    case "task.briefed":
      if (event.instructions) task.instructionsAt = [event.seq];
      break;
    case "note.queued":
      if (event.instructions) (task.instructionsAt ??= []).push(event.seq);
      if (task.external) task.unsentNotes.push(event.text);
      break;
    case "task.claimed":
      task.epoch = event.epoch;
      task.claimed = true;
      if (event.host) task.host = event.host;
      task.hostGone = false;
      break;
    case "host.noted":
      task.hostGone = event.gone;
      break;
    case "task.recovered":
    case "task.released":
      loseWorker(task, event);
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
    case "attachments.refused":
      if (event.cause === "no_images") task.refusesImages = true;
      break;
    case "model.changed":
      changeModel(task, event);
      break;
    case "approvals.changed":
    case "rules.added":
    case "rule.revoked":
      applyApprovals(task, event);
      break;
    case "run.archived":
      task.archived = event.archived;
      task.revived = true;
      break;
    case "failure.dismissed":
      task.failureDismissed = true;
      task.revived = true;
      break;
    case "task.completed":
      end(task, "completed", event.at);
      break;
    case "task.failed":
      task.ending = { outcome: "failed", reason: event.error };
      end(task, "failed", event.at);
      break;
    case "task.cancelled":
      end(task, "cancelled", event.at);
      break;
    case "cancel.requested":
      task.ending = { outcome: "cancelled", by: event.by, reason: event.reason };
      break;
    case "failure.detected":
      task.ending = { outcome: "failed", reason: event.error };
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
    case "worktree.preparing":
    case "worktree.prepared":
    case "worktree.closed":
    case "worktree.assessed":
    case "worktree.merged":
    case "worktree.discarded":
    case "files.changed":
    case "files.reverted":
      applyFiles(task, event);
      break;

    case "process.started":
    case "process.ended":
      applyProcess(task, event);
      break;

    case "rewind.requested":
    case "task.rewound":
    case "task.undone":
    case "history.inherited":
      applyRewind(task, event);
      break;

    case "input.observed":
    case "agent.linked":
    case "option.chosen":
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
    case "request.charged":
      // A gateway reports the cost of whole replies only. One interruption must not fail a task that has a cost limit.
      addUsageKeepingCost(task.usage, event.usage);
      delete task.lostRequest;
      break;
    case "request.due":
      endBackoff(task, event.at);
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
      task.emptyReplies += 1;
      enter(task, "boundary", event.at);
      break;
    case "result.superseded":
      task.earlierResults.push(task.lastText);
      break;
    case "result.restored":
      task.lastText = task.earlierResults.pop() ?? "";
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
      task.lastReply = null;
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
      task.mail.push({ id: event.id, when: event.when, sent: false, bytes: contentBytes(event) });
      if (event.standing && !event.original) task.standing.push(event.id);
      break;
    case "standing.ended":
      task.standing = task.standing.filter((id) => id !== event.id);
      task.revived ||= task.outcome !== null;
      break;
    case "message.edited": {
      const content = editedContent(event);
      task.mail = current(task.mail).map((message) =>
        message.id === event.id
          ? { ...message, when: event.when ?? message.when, bytes: content ? contentBytes(content) : message.bytes }
          : message,
      );
      break;
    }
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
      if (!task.external && !event.undone)
        task.notices.push({ seq: event.seq, childId: event.childId, questionId: null });
      stopWaitingFor(task, event.childId);
      break;
    case "descendant.finished":
      stopWaitingFor(task, event.taskId);
      break;
    default:
      event satisfies never;
  }
}
