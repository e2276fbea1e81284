import { z } from "zod";
import { AttachmentIds } from "./attachments";
import { LIMITS } from "./limits";
import { DiffSide, Surroundings } from "./line-comments";
import { internal } from "./published";
import { Answer } from "./questions";
import { accept, refuse, type Result } from "./refusal";
import { byteLength } from "./text";
import { describeIssue, pathOf, validate } from "./validation";
import { Approvals, type JsonObject, Limits, QuestionStatus, TaskStatus, Timing } from "./vocabulary";

export const Id = z.string().regex(/^[\w-]{1,128}$/, "must be 1 to 128 letters, digits, _ or -");

const OVER_TEXT_LIMIT = { error: "is over the limit of 1 MiB", params: { tooLarge: true } };

const isWritten = (text: string): boolean => /\S/.test(text);

const TextOrBlank = z.string().refine((text) => byteLength(text) <= LIMITS.textBytes, OVER_TEXT_LIMIT);

/** A prompt, message or answer. It is kept as it is written. */
export const Text = TextOrBlank.refine(isWritten, "must not be blank");

export const FilePath = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes("\0"), "must not hold a NUL");

export const Name = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,63}$/u, "must be up to 64 letters, digits, spaces, _, . or -");

const Priority = z.int().min(-100).max(100);

export const Private = z.boolean().optional().describe("Only you and the owners may know of the run");

export const DEFAULT_AGENT = "general";

export const NewTask = z.strictObject({
  id: Id.optional(),
  agent: z.string().max(200).default(DEFAULT_AGENT),
  prompt: Text,
  attachments: AttachmentIds.optional(),
  name: Name.optional(),
  model: z.string().max(200).optional(),
  workspace: z.string().max(4096).optional(),
  limits: Limits.optional(),
  priority: Priority.optional(),
  approvals: Approvals.optional().describe("How much it and its subagents may do without asking. By default, ask"),
  isolation: z.literal("worktree").optional(),
  base: z
    .string()
    .regex(/^[^\0\s]{1,250}$/, "must be the name of a branch")
    .optional()
    .describe("The branch that its checkout starts from, and merges into"),
  private: Private,
  // A request's body is JSON already, so the values need no check.
  outputSchema: (z.record(z.string(), z.unknown()) as z.ZodType<JsonObject, Record<string, unknown>>).optional(),
});
export type NewTask = z.infer<typeof NewTask>;

export const NewLineComment = z.strictObject({
  path: FilePath.describe("From the task's folder"),
  line: z.int().min(1).describe("From 1"),
  side: DiffSide.default("new"),
  text: Text,
  quote: z.string().nullish().describe("The line as you saw it. By default, Tiller reads it from the file"),
  ...internal({ surroundings: Surroundings.optional() }),
});
export type NewLineComment = z.infer<typeof NewLineComment>;

export const Continuation = z
  .strictObject({
    id: Id.optional(),
    text: TextOrBlank.default("").describe("It may be left out if there are comments or attachments"),
    comments: z.array(NewLineComment).max(LIMITS.lineComments).default([]),
    attachments: AttachmentIds.optional(),
    standing: z.boolean().optional().describe("It also goes to every descendant, present and future"),
  })
  .refine(({ text, comments, attachments = [] }) => isWritten(text) || comments.length + attachments.length > 0, {
    path: ["text"],
    error: "must not be blank",
  })
  .refine(
    ({ text, comments }) =>
      comments.length === 0 ||
      comments.reduce((sum, each) => sum + byteLength(each.path + each.text), byteLength(text)) <= LIMITS.textBytes,
    { ...OVER_TEXT_LIMIT, error: "The text and the comments are over the limit of 1 MiB in all" },
  );

const when = Timing.default("next_step");

export const NewMessage = Continuation.safeExtend({ when });

export const MessageEdit = z.strictObject({
  text: TextOrBlank.optional().describe(
    "It may be blank if the message has comments or attachments, which stay as they are",
  ),
  when: Timing.optional(),
});
export type MessageEdit = z.infer<typeof MessageEdit>;

export const Broadcast = z
  .strictObject({ id: Id.optional(), text: Text, when, taskIds: z.array(z.string().max(128)).min(1).max(1000) })
  .refine(({ text, taskIds }) => byteLength(text) * taskIds.length <= LIMITS.broadcastBytes, {
    error: "The text, times its recipients, is over the limit of 32 MiB",
    params: { tooLarge: true },
  });
