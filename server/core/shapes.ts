import { z } from "zod";
import { OptionSummary, OptionView } from "./agent-options";
import { Attachment } from "./attachments";
import { EndingToRead } from "./attention";
import { LineComment } from "./line-comments";
import { ForkedFrom, StepSpan } from "./moments";
import { RunningProcess } from "./processes";
import { internal, publishedAs } from "./published";
import { Answer, OpenQuestion } from "./questions";
import * as v from "./vocabulary";

// Tasks, messages, questions and refusals, as the API sends them. A field is stable unless it is marked `internal`.

export const Activity = z.object({
  text: z.string().describe("What it is doing, for people"),
  since: v.Timestamp,
  ...internal({
    kind: z.enum(["working", "waiting", "needs_you", "paused", "completed", "failed", "cancelled"]),
    /** When a task that waits to repeat a request will do so. */
    until: v.Timestamp.optional(),
  }),
});
export type Activity = z.infer<typeof Activity>;

/** The core knows no driver's name. The OpenAPI document lists the names from the registry. */
export const DriverName = z.string();

/** A task without its long texts: what a list or a live frame carries. Of two, the higher `seq` is the newer. */
export const TaskSummary = z.object({
  id: z.string(),
  parentId: z.string().nullable(),
  rootId: z.string(),
  agent: z.string(),
  name: z.string().nullable(),
  title: z.string().describe("The start of its prompt"),
  model: z.string(),
  agentOptions: z.array(OptionSummary).describe("An external agent's own choices, such as its model and its mode"),
  driver: DriverName,
  external: z.boolean().describe("Its agent has a loop of its own"),
  can: v.Abilities,
  takesAttachments: z.boolean().describe("If not, a message that has any is refused"),
  takesImages: z.boolean().describe("If not, its model gets a note in place of each image"),
  account: z.string().describe("Whose run it is"),
  private: z.boolean(),
  status: v.TaskStatus,
  activity: Activity,
  step: z.int(),
  seq: z.int().describe("The number of its latest event"),
  isolated: z.boolean().describe("It works in a checkout of its own"),
  branch: z.string().nullable().describe("The git branch that has its changes, if it works in a checkout"),
  changes: v.ChangeCount.nullable().describe("The size of its changes to files. Null until it has made one"),
  mergeState: v.MergeState.nullable().describe("Null unless it has worked in a checkout of its own, and has ended"),
  forkedFrom: ForkedFrom.nullable().describe("The task that it is a fork of, which may have been deleted since"),
  undoneSteps: z.array(StepSpan).describe("The steps that rewinds have taken out of its history"),
  approvals: v.Approvals.describe("How much it may do without asking"),
  runRules: v.RunRules.optional().describe("The rules that hold for its run alone. Only a root has any"),
  limits: v.Limits,
  usage: v.Usage.describe("Its own. The cost is null where the price is unknown"),
  createdAt: v.Timestamp,
  updatedAt: v.Timestamp,
  ...internal({
    ordinal: z.int(),
    /** It differs whenever the task's changes do. */
    changesVersion: z.string().nullable(),
    workspace: z.string(),
    priority: z.number(),
    revived: z.boolean(),
    archived: z.boolean(),
    contextTokens: z.number(),
    contextWindow: z.number().nullable(),
    questions: z.array(OpenQuestion),
    progress: z.string().nullable(),
    processes: z.array(RunningProcess),
    /** It has failed, and is live only until its work is saved. */
    failing: z.boolean(),
    wrappingUp: z.boolean(),
    paused: z.boolean(),
    queuedMessages: z.int(),
    earlierResultCount: z.int(),
    /** How many standing messages that were sent to this task are in force. */
    standingCount: z.int(),
    /** A rewind is stopping its calls, or restoring its files. */
    rewinding: z.boolean(),
    /** `step` is null if it took back the rewind before it. */
    lastRewind: z.object({ by: v.Author, step: z.int().nullable(), at: v.Timestamp }).nullable(),
    /** A rewind of a task above has undone its start. */
    undone: z.boolean(),
    /** The start of its result. Empty unless it is completed. */
    resultStart: z.string(),
    endingToRead: EndingToRead.nullable(),
    /** The start of its error, while it waits in the inbox for having failed. */
    openFailure: z.string().nullable(),
  }),
});
export type TaskSummary = z.infer<typeof TaskSummary>;

