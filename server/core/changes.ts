import { z } from "zod";
import { FilePath, Id, Text } from "./inputs";
import type { LinePlace, QuotedLine } from "./line-comments";
import type { Moment } from "./moments";
import { internal } from "./published";
import type { Result } from "./refusal";
import type { TaskState } from "./state";
import type { Author } from "./vocabulary";

// What a task did to files, as the API sends it, and what can be done about it. Every path is from the task's folder.

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  oldPath: z.string().optional().describe("Its path before it was renamed"),
  additions: z.int(),
  deletions: z.int(),
  binary: z.boolean(),
  steps: z.array(z.int()).describe("The task's steps that changed it"),
  ...internal({
    /** Those of `steps` in which a command changed it, and not a file tool. */
    commandSteps: z.array(z.int()),
    /** Some of the change may be someone else's, such as that of another task whose command ran at the same time. */
    uncertain: z.boolean(),
    /** The ids of the subagents whose work on it this task's branch includes. */
    subagents: z.array(z.string()),
    /** Git's mode and the size of each side. An added file has no old side, and a deleted one no new side. */
    old: z.object({ mode: z.string(), bytes: z.int() }).nullable(),
    new: z.object({ mode: z.string(), bytes: z.int() }).nullable(),
    /** It differs whenever the file's new side does. */
    version: z.string(),
  }),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Skipped = z.object({ path: z.string().describe("A dot stands for no one file"), reason: z.string() });
export type Skipped = z.infer<typeof Skipped>;

export const MergePreview = z.object({
  into: z.string().describe("The branch that a merge would land on"),
  conflicts: z.array(z.string()),
  ignored: z
    .array(z.string())
    .describe("The ignored paths made since set-up. A merge keeps the checkout unless deleteIgnored names them all"),
  version: z.string().describe("Of all the task's changes, whatever range was asked for. A merge takes it"),
  ...internal({
    /** The task above whose checkout a merge would land in, if it would not land in the person's repository. */
    intoTask: z.string().nullable(),
    /** How many commits the branch has. */
    commits: z.int(),
    /** The branch began at a commit that the target does not have, so it can only be merged as one commit. */
    mustSquash: z.boolean(),
    /** The message of a merge that is given none. */
    message: z.string(),
    /** The checkout has work that its branch cannot hold, so it stays after a merge. */
    keepsCheckout: z.boolean(),
  }),
});
export type MergePreview = z.infer<typeof MergePreview>;

export const Changes = z.object({
  files: z.array(ChangedFile),
  skipped: z.array(Skipped).describe("What the files leave out, and why"),
  merge: MergePreview.nullable().describe("Null unless the task has unmerged work in a checkout"),
  version: z.string().describe("Names this very diff. A request for its patch that passes it on gets the same one"),
  ...internal({
    /** Where the task's checkout is on its host, while it exists. */
    checkout: z.string().nullable(),
    /** As `merge.ignored`, also when there is nothing to merge. */
    ignored: z.array(z.string()),
  }),
});
export type Changes = z.infer<typeof Changes>;

const Step = z.coerce.number<number | string>().int().min(1).max(1e9);

export const StepRange = z.object({
  from: Step.optional().describe("The first step. By default, the task's first"),
  to: Step.optional().describe("The last step. By default, its latest"),
});
export type StepRange = z.infer<typeof StepRange>;

export const PatchQuery = StepRange.extend({
  path: FilePath.optional().describe("Only this file, or the files in this folder"),
  version: z.string().max(200).optional().describe("From an earlier list of these changes, to get the same diff"),
});
export type PatchQuery = z.infer<typeof PatchQuery>;

export const FileQuery = PatchQuery.extend({ path: FilePath });
export type FileQuery = z.infer<typeof FileQuery>;

export const Patch = z.object({ patch: z.string().describe("git apply takes it") });
export type Patch = z.infer<typeof Patch>;

const FileSide = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("image"), dataUrl: z.string() }),
  /** Any other binary file, or one past the size limit. */
  z.object({ kind: z.literal("binary") }),
]);
export type FileSide = z.infer<typeof FileSide>;

/** The whole of a changed file, before and after. */
export const FileSides = z.object({ old: FileSide.nullable(), new: FileSide.nullable() });
export type FileSides = z.infer<typeof FileSides>;

