import type { NewEvent } from "./events";

type EventType = NewEvent["type"];

/**
 * Every event belongs to one group. Code that reads a log first skips the groups that do not concern it, and then
 * switches over all the events that are left. A new event therefore fails to compile here, and, once it has its group,
 * in each reader of that group. Give an event a new group if none fits: most readers must then decide about it.
 */
const GROUP_OF = {
  // The task starts, or starts again.
  "task.created": "start",
  "task.continued": "start",

  // It ends.
  "failure.detected": "ending",
  "task.completed": "ending",
  "task.failed": "ending",
  "task.cancelled": "ending",

  // Someone pauses, resumes or stops it.
  "task.paused": "control",
  "task.resumed": "control",
  "cancel.requested": "control",
  "wrap_up.requested": "control",

  // Its history is taken back, or comes from another task.
  "rewind.requested": "rewind",
  "task.rewound": "rewind",
  "task.undone": "rewind",
  "history.inherited": "rewind",

  // Its name, its model or what it may do without asking changes.
  "task.renamed": "edit",
  "model.changed": "edit",
  "option.chosen": "edit",
  "approvals.changed": "edit",
  "rules.added": "edit",
  "rule.revoked": "edit",

  // Something happens to what it runs on or in, or keeps it from running.
  "task.released": "environment",
  "task.recovered": "environment",
  "task.held": "environment",
  "host.noted": "environment",
  "agent.linked": "environment",
  "worktree.opened": "environment",
  "worktree.prepared": "environment",
  "worktree.closed": "environment",
  "worktree.merged": "environment",
  "worktree.discarded": "environment",
  "files.reverted": "environment",

  // A request to the model begins or fails, or a turn ends.
  "step.opened": "step",
  "request.failed": "step",
  "turn.ended": "step",

  // The model's own words.
  "reply.recorded": "reply",
  "reply.interrupted": "reply",

  // Whether a reply counts as the task's result.
  "result.rejected": "result",
  "empty_reply.rejected": "result",
  "result.superseded": "result",
  "result.restored": "result",

  // Tiller adds to what the model reads, or rewrites it.
  "task.briefed": "context",
  "note.queued": "context",
  "history.compacted": "context",
  "results.shortened": "context",

  // A tool call goes a stage further.
  "call.observed": "call",
  "call.started": "call",
  "call.waiting": "call",
  "call.finished": "call",

  // Something is said to the agent.
  "message.queued": "message",
  "message.edited": "message",
  "input.observed": "message",

  // What became of a message.
  "message.withdrawn": "receipt",
  "message.handed": "receipt",
  "message.delivered": "receipt",
  "message.undelivered": "receipt",
  "message.unconfirmed": "receipt",
  "standing.ended": "receipt",

  // A question, an approval or a limit is opened, passed on or closed.
  "question.opened": "question",
  "question.escalated": "question",
  "question.answered": "question",
  "question.expired": "question",
  "question.cancelled": "question",

  // News of a subagent.
  "child.started": "child",
  "child.asked": "child",
  "child.finished": "child",

  // Information for people, which changes nothing in the run.
  "progress.reported": "report",
  "plan.reported": "report",
  "warning.reported": "report",
  "process.ended": "report",

  // It changes the task's state, and neither people nor the model are shown it.
  "task.claimed": "bookkeeping",
  "task.unheld": "bookkeeping",
  "run.archived": "bookkeeping",
  "failure.dismissed": "bookkeeping",
  "worktree.preparing": "bookkeeping",
  "worktree.assessed": "bookkeeping",
  "files.changed": "bookkeeping",
  "process.started": "bookkeeping",
  "network.reached": "bookkeeping",
  "limit.warned": "bookkeeping",
  "agent.created": "bookkeeping",
  "usage.reported": "bookkeeping",
  "step.interrupted": "bookkeeping",
  "request.charged": "bookkeeping",
  "request.due": "bookkeeping",
  "compaction.started": "bookkeeping",
  "attachments.refused": "bookkeeping",
  "call.woken": "bookkeeping",
  "child.question_closed": "bookkeeping",
  "descendant.finished": "bookkeeping",
} as const satisfies Record<EventType, string>;

type Groups = typeof GROUP_OF;
type Group = Groups[keyof Groups];
type TypeIn<G extends Group> = { [T in keyof Groups]: Groups[T] extends G ? T : never }[keyof Groups];

/** Makes the test for whether an event is in one of these groups. It narrows the event's type either way. */
export function inGroups<G extends Group>(...groups: G[]) {
  const wanted = new Set<Group>(groups);
  return <E extends { type: EventType }>(event: E): event is Extract<E, { type: TypeIn<G> }> =>
    wanted.has(GROUP_OF[event.type]);
}