export const Task = TaskSummary.extend({
  agentOptions: z.array(OptionView).describe("An external agent's own choices, with the values that it offers"),
  prompt: z.string(),
  result: z.string().nullable(),
  earlierResults: z.array(z.string()).describe("The replies that would have been the result had no message come"),
  error: z.string().nullable(),
});
export type Task = z.infer<typeof Task>;

export const Message = z
  .object({
    id: z.string(),
    taskId: z.string(),
    text: z.string().describe("It may be empty if there are comments or attachments"),
    comments: z.array(LineComment),
    attachments: z.array(Attachment),
    when: v.Timing,
    status: v.MessageStatus,
    step: z.int().nullable(),
    reason: z
      .string()
      .nullable()
      .describe("Why it was not delivered, or what the model did not get of its attachments"),
    author: v.Author,
    withdrawnBy: v.Author.nullable(),
    hurriedBy: v.Author.nullable().describe("Who changed its timing to now"),
    answerTo: z.string().nullable().describe("The question that it was withdrawn to answer"),
    standing: z.boolean().describe("It was sent as a standing message, or is a copy of one"),
    original: v.MessageAddress.nullable().describe("The standing message that it is a copy of"),
    at: v.Timestamp,
  })
  // Generated clients are to allow more fields, as they do for any shape that has internal ones.
  .meta({ additionalProperties: {} });
export type Message = z.infer<typeof Message>;

/** A standing message that is in force, and what has become of it in each task that it is for. */
export const StandingMessage = z.object({
  message: Message.describe("The original. Withdraw this to end it"),
  receipts: z.array(
    z.object({
      taskId: z.string(),
      status: v.MessageStatus.nullable().describe("Null for a live task that takes no messages"),
      step: z.int().nullable(),
    }),
  ),
});
export type StandingMessage = z.infer<typeof StandingMessage>;

/** A file that several live tasks have changed, in one workspace or in checkouts of it. */
export const Overlap = z.object({ workspace: z.string(), path: z.string(), taskIds: z.array(z.string()) });
export type Overlap = z.infer<typeof Overlap>;

export const Question = OpenQuestion.extend({
  taskId: z.string(),
  status: v.QuestionStatus,
  answer: Answer.nullable(),
  answeredBy: v.Author.nullable(),
});
export type Question = z.infer<typeof Question>;

const RefusalCode = z.enum([
  "invalid_input",
  "unauthenticated",
  "forbidden",
  "not_found",
  "id_conflict",
  "conflict",
  "task_finished",
  "task_live",
  "already_sent",
  "question_closed",
  "unsupported",
  "stale",
  "too_large",
  "limit_reached",
  "unavailable",
  "outcome_unknown",
]);

const RefusalReason = z.object({
  code: publishedAs(RefusalCode, z.string()),
  message: z.string(),
  status: v.TaskStatus.optional(),
  paths: z.array(z.string()).optional().describe("The files that are in conflict, or in the way"),
  fields: z
    .array(z.object({ path: z.string(), message: z.string() }))
    .optional()
    .describe("What is wrong with each field of the input"),
});

export const Refusal = z.object({ error: RefusalReason });

export const ControlResult = z.object({
  taskId: z.string(),
  error: RefusalReason.optional().describe("Why the task goes on as it was"),
});
export type ControlResult = z.infer<typeof ControlResult>;

/** A task after a cancel, pause, resume or wrap-up. */
export const ControlledTask = Task.extend({
  results: z.array(ControlResult).describe("One for each live task that the request reached"),
});
export type ControlledTask = z.infer<typeof ControlledTask>;

/** The outcome of pausing or resuming every task. */
export const ControlledAll = z.object({
  tasks: z.int().describe("How many it changed"),
  refusals: z.array(ControlResult).describe("Those that it could not"),
});
export type ControlledAll = z.infer<typeof ControlledAll>;

/** For one recipient of a broadcast: its copy of the message, or why it has none. */
export const BroadcastResult = z.object({
  taskId: z.string(),
  message: Message.optional(),
  error: RefusalReason.optional(),
});
export type BroadcastResult = z.infer<typeof BroadcastResult>;

/** A permission rule that a person made from an approval. It applies in one workspace until it is revoked. */
export const SavedRule = z.object({
  id: z.string(),
  rule: z.string(),
  workspace: z.string(),
  by: z.string(),
  at: v.Timestamp,
});
export type SavedRule = z.infer<typeof SavedRule>;

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable().describe("The cursor of the next page") });
export type Page<Item> = z.infer<ReturnType<typeof pageOf<z.ZodType<Item>>>>;
