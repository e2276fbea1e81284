import { APPROVAL_MODES, hostOf } from "./approvals";
import { DAILY_LIMIT } from "./daily-limit";
import { inGroups } from "./event-groups";
import type { TaskEvent } from "./events";
import { howItEnded } from "./processes";
import { rulesIn, type Answer } from "./questions";
import type { Question } from "./shapes";
import { count } from "./text";
import type { Author } from "./vocabulary";

/**
 * One line of a transcript in Tiller's own words.
 * `output` is what goes with it, such as what a command printed, and is folded unless `showsOutput`.
 * `outlastsRewind` marks what still holds when the step that it came in is undone.
 */
export type Note = {
  tone: "plain" | "done" | "failure";
  text: string;
  output?: string;
  showsOutput?: true;
  outlastsRewind?: true;
};

const hasNoNote = inGroups("call", "message", "receipt", "child", "bookkeeping");

/** The events whose notes tell of a name, a model, a rule or a limit. */
const SETTINGS = new Set<TaskEvent["type"]>([
  "task.renamed",
  "model.changed",
  "option.chosen",
  "approvals.changed",
  "rule.revoked",
  "question.answered",
]);

/** `who` names an author for the reader. `afterCall` says that the transcript has a call before this event. */
export function noteOf(event: TaskEvent, who: (author: Author) => string, afterCall: boolean): Note | null {
  const text = textOf(event, who, afterCall);
  if (!text) return null;
  if (event.type === "task.failed" || event.type === "request.failed") return { tone: "failure", text };
  if (event.type === "worktree.prepared" && event.setupOutput)
    return { tone: "plain", text, output: event.setupOutput };
  if (event.type === "process.ended")
    return { tone: "plain", text, output: event.output || undefined, outlastsRewind: true };
  if (event.type === "warning.reported" && text.includes("\n")) {
    const [first = "", ...rest] = text.split("\n");
    return { tone: "plain", text: first, output: rest.join("\n"), showsOutput: true };
  }
  if (SETTINGS.has(event.type)) return { tone: "plain", text, outlastsRewind: true };
  return { tone: event.type === "task.completed" ? "done" : "plain", text };
}

function textOf(event: TaskEvent, who: (author: Author) => string, afterCall: boolean): string | null {
  if (hasNoNote(event)) return null;
  switch (event.type) {
    case "task.completed":
      return "Finished";
    case "task.failed":
      return `Failed. ${event.error}`;
    case "task.cancelled":
      return "Cancelled. What it had done is kept.";
    case "task.recovered":
      return "Picked up again after a crash";
    case "task.paused":
      return `${who(event.by)} paused it`;
    case "task.resumed":
      return `${who(event.by)} resumed it`;
    case "task.continued":
      return event.rewinds ? null : `${who(event.by)} ${event.retry ? "retried" : "continued"} it`;
    case "task.undone":
      return event.undoneBy
        ? "A task above it was rewound to before it started, and no longer knows of it"
        : "That rewind was undone, so the tasks above know of it again";
    case "history.inherited":
      return `It began as a fork, with the history that its source had before step ${event.step}`;
    case "task.renamed":
      return event.name === null ? `${who(event.by)} removed its name` : `${who(event.by)} renamed it to ${event.name}`;
    case "model.changed":
      return event.by.kind === "person"
        ? `${who(event.by)} changed its model to ${event.model}`
        : `The context window or the price of ${event.model} has changed in the configuration`;
    case "approvals.changed":
      return `${who(event.by)} changed its approvals to ${APPROVAL_MODES[event.approvals].label}`;
    case "rule.revoked":
      return `${who(event.by)} revoked the run's rule ${event.rule}`;
    case "option.chosen":
      return `${who(event.by)} chose ${event.valueName} for ${event.name}`;
    case "empty_reply.rejected":
      return "The reply was empty, so the model was asked again";
    case "result.restored":
      return "The model gave only empty replies, so its earlier result stands";
    case "results.shortened":
      return "The latest results were too long for the model, and were shortened";
    case "task.held":
      return `Held, because ${event.holderId === DAILY_LIMIT ? "all runs together reached the daily spend limit" : "a task above it reached a limit"}`;
    case "cancel.requested":
      return `${who(event.by)} stopped it${event.reason ? `: ${event.reason}` : ""}`;
    case "wrap_up.requested":
      return `${who(event.by)} asked it to wrap up`;
    case "worktree.opened":
      return `Working in its own checkout, on the branch ${event.worktree.branch}`;
    case "worktree.prepared":
      return event.setupOutput === undefined ? null : "The set-up command has run";
    case "worktree.merged":
      return `${who(event.by)} merged its work into ${event.into}`;
    case "worktree.discarded":
      return `${who(event.by)} discarded its checkout. ${event.note}`;
    case "files.reverted":
      return `${who(event.by)} reverted its changes to ${event.files > 3 ? count(event.files, "file") : event.paths.join(", ")}`;
    case "host.noted":
      return event.gone ? "Its host is gone, and it can run nowhere else" : "Its host is back";
    case "agent.linked":
      return event.lost === undefined ? null : event.lost ? "Lost contact with its process" : "Back in contact";
    case "progress.reported":
      // A built-in agent's note shows as the call that made it.
      return afterCall ? null : event.text;
    case "warning.reported":
      return event.text;
    case "process.ended":
      return `Background process ${event.id}, ${event.command}, ${howItEnded(event.ending, who)}`;
    case "worktree.closed":
      return event.note;
    case "result.rejected":
      return `The result did not fit its schema, and was sent back: ${event.fault}`;
    case "reply.interrupted":
      return "The reply was interrupted here";
    case "request.failed":
      return `${event.error} Retrying after ${Math.ceil((Date.parse(event.retryAt) - Date.parse(event.at)) / 1000)}s.`;
    case "question.opened":
      if (event.question.kind === "stuck") return `Stuck. ${event.question.text}`;
      return event.question.limit ? `Stopped at its limit. ${event.question.text}` : null;
    case "question.answered":
      return event.answer.limits ? `${who(event.by)} raised the limit` : aboutRules(event.answer, who(event.by));
    case "task.created":
    case "rules.added":
    case "rewind.requested":
    case "task.rewound":
    case "failure.detected":
    case "task.released":
    case "step.opened":
    case "turn.ended":
    case "reply.recorded":
    case "result.superseded":
    case "task.briefed":
    case "note.queued":
    case "history.compacted":
    case "question.escalated":
    case "question.expired":
    case "question.cancelled":
    case "plan.reported":
      return null;
  }
}

function aboutRules(answer: Answer, name: string): string | null {
  const rules = rulesIn(answer);
  if (rules.length === 0) return null;
  const [noun, pronoun] = rules.length === 1 ? ["rule", "It"] : ["rules", "They"];
  const added = `${name} added the ${noun} ${rules.join(", ")}`;
  return answer.ruleScope === "run"
    ? `${added} for this run. ${pronoun} can be revoked under Details.`
    : `${added}. ${pronoun} can be revoked in Settings.`;
}

/** A question about a host has no call to show it, so it has a note, which says how it stands now. */
export function hostNoteOf(question: Question | undefined, who: (author: Author) => string): Note | null {
  const host = question && hostOf(question);
  if (!host) return null;
  const { status, answer, answeredBy } = question;
  const unanswered = status === "open" ? "That waits for an answer" : "Nobody answered";
  const outcome = answeredBy
    ? `${who(answeredBy)} ${answer?.decision === "allow" ? "allowed" : "denied"} that`
    : unanswered;
  return { tone: "plain", text: `It asked to reach ${host}. ${outcome}.`, outlastsRewind: true };
}