export const Revert = z.strictObject({
  paths: z.array(FilePath).min(1).max(10_000).optional().describe("By default, every file that it changed"),
});
export type Revert = z.infer<typeof Revert>;

export const Merge = z.strictObject({
  message: Text.optional().describe("With none, the merge is a fast-forward where it can be"),
  squash: z.boolean().default(false).describe("Land the work as one commit"),
  deleteIgnored: z.array(FilePath).max(10_000).default([]).describe("The ignored paths that may go with the checkout"),
  version: PatchQuery.shape.version.describe("From the list of changes. The merge is refused if they differ by now"),
});
export type Merge = z.infer<typeof Merge>;

export const Discard = z.strictObject({
  version: PatchQuery.shape.version.describe("From the list of changes. The discard is refused if they differ by now"),
});
export type Discard = z.infer<typeof Discard>;

export const Resolve = z.strictObject({ id: Id.optional().describe("Of the message that continues the task") });
export type Resolve = z.infer<typeof Resolve>;

/** The checkouts on one host. */
export const CheckoutUsage = z.object({
  checkouts: z.array(z.object({ taskId: z.string(), folder: z.string(), bytes: z.number() })),
  checkpointBytes: z.number(),
  packageCacheBytes: z.number(),
});
export type CheckoutUsage = z.infer<typeof CheckoutUsage>;

export const FilesPreview = z.object({
  files: z
    .array(z.object({ path: z.string(), action: z.enum(["restore", "delete", "recreate"]) }))
    .describe("The files that go back"),
  conflicts: z.array(z.string()).describe("Someone else has changed the same lines since, so the rewind is refused"),
  skipped: z.array(Skipped).describe("What the steps changed that cannot go back, and why"),
  movesHead: z.boolean().describe("The commits that were made in its checkout since are taken off its branch"),
  filesProblem: z.string().nullable().describe("Why no file can go back. Only a rewind without files is taken"),
});
export type FilesPreview = z.infer<typeof FilesPreview>;

/** Whose changes to files a rewind takes back: the task's since the moment, and all of those of these children's subtrees. */
export type UndoneWork = { taskId: string; moment: Moment; startedSince: string[] };

/** What people can see of a task's changes, and do about them. Every argument but the signal is plain JSON. */
export interface ChangesPort {
  list(taskId: string, range: StepRange, signal: AbortSignal): Promise<Result<Changes>>;
  patch(taskId: string, query: PatchQuery, signal: AbortSignal): Promise<Result<Patch>>;
  file(taskId: string, query: FileQuery, signal: AbortSignal): Promise<Result<FileSides>>;
  /** Each of these lines as it is now, in a file that the task has changed or in any other of its folder. */
  lines(taskId: string, places: LinePlace[], signal: AbortSignal): Promise<Result<QuotedLine[]>>;
  /** The files that a task's own calls have changed since its work was last merged. */
  paths(taskId: string, nothing: null, signal: AbortSignal): Promise<Result<string[]>>;
  /** `taskId` is that of any task whose changes are on the host that is to answer. */
  previewRewind(taskId: string, work: UndoneWork, signal: AbortSignal): Promise<Result<FilesPreview>>;
  revert(taskId: string, request: Revert & { by: Author }, signal: AbortSignal): Promise<Result<null>>;
  merge(taskId: string, request: Merge & { by: Author }, signal: AbortSignal): Promise<Result<null>>;
  /** Writes the target's files into the checkout, with conflict markers, and continues the task to resolve them. */
  resolve(taskId: string, request: Resolve & { by: Author }, signal: AbortSignal): Promise<Result<null>>;
  discard(taskId: string, request: Discard & { by: Author }, signal: AbortSignal): Promise<Result<null>>;
}

/** The same for an agent and its subagents. An agent's merge lands where that agent works. */
export interface SubagentChangesPort {
  list(agent: TaskState, taskId: string, signal: AbortSignal): Promise<Result<Changes>>;
  patch: ChangesPort["patch"];
  /** As for a person, but the agent continues the task itself, with the text that it is given. */
  resolve(
    taskId: string,
    continueWith: (text: string) => Promise<Result<unknown>>,
    signal: AbortSignal,
  ): Promise<Result<null>>;
  /** It is refused unless the changes are still those of `version`. */
  merge(agent: TaskState, taskId: string, version: string, signal: AbortSignal): Promise<Result<null>>;
}
