import { z } from "zod";
import { Attachment, RefusalCause } from "./attachments";
import { FileView } from "./file-view";
import { FolderInstructions, InstructionFile } from "./instructions";
import { LineComment } from "./line-comments";
import { ForkedFrom, StepSpan } from "./moments";
import { ProcessEnding, RunningProcess } from "./processes";
import { internal } from "./published";
import { Answer, Asked } from "./questions";
import { Inheritance, Retold, RewindOrder, RewoundState, Standpoint } from "./rewind-events";
import * as v from "./vocabulary";

/** The descriptions, and the fields that are not `internal`, are published in the OpenAPI document. */
const event = <T extends string, S extends z.ZodRawShape>(type: T, description: string, shape: S) =>
  z.object({ type: z.literal(type), ...shape }).describe(description);

const step = z.number();
/** Providers reuse call ids, so those are never keys. */
const call = z.number().describe("The call's position in its reply, from 0");
const by = v.Author;
const model = z.string().optional().describe("The model that was asked, if Tiller made the request");
const ids = z.array(z.string()).describe("The ids of the messages");

export const NewEvent = z.discriminatedUnion("type", [
  event("task.created", "The task was started. This is always its first event", {
    ...internal(v.Assignment.shape),
    ...v.Assignment.pick({
      name: true,
      prompt: true,
      attachments: true,
      approvals: true,
      model: true,
      limits: true,
      by: true,
    }).shape,
  }),
  event(
    "task.briefed",
    "The system prompt and the tools of the model's requests were fixed",
    internal({ system: z.string(), tools: z.array(v.ToolSpec), instructions: z.array(InstructionFile).optional() }),
  ),
  event("task.claimed", "A worker took the task", internal({ epoch: z.number(), host: z.string().optional() })),
  event("host.noted", "The only host that can run the task has gone, or is back", { gone: z.boolean() }),
  event("task.released", "Its worker gave the task up, until there is more to do", {}),
  event("task.recovered", "The task was picked up again after its worker crashed", {}),
  event("task.paused", "The task was told to take no further step", { by }),
  event("task.resumed", "The task's pause was ended", { by }),
  event("task.held", "A limit above the task keeps it from its next step", {
    holderId: z.string().describe('The id of the task that has the limit, or "daily limit"'),
  }),
  event("task.unheld", "No limit above the task keeps it from its next step any more", {}),
  event("task.continued", "The task had ended, and was started again", {
    by,
    limits: v.Limits.optional(),
    retry: z.boolean().describe("It had failed, and goes on with its wrap-up and its earlier results"),
    rewinds: z.boolean().optional().describe("A rewind has started it again"),
  }),
  event("rewind.requested", "The task was told to go back. Its calls stop, and its files are restored", {
    by,
    step: step.nullable().describe("The step to take again. Null takes back the latest rewind"),
    ...internal({
      order: RewindOrder,
      before: Standpoint,
      /** The model that it had, if the rewind changes that. */
      modelBefore: z.string().optional(),
      /** The messages that the rewind itself sends. */
      sends: z.array(z.string()),
    }),
  }),
  event("task.rewound", "The task's history, and its files unless it was told otherwise, went back", {
    by,
    step: step.nullable().describe("The step that it takes again. Null if the latest rewind was taken back"),
    undoneSteps: z.array(StepSpan).describe("All the steps that are not in its history now"),
    files: z.int().nullable().describe("How many were restored. Null if they were to stay as they were"),
    forgotten: z.array(z.string()).describe("The ids of all the messages and answers that its history lacks now"),
    ...internal({
      keepsUpTo: z.int(),
      retold: Retold,
      /** What the model is told of the rewind. */
      note: z.string(),
      state: RewoundState,
      /** For an undo after which the model has nothing to do. */
      returnsTo: Standpoint.optional(),
    }),
  }),
  event("task.undone", "A task above was rewound to before it started this one, or that rewind was taken back", {
    undoneBy: z.string().nullable().describe("The id of the task that was rewound. Null once that is taken back"),
  }),
  event("history.inherited", "The task is a fork, and got the history of its source", {
    ...ForkedFrom.shape,
    ...internal({ history: Inheritance, contextTokens: z.number(), note: z.string() }),
  }),
  event("task.renamed", "The task's name was changed or removed", { by, name: z.string().nullable() }),
  event("model.changed", "The next request goes to this model, or to the same one with a corrected window or price", {
    by,
    ...v.ModelChoice.shape,
  }),
  event("approvals.changed", "The task's calls are allowed by this mode from now on", { by, approvals: v.Approvals }),
  event("option.chosen", "A value was chosen for one of an external agent's options. It has yet to confirm that", {
    by,
    option: z.string(),
    name: z.string(),
    value: z.string(),
    valueName: z.string(),
  }),
  event("rules.added", "These permission rules hold for the run. Only its root has this event", {
    by,
    ...v.RunRules.shape,
  }),
  event("rule.revoked", "A rule of the run, or its answer about a host, holds no longer", { by, rule: z.string() }),
  event("run.archived", "The run was archived, or restored from the archive", { archived: z.boolean() }),
  event("task.completed", "The task ended with a result", {}),
  event("task.failed", "The task ended with an error", { error: z.string() }),
  event("failure.dismissed", "A person took the task's failure out of the inbox", { by: v.Author }),
  event("task.cancelled", "The task ended because it was cancelled", {}),
  event("cancel.requested", "The task was told to stop, and ends once its work in flight has", {
    by,
    reason: z.string().nullable(),
  }),
  event("failure.detected", "The task has failed, and stays live only until its checkout is saved", {
    error: z.string(),
  }),
  event("wrap_up.requested", "The task was told to write up what it has", { by }),
  event("limit.warned", "The task came near a limit. A message warns the model", { limit: v.LimitName }),
  event("warning.reported", "People should know this of the task, though it goes on", {
    text: z.string(),
    messageIds: z.array(z.string()).optional().describe("The messages that it is about. It becomes their reason"),
  }),
  event("progress.reported", "The agent said how far it has come", { text: z.string() }),
  event("agent.created", "The task defined a new agent to delegate to", internal({ agent: v.Agent })),
  event("worktree.opened", "The task got a checkout of its own, or went back to work in it", { worktree: v.Worktree }),
  event("worktree.preparing", "The checkout's files are being written, and its set-up command run", {}),
  event("worktree.prepared", "The checkout is ready for work", {
    setupOutput: z.string().optional().describe("The end of what the set-up command printed"),
  }),
  event("worktree.closed", "The work in the checkout was saved, at the end of the task", {
    kept: z.boolean().describe("Its branch was kept"),
    note: z.string(),
  }),
  event("worktree.assessed", "The task's branch, or whether its work is merged, has changed", {
    branch: z.string().nullable(),
    state: v.MergeState,
  }),
  event("worktree.merged", "The task's work was merged", { by, into: z.string(), commit: z.string() }),
  event("worktree.discarded", "The task's checkout was removed", { by, note: z.string() }),
  event("files.changed", "The task's changes to files are now these, in all", { changes: v.ChangeSummary }),
  event("files.reverted", "The task's changes to some files were taken back", {
    by,
    paths: z.array(z.string()).describe("The first hundred"),
    files: z.int(),
  }),

  event("process.started", "A command began to run in the background", {
    ...RunningProcess.pick({ id: true, command: true, sandboxed: true }).shape,
    ...internal({ host: z.string() }),
  }),
  event("process.ended", "A background process ended", {
    id: z.int(),
    command: z.string().describe("Its start"),
    ending: ProcessEnding,
    output: z.string().describe("The end of what it printed"),
  }),
  event("network.reached", "A sandboxed command or web_fetch was let through to a host", {
    step,
    host: z.string().describe("With its port"),
  }),

  event("agent.linked", "More became known of an external agent", internal(v.Link.shape)),
  event("input.observed", "An external agent was told something outside Tiller", { text: z.string() }),
  event("usage.reported", "An external agent said what it has spent since its last report", {
    usage: v.Usage,
    context: v.ContextSize.optional(),
    spentAt: v.Timestamp.optional().describe("When it was spent, if that may be long before this event"),
    /** `isCounted` says that the record of spend already has the usage with this id. */
    ...internal({ usageId: z.string().optional(), isCounted: z.boolean().optional() }),
  }),
  event("plan.reported", "The agent gave its whole plan", { entries: v.Plan }),
  event("turn.ended", "An external agent ended its turn", {
    rests: z.boolean().describe("It stays, and waits to be told more"),
    ...internal({ checked: v.Checked.optional() }),
  }),

  event("step.opened", "A request to the model began", {
    step,
    attempt: z.number().describe("From 1. A step whose request is repeated is opened again"),
    messageIds: z.array(z.string()).describe("The messages that this request is the first to carry"),
    ...internal({
      /** The sequence numbers of the `child.asked` and `child.finished` events that this request announces. */
      notices: z.array(z.number()),
      wrapUp: z.boolean(),
    }),
  }),
  event("step.interrupted", "The step's work in flight was told to stop, for a message that is sent now", {}),
  event("request.failed", "A request to the model failed, and will be repeated", {
    step,
    error: z.string(),
    retryAt: z.string(),
    busy: z.boolean().describe("The provider is rate-limited or overloaded, so this counts as no failure"),
  }),
  event("request.charged", "A request gave no reply that is kept, but its provider bills it", {
    usage: v.Usage,
    model,
  }),
  event("request.due", "The wait after a failed request is over", {}),
  event("reply.recorded", "The model's whole reply arrived", {
    step,
    parts: z.array(v.ReplyPart),
    usage: v.Usage,
    model,
    ...internal({
      ordered: z.array(call),
      checked: v.Checked.optional(),
      /** Of each call's tool and input. Version 0.1.0 stored none. */
      fingerprints: z.array(z.number()).optional(),
    }),
  }),
  event("result.rejected", "The reply did not fit the output schema, so the model is asked again", {
    fault: z.string(),
  }),
  event("empty_reply.rejected", "The model ended its turn with no text, and is asked again", {}),
  event("result.superseded", "The latest reply would have been the result, but the task takes another step", {}),
  event("result.restored", "Only empty replies followed an earlier result, so that is the result again", {}),
  event("note.queued", "Tiller has words of its own for the next request. They are no message, and have no receipt", {
    text: z.string(),
    /** The text is these folders' instructions. It joins the open step's request, and may be empty. */
    ...internal({ instructions: FolderInstructions.optional() }),
  }),
  event("compaction.started", "The model was asked to summarise its history", {}),
  event("history.compacted", "A summary took the place of every reply so far, and of what came before each", {
    summary: z.string(),
    usage: v.Usage,
    model,
    /** The latest reply stays in the history with its results, because the model has not read those yet. */
    ...internal({ keepsUnread: z.boolean() }),
  }),
  event("results.shortened", "The provider refused a request as too long, so the unread results were cut", {
    bytes: z.number().describe("Their new size in all"),
  }),
  event("attachments.refused", "The provider refused a request for its attachments, so the next has less of them", {
    cause: RefusalCause,
  }),
  event("reply.interrupted", "A reply was cut short", { step, text: z.string().describe("As much as had arrived") }),

  event("call.started", "A call that is unsafe to repeat began. Other calls have no such event", { step, call }),
  event("call.observed", "An external agent made a call. A later event for the same call says more of it", {
    step,
    call,
    ref: z.string().describe("The agent's own id for the call"),
    tool: z.string(),
    input: z.string().describe("JSON text"),
    diff: z.string().optional(),
    ...internal({ fingerprint: z.number().optional() }),
  }),
  event("call.waiting", "A call began to wait for other tasks", { step, call, ...internal({ wait: v.Wait }) }),
  event("call.woken", "A call's wait for other tasks ended", { step, call, ...internal({ cause: v.WakeCause }) }),
  event("call.finished", "A call got its result", {
    step,
    call,
    outcome: v.CallOutcome,
    output: z.string().describe("What the model reads"),
    attachments: z.array(Attachment).optional().describe("The images that the result has"),
    cut: z.boolean().optional().describe("The output is cut, and getOutput gives the whole"),
    ...internal({
      /** The notices that `output` already tells. */
      announced: z.array(z.number()).optional(),
      file: FileView.optional(),
      /** Equal for calls with the same input and the same result. */
      fingerprint: z.number().optional(),
    }),
  }),

  event("message.queued", "A message for the task was accepted", {
    id: z.string(),
    text: z.string(),
    comments: z.array(LineComment).optional(),
    attachments: z.array(Attachment).optional(),
    when: v.Timing,
    author: v.Author,
    copyOf: z
      .string()
      .optional()
      .describe("The undelivered message that a retry or a rewind sends again, or the one of a fork's source"),
    standing: z.boolean().optional().describe("It is for the task's descendants too, present and future"),
    original: v.MessageAddress.optional().describe("The standing message that this is a copy of"),
  }),
  event("message.edited", "A queued message's text or timing was changed", {
    id: z.string(),
    text: z.string().optional(),
    comments: z.array(LineComment).optional().describe("With a new text: the comments that the message still has"),
    when: v.Timing.optional(),
    by: by.optional(),
  }),
  event("message.withdrawn", "A queued message was taken back", {
    id: z.string(),
    by: by.optional(),
    answerTo: z.string().optional().describe("The question that its text has answered instead"),
  }),
  event("standing.ended", "A standing message was withdrawn, so no more subagents get it", {
    id: z.string(),
    by: by.optional(),
  }),
  event("message.handed", "An external agent has the messages, but may not have put them in a request yet", { ids }),
  event("message.unconfirmed", "An external agent has the messages, and will not say whether its model read them", {
    ids,
    reason: z.string(),
  }),
  event("message.delivered", "The model replied to a request that carried the messages", { ids }),
  event("message.undelivered", "The messages will not reach the model", { ids, reason: z.string() }),

  event("question.opened", "The task asked a question, needs an approval, stopped at a limit, or is stuck", {
    question: Asked,
  }),
  event("question.escalated", "A question for the parent agent was put to people instead", { id: z.string() }),
  event("question.answered", "A question was answered", { id: z.string(), answer: Answer, by }),
  event("question.expired", "A question got no answer in time", { id: z.string() }),
  event("question.cancelled", "A question no longer needs an answer", { id: z.string() }),

  event("child.started", "A subagent of the task was started, or started again", {
    childId: z.string(),
    call: call.nullable(),
  }),
  event("child.asked", "A subagent put a question to this task", {
    childId: z.string(),
    questionId: z.string(),
    notice: z.string().describe("What the model is told"),
  }),
  event("child.question_closed", "A subagent's question is no longer this task's to answer", {
    questionId: z.string(),
  }),
  event("child.finished", "A subagent ended", {
    childId: z.string(),
    notice: z.string().describe("What the model is told"),
    undone: z.boolean().optional().describe("A rewind has undone its start, so the model is told nothing"),
  }),
  event("descendant.finished", "A task further down, for which a call or a rewind waits, ended", {
    taskId: z.string(),
  }),
]);

/** An event before it has its place in a log. */
export type NewEvent = z.infer<typeof NewEvent>;

/** An event's place in its task's log. */
export const LogPosition = z.object({ seq: z.int().describe("From 1, without gaps"), at: v.Timestamp });

export const TaskEvent = NewEvent.and(LogPosition);
export type TaskEvent = z.infer<typeof TaskEvent>;

export type EventOf<T extends NewEvent["type"]> = Extract<TaskEvent, { type: T }>;
