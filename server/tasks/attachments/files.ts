import { randomUUID } from "node:crypto";
import { isImage, type Attachment, type AttachmentsPort } from "@/server/core/attachments";
import { LIMITS, OVER_ATTACHMENT_LIMIT } from "@/server/core/limits";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Reader } from "@/server/core/team";
import { storedText, type AttachmentTable } from "@/server/store/attachments";
import { checkImage, formatOf, IMAGE_TYPES, type Format } from "./images";
import { textIn } from "./texts";

const NAME_LENGTH = 120;

const IMAGE_FORMATS = "PNG, JPEG, GIF, WebP or AVIF";

/** A file's own name, on one line. It has no square bracket or quotation mark, so that it stays inside Tiller's words. */
function safeName(given: string): string {
  const name = (given.split(/[/\\]/).at(-1) ?? "")
    .toWellFormed()
    .replaceAll(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ")
    .replaceAll("[", "(")
    .replaceAll("]", ")")
    .replaceAll('"', "'")
    .trim();
  const fitted = name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 21)}…${name.slice(-20)}` : name;
  return /^\.*$/.test(fitted) ? "file" : fitted.toWellFormed();
}

type Storage = { table: AttachmentTable; mask: (text: string) => string };

/** Stores an image or a text file. Only its bytes say which it is. `account` is who uploaded it, and null for a tool. */
export async function addAttachment(
  { table, mask }: Storage,
  account: string | null,
  givenName: string,
  data: Uint8Array,
): Promise<Result<Attachment>> {
  const name = safeName(mask(givenName));
  if (data.length === 0) return refuse("invalid_input", `"${name}" is empty.`);
  if (data.length > LIMITS.attachmentBytes) return refuse("too_large", `"${name}" is ${OVER_ATTACHMENT_LIMIT}.`);
  const format = await formatOf(data);
  const file = { id: randomUUID(), name, bytes: data.length };
  // A PDF can be all ASCII, and is still no text.
  const text = format?.ext === "pdf" || format?.mime.startsWith("image/") ? null : await textIn(data);
  if (text !== null) {
    const masked = Buffer.from(mask(text));
    const stored = { account, data: masked, forModel: null };
    return accept(await table.add({ ...file, bytes: masked.length, mediaType: "text/plain" }, stored));
  }
  if (!format || !IMAGE_TYPES.has(format.mime)) return notAttachable(name, format);
  const checked = await checkImage(name, data);
  if (checked.error) return checked;
  const { forModel, ...size } = checked.value;
  return accept(await table.add({ ...file, mediaType: format.mime, ...size }, { account, data, forModel }));
}

function notAttachable(name: string, format?: Format): Refusal {
  if (format?.mime.startsWith("image/"))
    return refuse("invalid_input", `"${name}" is a ${format.ext.toUpperCase()} image. Save it as ${IMAGE_FORMATS}.`);
  const what = format ? `is a ${format.ext.toUpperCase()} file` : "is binary, or text that is not UTF-8";
  return refuse("invalid_input", `"${name}" ${what}. Attach an image (${IMAGE_FORMATS}) or text saved as UTF-8.`);
}

/** The type that an attachment is served as. */
export const contentTypeOf = (attachment: Attachment): string =>
  isImage(attachment) ? attachment.mediaType : "text/plain; charset=utf-8";

/** The attachments that a request names, each once. One that the sender may not see is refused as a missing one is. */
export async function findAttachments(
  table: AttachmentTable,
  sender: Reader,
  ids: string[] = [],
): Promise<Result<Attachment[]>> {
  const found: Attachment[] = [];
  for (const id of new Set(ids)) {
    const attachment = await table.find(sender, id);
    if (!attachment)
      return refuse(
        "invalid_input",
        `attachments: there is no attachment ${id}. Attach the file again: one that is not sent is kept for ${LIMITS.unsentDays} days.`,
      );
    found.push(attachment);
  }
  return accept(found);
}

export const attachmentsPort = (table: AttachmentTable, mask: (text: string) => string): AttachmentsPort => ({
  async read(attachment) {
    const data = await table.bytesForModel(attachment.id);
    if (!data) return null;
    if (!isImage(attachment)) return { type: "text", text: mask(storedText(data)) };
    return { type: "image", mediaType: (await formatOf(data))?.mime ?? "image/png", base64: data.toString("base64") };
  },
  async addImage(name, bytes) {
    const format = await formatOf(bytes);
    if (!format?.mime.startsWith("image/"))
      return { error: { code: "unsupported", message: `"${safeName(name)}" is not a ${IMAGE_FORMATS} image.` } };
    const added = await addAttachment({ table, mask }, null, name, bytes);
    return added.error ? { error: { code: "invalid_input", message: added.error.message } } : added;
  },
});
