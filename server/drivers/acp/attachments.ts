import type { Attachment, AttachmentsPort } from "@/server/core/attachments";
import type { DriverCommand } from "@/server/core/commands";
import { byteLength, cutToBytes, defuse } from "@/server/core/text";
import { tillerLine } from "@/server/core/wording";

/** The most text that one prompt's attachments have in all. Tiller does not know how much room an agent's model has. */
const TEXT_BYTES = 256 * 1024;

export type ContentBlock = { type: "text"; text: string } | { type: "image"; mimeType: string; data: string };

/** A message, or with no id the task's prompt. */
export type Sent = { id?: string; attachments?: Attachment[] };

/** Attachments as blocks of a prompt, and the warnings that tell their senders of what the agent does not get. */
export async function blocksFor(
  sent: Sent[],
  store: AttachmentsPort,
  takesImages: boolean,
): Promise<{ blocks: ContentBlock[]; warnings: DriverCommand[] }> {
  const texts = sent.flatMap(({ attachments = [] }) => attachments.filter((each) => each.mediaType === "text/plain"));
  const share = Math.floor(TEXT_BYTES / texts.length);
  const blocks: ContentBlock[] = [];
  const warnings: DriverCommand[] = [];
  const say = (text: string) => blocks.push({ type: "text", text: `\n\n${text}` });

  for (const { id, attachments = [] } of sent) {
    const losses: string[] = [];
    for (const attachment of attachments) {
      const name = `"${attachment.name}"`;
      const content = await store.read(attachment);
      if (!content) {
        say(tillerLine(`${name} was attached, and is no longer stored`));
        losses.push(`${name} is no longer stored, so the agent got a note in its place.`);
      } else if (content.type === "text") {
        say(`${tillerLine(`the attached file ${name}`)}\n${defuse(cutToBytes(content.text, share))}`);
        if (byteLength(content.text) > share)
          losses.push(`The agent got only the first ${Math.floor(share / 1024)} KiB of ${name}.`);
      } else if (takesImages) {
        say(tillerLine(`the attached image ${name}`));
        blocks.push({ type: "image", mimeType: content.mediaType, data: content.base64 });
      } else {
        say(tillerLine(`the image ${name} was attached, and left out because you take no images`));
        losses.push(`This agent takes no images, so it got a note in place of ${name}.`);
      }
    }
    if (losses.length > 0)
      warnings.push({ type: "reportWarning", text: losses.join(" "), ...(id && { messageIds: [id] }) });
  }
  return { blocks, warnings };
}
