import { z } from "zod";

/** What a call showed the model of a file, or wrote to it. */
export const FileView = z.object({ path: z.string() });
export type FileView = z.infer<typeof FileView>;
