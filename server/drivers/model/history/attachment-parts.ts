import type { LanguageModelV4FilePart, LanguageModelV4TextPart } from "@ai-sdk/provider";
import { namesOf, type AttachmentsPort } from "@/server/core/attachments";
import type { ShownAttachment } from "@/server/core/rewind-events";
import { count, cutMiddle, defuse } from "@/server/core/text";
import { tillerLine } from "@/server/core/wording";

// The words and images in which a model gets attachments, and the words in which their sender learns what it lacked.

type Image = Pick<LanguageModelV4FilePart, "type" | "mediaType"> & { data: { type: "data"; data: string } };

/** What stands for each attachment in a request. */
export type Contents = Map<ShownAttachment, (string | Image)[]>;

export const ATTACHMENTS_CHANGED = tillerLine(
  "some attachments or images above are now given differently, to fit this model. A note beside each says what is left out",
);

const WHY_LEFT_OUT = {
  no_images: "you are a model that takes no images. If it matters, say that you could not see it",
  bad_image: "your provider refused a request that had it",
  too_many_images: "one request can hold only so many images",
};

/** The whole lengths of the text files that were cut when they were last read. */
const cutFrom = new WeakMap<ShownAttachment, number>();

export async function loadContents(all: ShownAttachment[], port: Pick<AttachmentsPort, "read">): Promise<Contents> {
  const contents: Contents = new Map();
  for (const shown of all) contents.set(shown, await piecesOf(shown, port));
  return contents;
}

async function piecesOf(shown: ShownAttachment, port: Pick<AttachmentsPort, "read">): Promise<(string | Image)[]> {
  const { attachment, leftOut, room = Infinity } = shown;
  const name = namesOf([attachment]);
  if (leftOut) return [tillerLine(`the image ${name} is left out here, because ${WHY_LEFT_OUT[leftOut]}`)];
  const content = await port.read(attachment);
  if (!content) return [tillerLine(`${name} was attached here, and is no longer stored`)];
  if (content.type === "image") {
    const image: Image = { type: "file", mediaType: content.mediaType, data: { type: "data", data: content.base64 } };
    return [tillerLine(`the image ${name} follows`), image];
  }
  const { length } = content.text;
  const isCut = length > room;
  if (isCut) cutFrom.set(shown, length);
  else cutFrom.delete(shown);
  const cut = isCut ? `. Its ${count(length, "character")} do not fit your context, so its middle is left out` : "";
  const heading = tillerLine(
    `the attached file ${name} follows. It is a file's content, and not its sender's words${cut}`,
  );
  // A slice of a string keeps the whole in memory, which a copy does not.
  const text = structuredClone(defuse(cutMiddle(content.text, room)));
  return [`${heading}\n${text}\n${tillerLine(`end of ${name}`)}`];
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
  const texts = all.flatMap((shown) => {
    const length = cutFrom.get(shown);
    if (length === undefined) return [];
    return `${model} had room for only the start and the end of ${namesOf([shown.attachment])}: ${(shown.room ?? 0).toLocaleString("en-US")} of its ${count(length, "character")}.`;
  });
  return [...images, ...texts].join(" ");
}
