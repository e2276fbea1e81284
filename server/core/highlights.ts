import { z } from "zod";
import { withInvisiblesShown } from "./plain-text";
import { parseInput } from "./reply";
import { headline } from "./text";
import { Author, MessageStatus } from "./vocabulary";

// What a task's card on the home page shows. No decision rests on any of it.

/** How far a plan has got. `current` is the entry that is under way. */
export const PlanProgress = z.object({ done: z.int(), total: z.int(), current: z.string().nullable() }).nullable();
export type PlanProgress = z.infer<typeof PlanProgress>;

export const Highlights = z.object({
  plan: PlanProgress,
  /** The receipt of the latest message from a person. */
  message: z
    .object({
      id: z.string(),
      author: Author,
      status: MessageStatus,
      step: z.int().nullable(),
      answerTo: z.string().nullable(),
    })
    .nullable(),
  /** What each of the first few calls of its step is about, such as a command or a path. */
  subjects: z.array(z.string()),
});
export type Highlights = z.infer<typeof Highlights>;

export const noHighlights = (): Highlights => ({ plan: null, message: null, subjects: [] });

/** The arguments that can say what a call is about, by the names that Tiller's tools and other agents give them. */
const SUBJECT_ARGUMENTS = ["command", "path", "file_path", "filePath", "pattern", "url"];

/** Longer arguments, such as a whole file, are not worth parsing for a label. */
const LONGEST_INPUT = 4000;

export function subjectOf(input: string): string {
  const values = (input.length <= LONGEST_INPUT && parseInput(input)) || {};
  const subject = SUBJECT_ARGUMENTS.map((name) => values[name]).find((value) => typeof value === "string");
  return withInvisiblesShown(headline(subject ?? "", 60));
}

const EXCERPT_LENGTH = 240;

/** Markdown without the marks of its headings, fences, emphasis, code and links, on one line. */
const withoutMarkup = (text: string): string =>
  text
    .replaceAll(/^ {0,3}(#{1,6} |`{3}.*|[-=*_]{3,}$)|\*\*|`/gm, "")
    .replaceAll(/\[([^[\]]*)\]\(\S*\)/g, "$1")
    .replaceAll(/\s+/g, " ")
    .trim();

export const firstWordsOf = (text: string): string =>
  headline(withoutMarkup(text.trimStart().slice(0, 4 * EXCERPT_LENGTH)), EXCERPT_LENGTH);

/** The end of a text. It starts at a sentence where it can, so that its lines stay as they are while the text grows. */
export function latestWordsOf(text: string): string {
  const line = withoutMarkup(text.trimEnd().slice(-4 * EXCERPT_LENGTH));
  if (line.length <= EXCERPT_LENGTH) return line.toWellFormed();
  const end = line.slice(-EXCERPT_LENGTH);
  const sentence = end.slice(0, EXCERPT_LENGTH / 2).search(/(?<=[.!?] )/);
  return (sentence >= 0 ? end.slice(sentence) : `…${end}`).toWellFormed();
}
