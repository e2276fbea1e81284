import { z } from "zod";

/** The files that a person can name with `@`. */
export const FileNames = z.object({
  paths: z.array(z.string()),
  /** The folder has more files than these. */
  cut: z.boolean(),
});
export type FileNames = z.infer<typeof FileNames>;

/** A task stands for the folder that it works in. */
export type FileNamesOf = { workspace: string } | { taskId: string };
