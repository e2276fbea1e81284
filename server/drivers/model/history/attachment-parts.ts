import type { LanguageModelV4FilePart, LanguageModelV4TextPart } from "@ai-sdk/provider";
import {
  cutTextWarning,
  framedText,
  imageHeading,
  leftOutNote,
  notStoredNote,
  scalingWarning,
} from "@/server/core/attachment-words";
import { namesOf, type AttachmentsPort } from "@/server/core/attachments";
import type { ShownAttachment } from "@/server/core/rewind-events";
import { tillerLine } from "@/server/core/wording";

type Image = Pick<LanguageModelV4FilePart, "type" | "mediaType"> & { data: { type: "data"; data: string } };

/** What stands for each attachment in a request. */
export type Contents = Map<ShownAttachment, (string | Image)[]>;

export const ATTACHMENTS_CHANGED = tillerLine(
  "some attachments or images above are now given differently, to fit this model. A note beside each says what is left out",
);

/** The whole lengths of the text files that were cut when they were last read. */
const cutFrom = new WeakMap<ShownAttachment, number>();

export async function loadContents(all: ShownAttachment[], port: Pick<AttachmentsPort, "read">): Promise<Contents> {
  const contents: Contents = new Map();
  for (const shown of all) contents.set(shown, await piecesOf(shown, port));
  return contents;
}

async function piecesOf(shown: ShownAttachment, port: Pick<AttachmentsPort, "read">): Promise<(string | Image)[]> {
  const { attachment, leftOut, room = Infinity } = shown;
  if (leftOut) return [leftOutNote(attachment, leftOut)];
  const content = await port.read(attachment);
  if (!content) return [notStoredNote(attachment)];
  if (content.type === "image") {
    const image: Image = { type: "file", mediaType: content.mediaType, data: { type: "data", data: content.base64 } };
    return [imageHeading(attachment), image];
  }
  if (content.text.length > room) cutFrom.set(shown, content.text.length);
  else cutFrom.delete(shown);
  return [framedText(attachment, content.text, room)];
}

/** Texts, each followed by its attachments. Whatever lies between two images is one part. */
export function withAttachments(
  texts: { text: string; shown?: ShownAttachment[] }[],
  contents: Contents,
): (LanguageModelV4TextPart | Image)[] {
  const parts: (LanguageModelV4TextPart | Image)[] = [];
  for (const { text, shown = [] } of texts) {
    for (const piece of [text, ...shown.flatMap((each) => contents.get(each) ?? [])]) {
      const last = parts.at(-1);
      if (typeof piece !== "string") parts.push(piece);
      else if (last?.type === "text") last.text += `\n\n${piece.toWellFormed()}`;
      else if (piece) parts.push({ type: "text", text: piece.toWellFormed() });
    }
  }
  return parts;
}

/** What the model did not get of one message's attachments, for its sender. Empty if it got them whole. */
export function shortfallIn(all: ShownAttachment[], model: string): string {
  const whyLeftOut = {
    no_images: `${model} takes no images`,
    bad_image: `The provider of ${model} refused the request with its images`,
    too_many_images: `The request had more images than ${model} takes`,
  };
  const images = [...Map.groupBy(all, ({ leftOut }) => leftOut)].flatMap(([why, shown]) =>
    why ? `${whyLeftOut[why]}, so it got a note in place of ${namesOf(shown.map((each) => each.attachment))}.` : [],
  );
  const lessened = all.flatMap((shown) => {
    const { attachment, leftOut, room = 0 } = shown;
    const length = cutFrom.get(shown);
    if (length !== undefined) return cutTextWarning(model, attachment, room, length);
    return (!leftOut && scalingWarning(attachment)) || [];
  });
  return [...images, ...lessened].join(" ");
}
