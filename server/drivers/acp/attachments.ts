import {
  cutTextWarning,
  framedText,
  imageHeading,
  leftOutNote,
  notStoredNote,
  scalingWarning,
} from "@/server/core/attachment-words";
import { isImage, namesOf, type Attachment, type AttachmentsPort } from "@/server/core/attachments";
import type { DriverCommand } from "@/server/core/commands";
import { byteLength, fairShare } from "@/server/core/text";

/** The most text that one prompt's attachments have in all. Tiller does not know how much room an agent's model has. */
const TEXT_BYTES = 256 * 1024;

export type ContentBlock = { type: "text"; text: string } | { type: "image"; mimeType: string; data: string };

/** A message, or with no id the task's prompt. */
export type Sent = { id?: string; attachments?: Attachment[] };

const paragraph = (text: string): ContentBlock => ({ type: "text", text: `\n\n${text}` });

/** Attachments as blocks of a prompt, and the warnings that tell their senders of what the agent does not get. */
export async function blocksFor(
  sent: Sent[],
  store: AttachmentsPort,
  takesImages: boolean,
): Promise<{ blocks: ContentBlock[]; warnings: DriverCommand[] }> {
  const texts = sent.flatMap(({ attachments = [] }) => attachments.filter((each) => !isImage(each)));
  const share = fairShare(
    texts.map(({ bytes }) => bytes),
    TEXT_BYTES,
  );
  const blocks: ContentBlock[] = [];
  const warnings: DriverCommand[] = [];

  for (const { id, attachments = [] } of sent) {
    const losses: (string | undefined)[] = [];
    for (const attachment of attachments) {
      const content = await store.read(attachment);
      if (!content) {
        blocks.push(paragraph(notStoredNote(attachment)));
        losses.push(`${namesOf([attachment])} is no longer stored, so the agent got a note in its place.`);
      } else if (content.type === "text") {
        const { text } = content;
        const room = attachment.bytes > share ? Math.floor((share * text.length) / byteLength(text)) : Infinity;
        blocks.push(paragraph(framedText(attachment, text, room)));
        if (text.length > room) losses.push(cutTextWarning("The agent", attachment, room, text.length));
      } else if (takesImages) {
        blocks.push(paragraph(imageHeading(attachment)));
        blocks.push({ type: "image", mimeType: content.mediaType, data: content.base64 });
        losses.push(scalingWarning(attachment));
      } else {
        blocks.push(paragraph(leftOutNote(attachment, "no_images")));
        losses.push(`This agent takes no images, so it got a note in place of ${namesOf([attachment])}.`);
      }
    }
    const text = losses.filter(Boolean).join(" ");
    if (text) warnings.push({ type: "reportWarning", text, ...(id && { messageIds: [id] }) });
  }
  return { blocks, warnings };
}
