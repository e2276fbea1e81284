import { z } from "zod";
import { LIMITS } from "./limits";

/** An image or a text file that goes with a prompt, a message or a call's result. Its bytes are stored apart. */
export const Attachment = z.object({
  id: z.string(),
  name: z.string(),
  mediaType: z.string().describe("A raster image's type, or text/plain"),
  bytes: z.int(),
  width: z.int().optional().describe("An image's, in pixels"),
  height: z.int().optional().describe("An image's, in pixels"),
});
export type Attachment = z.infer<typeof Attachment>;

export const isImage = ({ mediaType }: Attachment): boolean => mediaType.startsWith("image/");

/** Where a signed-in person loads it from. */
export const attachmentUrl = ({ id }: Attachment): string => `/api/attachments/${id}`;

export const namesOf = (attachments: Attachment[]): string => attachments.map(({ name }) => `"${name}"`).join(", ");

/** How a request names the files that it sends. */
export const AttachmentIds = z
  .array(z.string().regex(/^[\w-]{1,128}$/, "must be the id of an upload"))
  .max(LIMITS.attachments, `must be at most ${LIMITS.attachments} files`)
  .describe("The ids that uploadAttachment gave");

/** An attachment as an agent is given it: an image that every provider accepts, or text with the keys masked. */
export type AttachmentContent = { type: "image"; mediaType: string; base64: string } | { type: "text"; text: string };

type AddedImage =
  | { value: Attachment; error?: undefined }
  | { error: { code: "unsupported" | "invalid_input"; message: string } };

/** How drivers and tools reach the bytes of attachments. */
export interface AttachmentsPort {
  /** Null if it is no longer stored. A text is whole, and has not been through `defuse`. */
  read(attachment: Attachment): Promise<AttachmentContent | null>;
  /** Stores an image for a call's result. The refusal is `unsupported` if the bytes are no image at all. */
  addImage(name: string, bytes: Uint8Array): Promise<AddedImage>;
}

/** Why a provider refused a request that had attachments. */
export const RefusalCause = z.enum(["no_images", "bad_image", "too_many_images", "too_large"]);
export type RefusalCause = z.infer<typeof RefusalCause>;

export const takesNoAttachments = (agent: string): string =>
  `${agent} runs outside Tiller, and cannot be given attachments. Put the text in the message, or name a file's path.`;
