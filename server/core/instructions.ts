import { z } from "zod";

/** A project's file of instructions, or one of its skills, and what became of it. */
export const InstructionFile = z.object({
  path: z.string().describe("From the task's folder"),
  kind: z.enum(["instructions", "skill"]),
  status: z
    .enum(["loaded", "partial", "skipped", "refused"])
    .describe("A skill counts as loaded once the model has its description"),
  reason: z.string().optional().describe("Why it is not loaded in full"),
});
export type InstructionFile = z.infer<typeof InstructionFile>;

/** The folders whose instructions one note gives, and the files that were found there. */
export const FolderInstructions = z.object({ folders: z.array(z.string()), files: z.array(InstructionFile) });
export type FolderInstructions = z.infer<typeof FolderInstructions>;

/** Each file once, as it was last found. */
export const latestOfEach = (files: InstructionFile[]): InstructionFile[] => [
  ...new Map(files.map((file) => [file.path, file])).values(),
];
