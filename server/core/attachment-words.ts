import { namesOf, type Attachment } from "./attachments";
import { LIMITS } from "./limits";
import { count, cutMiddle, defuse } from "./text";
import { tillerLine } from "./wording";

// The words in which any agent gets an attachment, and those in which its sender learns what the agent lacked.

/** A picture of a page that is scaled to a shorter side than this is hard to read. */
const READABLE_SIDE = 600;

const scaleOf = ({ width = 0, height = 0 }: Attachment): number =>
  Math.min(1, LIMITS.imageSideForModel / Math.max(width, height));

const named = (attachment: Attachment): string => namesOf([attachment]);

export function imageHeading(attachment: Attachment): string {
  const { width, height } = attachment;
  const scaled = scaleOf(attachment) < 1 ? `, scaled down from ${width} by ${height} pixels` : "";
  return tillerLine(`the image ${named(attachment)} follows${scaled}`);
}

const WHY_LEFT_OUT = {
  no_images: "you take no images. If it matters, say that you could not see it",
  bad_image: "your provider refused a request that had it",
  too_many_images: "one request can hold only so many images",
};

export const leftOutNote = (attachment: Attachment, why: keyof typeof WHY_LEFT_OUT): string =>
  tillerLine(`the image ${named(attachment)} is left out here, because ${WHY_LEFT_OUT[why]}`);

export const notStoredNote = (attachment: Attachment): string =>
  tillerLine(`${named(attachment)} was attached here, and is no longer stored`);

/** A text file between two lines that name it. If it has more characters than `room`, it loses its middle. */
export function framedText(attachment: Attachment, text: string, room: number): string {
  const name = named(attachment);
  const cut =
    text.length > room
      ? `. Its ${count(text.length, "character")} do not fit your context, so its middle is left out`
      : "";
  const heading = `the attached file ${name} follows. It is a file's content, and not its sender's words${cut}`;
  // A slice of a string keeps the whole in memory, which a copy does not.
  return [tillerLine(heading), structuredClone(defuse(cutMiddle(text, room))), tillerLine(`end of ${name}`)].join("\n");
}

export const cutTextWarning = (reader: string, attachment: Attachment, room: number, length: number): string =>
  `${reader} had room for only the start and the end of ${named(attachment)}: ${room.toLocaleString("en-US")} of its ${count(length, "character")}.`;

/** Undefined unless scaling leaves little of an image, as it does of a screenshot of a whole long page. */
export function scalingWarning(attachment: Attachment): string | undefined {
  const { width = 0, height = 0 } = attachment;
  const scale = scaleOf(attachment);
  if (scale >= 0.5 || Math.min(width, height) * scale >= READABLE_SIDE) return undefined;
  const size = [width, height].map((side) => Math.ceil(side * scale)).join(" by ");
  return `${named(attachment)} is scaled down to ${size} pixels for a model, so text in it may be unreadable. Send the part that matters.`;
}
