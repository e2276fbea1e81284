import { namesOf, type Attachment } from "./attachments";
import type { TaskEvent } from "./events";
import type { LineComment } from "./line-comments";
import type { Message } from "./shapes";
import { byteLength, defuse } from "./text";

/** All that a message says. Whatever reads a message's words takes them from the functions here, and not from `text`. */
export type MessageContent = { text: string; comments?: LineComment[]; attachments?: Attachment[] };

/** The content alone, as a command or an event has it: with no field for what the message lacks. */
export const contentOf = ({ text, comments, attachments }: MessageContent): MessageContent => ({
  text,
  ...(comments?.length ? { comments } : {}),
  ...(attachments?.length ? { attachments } : {}),
});

/** The attachments that an event gives its task. */
export function attachmentsIn(event: TaskEvent): Attachment[] {
  if (event.type === "history.inherited") return event.history.attachments ?? [];
  return ("attachments" in event && event.attachments) || [];
}

/** Whatever could end a line, drive a terminal or reorder text. */
const BREAKS_A_LINE = /(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** An agent may have written a file's name and its lines. Neither may leave its line, or pass for Tiller's words. */
const fromFile = (text: string): string => defuse(text.replaceAll(BREAKS_A_LINE, "\uFFFD"));

function commentText({ path, line, side, quote, text }: LineComment): string {
  const place = `${fromFile(path)}, line ${line}${side === "old" ? " as it was before the changes" : ""}`;
  if (quote === null) return `> About ${place}. That line was not found, so it is not quoted.\n${text}`;
  return `> Quoted from ${place}:\n> ${fromFile(quote)}\n${text}`;
}

const paragraphs = (texts: string[]): string => texts.filter((text) => text.trim()).join("\n\n");

function joined({ text, comments = [], attachments = [] }: MessageContent, write: (comment: LineComment) => string) {
  const rest = [...comments.map(write), ...(attachments.length > 0 ? [`Attached: ${namesOf(attachments)}`] : [])];
  return rest.length > 0 ? paragraphs([text, ...rest]) : text;
}

/** The whole message as one text. Each line comment follows a quotation of its line, and attachments are only named. */
export const fullText = (content: MessageContent): string => joined(content, commentText);

/** The message without its quotations, for a place that shows only its start. */
export const briefText = (content: MessageContent): string =>
  joined(content, ({ path, line, text }) => `On "${fromFile(path)}", line ${line}: ${text}`);

export const contentBytes = (content: MessageContent): number => byteLength(fullText(content));

const commentsAsWritten = ({ comments = [] }: MessageContent): string =>
  JSON.stringify(comments.map(({ path, line, side, text }) => [path, line, side, text]));

const attachmentIds = ({ attachments = [] }: MessageContent): string => attachments.map(({ id }) => id).join();

/** Whether the sender wrote the same in both. The quotations do not count, since a file may change between two sends. */
export const saysTheSame = (one: MessageContent, other: MessageContent): boolean =>
  one.text === other.text &&
  commentsAsWritten(one) === commentsAsWritten(other) &&
  attachmentIds(one) === attachmentIds(other);

/** What a message says after an edit, which leaves its attachments alone. Undefined if only its timing changed. */
export const editedContent = ({
  text,
  comments,
}: Partial<MessageContent>): Omit<MessageContent, "attachments"> | undefined =>
  text === undefined ? undefined : contentOf({ text, comments });

/** Whether a message went undelivered, and one after it in the list says the same. */
export const wasSentAgain = (message: Message, inOrder: Message[]): boolean =>
  message.status === "undelivered" &&
  inOrder.slice(inOrder.indexOf(message) + 1).some((later) => saysTheSame(later, message));