export type Broadcast = z.infer<typeof Broadcast>;

export const NewAnswer = z
  .strictObject({
    ...Answer.shape,
    text: Text.optional(),
    messageId: Id.optional().describe("In place of text: a queued message of yours, which becomes the answer"),
  })
  .refine(({ text, messageId }) => text === undefined || messageId === undefined, "Give text or messageId, not both");
export type NewAnswer = z.infer<typeof NewAnswer>;

export const TaskEdit = z.strictObject({
  name: Name.nullable().optional(),
  model: NewTask.shape.model,
  agentOptions: z
    .record(z.string().max(200), z.string().max(200))
    .optional()
    .describe("Values for an external agent's own options, by their ids"),
  approvals: Approvals.optional().describe("It applies to the task and all under it"),
});
export type TaskEdit = z.infer<typeof TaskEdit>;

export const Cancellation = z.strictObject({ reason: Text.optional() });

/** The body of a request, or of a reply, that has nothing to say. */
export const Nothing = z.strictObject({});
export type Nothing = z.infer<typeof Nothing>;

const position = z.coerce
  .number<number | string>()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const PageQuery = z.object({ cursor: position.default(0) });

const prefix = z.string().max(128).optional().describe("Only those whose ids start with this");

export const TaskQuery = PageQuery.extend({
  root: z.string().optional(),
  status: TaskStatus.optional(),
  prefix,
  order: z.enum(["oldest", "newest"]).optional().describe("Which come first. By default, the oldest"),
});
export type TaskQuery = z.infer<typeof TaskQuery>;

export const QuestionQuery = PageQuery.extend({ status: QuestionStatus.optional(), prefix });
export type QuestionQuery = z.infer<typeof QuestionQuery>;

export const EventQuery = PageQuery.extend({ after: position.default(0) });

export const StreamQuery = z.object({
  task: z.string().optional().describe("Only this task and all under it, from their first events"),
  since: z.iso.datetime({ precision: 3 }).optional().describe("From this time, as a pulse gave it"),
});
export type StreamQuery = z.infer<typeof StreamQuery>;

export const StretchQuery = z.object({
  before: position.optional(),
  from: position.optional(),
  step: position.optional(),
});
export type StretchQuery = z.infer<typeof StretchQuery>;

/** What a finished run can be looked up by: that one of its tasks has failed, or has unmerged work. */
const RunMark = z.enum(["failed", "unmerged"]);
export type RunMark = z.infer<typeof RunMark>;

/** With `having`, the latest runs that have such a task are loaded too, and `more` in the reply is about those. */
export const OverviewQuery = z.object({
  runs: position.max(10_000).default(30),
  tasks: z
    .string()
    .default("")
    .transform((ids) => ids.split(",").filter(Boolean).slice(0, 20)),
  archived: z.stringbool().default(false),
  having: RunMark.optional(),
});
export type OverviewQuery = z.infer<typeof OverviewQuery>;

export const SearchQuery = PageQuery.extend({ q: z.string().trim().min(1).max(200) });
export type SearchQuery = z.infer<typeof SearchQuery>;

export const ExportQuery = z.object({ format: z.enum(["markdown", "json"]).default("json") });

const base64url = (length: number) =>
  z.string().regex(new RegExp(`^[\\w-]{${length}}=*$`), "is not a key of the right size");

export const PushAddress = z.object({ endpoint: z.url().max(2000) });

export const PushSubscription = PushAddress.extend({ keys: z.object({ p256dh: base64url(87), auth: base64url(22) }) });
export type PushSubscription = z.infer<typeof PushSubscription>;

export const WaitQuery = z.object({ wait: z.coerce.number<number | string>().min(0).max(3600).default(0) });

export function parse<T>(schema: z.ZodType<T>, input: unknown): Result<T> {
  const parsed = validate(schema, input);
  if (parsed.success) return accept(parsed.data);
  const { issues } = parsed.error;
  const tooLarge = issues.some((issue) => issue.code === "custom" && issue.params?.tooLarge);
  const shown = issues.slice(0, 5);
  const { error } = refuse(
    tooLarge ? "too_large" : "invalid_input",
    shown.map(describeIssue).join("; ").slice(0, 1000),
  );
  if (shown.some(({ path }) => path.length === 0)) return { error };
  const fields = shown.map((issue) => ({ path: pathOf(issue).slice(0, 200), message: issue.message.slice(0, 1000) }));
  return { error: { ...error, fields } };
}
