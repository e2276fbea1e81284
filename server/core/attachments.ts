import { z } from "zod";

/** An image or a text file that goes with a prompt, a message or a call's result. Its bytes are stored apart. */
export const Attachment = z.object({
  id: z.string(),
  name: z.string(),
  mediaType: z.string().describe("A raster image's type, or text/plain"),
  bytes: z.int(),
});
export type Attachment = z.infer<typeof Attachment>;

export const isImage = ({ mediaType }: Attachment): boolean => mediaType.startsWith("image/");

/** Where a signed-in person loads it from. */
export const attachmentUrl = ({ id }: Attachment): string => `/api/attachments/${id}`;
