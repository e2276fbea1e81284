import { z } from "zod";
import { FileView } from "./file-view";
import type { Instant } from "./time";
import * as v from "./vocabulary";

const event = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.object({ type: z.literal(type), ...shape });

const step = z.number();
/** A call's position in its reply. Providers reuse call ids, so those are never keys. */
const call = z.number();
const by = v.Author;

export const Fact = z.discriminatedUnion("type", [
  event("task.created", v.Assignment.shape),
  event("task.briefed", { system: z.string(), tools: z.array(v.ToolSpec) }),
  event("task.claimed", { epoch: z.number(), host: z.string().optional() }),
  event("host.noted", { gone: z.boolean() }),
  event("task.released", {}),
  event("task.recovered", {}),
  event("task.paused", { by }),
  event("task.resumed", { by }),
  event("task.held", { holderId: z.string() }),
  event("task.unheld", {}),
  /** With `retry`, a failed task goes on with the same job: its wrap-up and its earlier results still hold. */
  event("task.continued", { by, limits: v.Limits.optional(), retry: z.boolean() }),
  event("task.renamed", { by, name: z.string().nullable() }),
  /** Its next request goes to this model. It may be the same one, with a corrected window or price. */
  event("model.changed", { by, ...v.ModelChoice.shape }),
  event("run.archived", { archived: z.boolean() }),
  event("task.completed", {}),
  event("task.failed", { error: z.string() }),
  event("task.cancelled", {}),
  event("cancel.requested", { by, reason: z.string().nullable() }),
  /** The task has failed, and stays live only until its worktree is saved. `task.failed` follows. */
  event("failure.detected", { error: z.string() }),
  event("wrap_up.requested", { by }),
  event("limit.warned", { limit: v.LimitName }),
  /** Something that people should know of the task, which does not stop it. */
  event("warning.reported", { text: z.string() }),
  event("progress.reported", { text: z.string() }),
  event("agent.created", { agent: v.Agent }),
  event("worktree.opened", { worktree: v.Worktree }),
  event("worktree.closed", { kept: z.boolean(), note: z.string() }),

  event("agent.linked", v.Link.shape),
  event("input.observed", { text: z.string() }),
  event("usage.reported", { usage: v.Usage, context: v.ContextSize.optional() }),
  event("plan.reported", { entries: v.Plan }),
  event("turn.ended", { rests: z.boolean(), checked: v.Checked.optional() }),

  event("step.opened", {
    step,
    attempt: z.number(),
    messageIds: z.array(z.string()),
    /** The sequence numbers of the `child.asked` and `child.finished` events that this request announces. */
    notices: z.array(z.number()),
    wrapUp: z.boolean(),
  }),
  event("step.interrupted", {}),
  /** `busy` says that the provider is at a rate limit or overloaded, which is waited out and not counted as a failure. */
  event("request.failed", { step, error: z.string(), retryAt: z.string(), busy: z.boolean() }),
  event("request.due", {}),
  event("reply.recorded", {
    step,
    parts: z.array(v.ReplyPart),
    usage: v.Usage,
    ordered: z.array(call),
    checked: v.Checked.optional(),
  }),
  event("result.rejected", { fault: z.string() }),
  /** The model ended its turn with no text, and is asked again. */
  event("empty_reply.rejected", {}),
  /** The latest reply would have been the result, but the task takes another step. */
  event("result.superseded", {}),
  /** Only empty replies followed the latest earlier result, so that is the result again. */
  event("result.restored", {}),
  /** Tiller's own words for the model, in its next request. A note is no message, and has no receipt. */
  event("note.queued", { text: z.string() }),
  event("compaction.started", {}),
  /**
   * The summary stands for every reply so far, and for what came before each. With `keepsUnread`, the latest
   * reply stays in the history, with its results, which the model has not read yet.
   */
  event("history.compacted", { summary: z.string(), usage: v.Usage, keepsUnread: z.boolean() }),
  /** The provider refused a request as too long. The results that the model has not read yet are cut to `bytes` in all. */
  event("results.shortened", { bytes: z.number() }),
  event("reply.interrupted", { step, text: z.string() }),

  event("call.started", { step, call }),
  /** An external agent's call. A later one with the same `call` says more of it. */
  event("call.observed", {
    step,
    call,
    ref: z.string(),
    tool: z.string(),
    input: z.string(),
    diff: z.string().optional(),
  }),
  event("call.waiting", { step, call, wait: v.Wait }),
  event("call.woken", { step, call, cause: v.WakeCause }),
  event("call.finished", {
    step,
    call,
    outcome: v.CallOutcome,
    /** What the model reads. */
    output: z.string(),
    /** Set when `output` is cut, and the whole can be loaded on demand. */
    cut: z.boolean().optional(),
    /** The notices that `output` already tells. */
    announced: z.array(z.number()).optional(),
    file: FileView.optional(),
  }),

  event("message.queued", {
    id: z.string(),
    text: z.string(),
    when: v.Timing,
    author: v.Author,
    /** The undelivered message that a retry sends again. */
    copyOf: z.string().optional(),
  }),
  event("message.edited", {
    id: z.string(),
    text: z.string().optional(),
    when: v.Timing.optional(),
    by: by.optional(),
  }),
  /** `answerTo` is the question that its text has answered instead. */
  event("message.withdrawn", { id: z.string(), by: by.optional(), answerTo: z.string().optional() }),
  /** An external agent has them, and is not yet known to have put them in a request. */
  event("message.handed", { ids: z.array(z.string()) }),
  event("message.unconfirmed", { ids: z.array(z.string()), reason: z.string() }),
  event("message.delivered", { ids: z.array(z.string()) }),
  event("message.undelivered", { ids: z.array(z.string()), reason: z.string() }),

  event("question.opened", { question: v.Asked }),
  event("question.escalated", { id: z.string() }),
  event("question.answered", { id: z.string(), answer: v.Answer, by }),
  event("question.expired", { id: z.string() }),
  event("question.cancelled", { id: z.string() }),

  event("child.started", { childId: z.string(), call: call.nullable() }),
  event("child.asked", { childId: z.string(), questionId: z.string(), notice: z.string() }),
  event("child.question_closed", { questionId: z.string() }),
  event("child.finished", { childId: z.string(), notice: z.string() }),
  event("descendant.finished", { taskId: z.string() }),
]);

/** An event before it has its place in a log. */
export type Fact = z.infer<typeof Fact>;

export type TaskEvent = Fact & { seq: number; at: Instant };

export type EventOf<T extends Fact["type"]> = Extract<TaskEvent, { type: T }>;
