import { z } from "zod";
import { FilesPreview, type Skipped } from "./changes";
import { Id, Name, NewTask, Text } from "./inputs";
import { LIMITS } from "./limits";
import { StepSpan } from "./moments";
import { Author } from "./vocabulary";

// Rewinds and forks, as the API takes and sends them.

const Step = z.int().min(1).max(1e9);

const StepInQuery = z.coerce.number<number | string>().int().min(1).max(1e9);

const fromStep = {
  text: Text.optional().describe("A message for the model to read first"),
  model: NewTask.shape.model,
  forget: z
    .array(z.string().max(200))
    .max(LIMITS.queuedMessages)
    .default([])
    .describe("The ids of those messages and answers of the undone steps that the model is not to get again"),
};

const hasOneTarget = ({ step, undo }: { step?: number; undo: boolean }): boolean => (step === undefined) === undo;

const ONE_TARGET = "Give either step or undo";

export const Rewind = z
  .strictObject({
    id: Id.optional().describe("A rewind that is sent again with the same id is done once"),
    step: Step.optional().describe("The step to take again"),
    undo: z.boolean().default(false).describe("In place of step: take back the latest rewind"),
    undoes: Id.optional().describe(
      "With undo: the id of the rewind to take back, as the preview gives it. If that is no longer the latest, nothing changes",
    ),
    files: z.boolean().default(true).describe("Whether the files go back too"),
    ...fromStep,
  })
  .refine(hasOneTarget, ONE_TARGET)
  .refine(({ undo, undoes }) => undo || undoes === undefined, "Give undoes only with undo");
export type Rewind = z.infer<typeof Rewind>;

export const RewindQuery = z
  .object({ step: StepInQuery.optional(), undo: z.stringbool().default(false) })
  .refine(hasOneTarget, ONE_TARGET);
export type RewindQuery = z.infer<typeof RewindQuery>;

export const Fork = z.strictObject({
  id: Id.optional().describe("Of the new task"),
  step: Step.describe("The step that the fork takes in its own way"),
  name: Name.optional(),
  ...fromStep,
});
export type Fork = z.infer<typeof Fork>;

export const ForkQuery = z.object({ step: StepInQuery });

/** A message or an answer that a person or a parent gave after the step. */
export const Said = z.object({
  id: z.string().describe("Pass it in forget to drop it"),
  text: z.string(),
  question: z.string().nullable().describe("What it answers. Null for a message"),
  author: Author,
  standing: z.boolean().describe("Dropping it also ends it, if this is the task that it was sent to"),
});
export type Said = z.infer<typeof Said>;

/** A call whose effect a rewind cannot take back. */
export const LastingCall = z.object({
  taskId: z.string().describe("The task, or one of the subagents that are undone"),
  step: z.int(),
  kind: z
    .enum(["mcp", "unsandboxed", "subagent", "network"])
    .describe(
      "subagent: it acted on one that is not undone. network: a command or web_fetch reached the host in input",
    ),
  tool: z.string(),
  input: z.string().describe("Its start"),
});
export type LastingCall = z.infer<typeof LastingCall>;

export const RewindPreview = FilesPreview.extend({
  undoes: z.string().optional().describe("For an undo: the id of the rewind that it takes back"),
  steps: z.array(StepSpan).describe("The steps that it undoes"),
  subagents: z
    .array(z.object({ id: z.string(), name: z.string(), live: z.boolean() }))
    .describe("Those that were started in these steps. The live ones are cancelled"),
  kept: z.array(Said).describe("What the model gets again, word for word"),
  dropped: z.array(Said).describe("For an undo: what the rewind itself had sent, which goes with it"),
  lasting: z.array(LastingCall),
  commands: z.int().describe("How many other commands ran. What they did to files that git ignores stays"),
});
export type RewindPreview = z.infer<typeof RewindPreview>;

export const ForkPreview = RewindPreview.pick({ kept: true });
export type ForkPreview = z.infer<typeof ForkPreview>;

/** What became of the files in a rewind. `left` are those that could not go back after all. */
export type RestoredFiles = { restored: number; left: Skipped[] };
