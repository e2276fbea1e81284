import { z } from "zod";

/** A stretch of a file's text: the offset of its first character, and the offset after its last. */
const Span = z.tuple([z.number(), z.number()]);
export type Span = z.infer<typeof Span>;

/** What a call showed the model of a file, or wrote to it. */
export const FileView = z.object({
  /** From the task's folder, with links resolved. */
  path: z.string(),
  /** A digest of the file's text after the call. */
  version: z.string(),
  /** The parts of that text that the call showed, or that its writer knows. */
  known: z.array(Span),
  written: z.boolean().optional(),
});
export type FileView = z.infer<typeof FileView>;
