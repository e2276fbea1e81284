import type { Attachment } from "./attachments";
import type { LineComment } from "./line-comments";
import type { Message } from "./shapes";
import { byteLength, defuse } from "./text";

/** All that a message says. Whatever reads a message's words takes them from the functions here, and not from `text`. */
export type MessageContent = { text: string; comments?: LineComment[]; attachments?: Attachment[] };

/** The content alone, as a command or an event has it: with no field for what the message lacks. */
export const contentOf = ({ text, comments }: MessageContent): MessageContent => ({
  text,
  ...(comments?.length ? { comments } : {}),
});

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

/** The whole message as one text. Each line comment follows a quotation of its line. */
export const fullText = ({ text, comments }: MessageContent): string =>
  comments?.length ? paragraphs([text, ...comments.map(commentText)]) : text;

/** The message without its quotations, for a place that shows only its start. */
export const briefText = ({ text, comments }: MessageContent): string =>
  comments?.length
    ? paragraphs([text, ...comments.map((each) => `On "${fromFile(each.path)}", line ${each.line}: ${each.text}`)])
    : text;

export const contentBytes = (content: MessageContent): number => byteLength(fullText(content));

const commentsAsWritten = ({ comments = [] }: MessageContent): string =>
  JSON.stringify(comments.map(({ path, line, side, text }) => [path, line, side, text]));

/** Whether the sender wrote the same in both. The quotations do not count, since a file may change between two sends. */
export const saysTheSame = (one: MessageContent, other: MessageContent): boolean =>
  one.text === other.text && commentsAsWritten(one) === commentsAsWritten(other);

/** What a message says after an edit. Undefined if the edit changed only its timing. */
export const editedContent = ({ text, comments }: Partial<MessageContent>): MessageContent | undefined =>
  text === undefined ? undefined : contentOf({ text, comments });

/** Whether a message went undelivered, and one after it in the list says the same. */
export const wasSentAgain = (message: Message, inOrder: Message[]): boolean =>
  message.status === "undelivered" &&
  inOrder.slice(inOrder.indexOf(message) + 1).some((later) => saysTheSame(later, message));
