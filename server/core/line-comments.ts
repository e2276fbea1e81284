import { z } from "zod";
import { LIMITS } from "./limits";
import { internal } from "./published";

// A line comment is a person's remark on one line of a file. It keeps that line's text, and enough of what was around
// the line to find it again after the file has changed.

const NEIGHBOURS = 3;
const NEIGHBOUR_LENGTH = 60;

export const DiffSide = z.enum(["new", "old"]).describe("The file after its changes, or before them");
export type DiffSide = z.infer<typeof DiffSide>;

const Neighbours = z.array(z.string().max(NEIGHBOUR_LENGTH)).max(NEIGHBOURS);

/** What tells a line from others that have the same text. */
export const Surroundings = z.object({
  /** The starts of the lines on each side of it, nearest first. */
  above: Neighbours,
  below: Neighbours,
  /** The most of those neighbours that another line with its text had too. Null if there was no such line. */
  sharedWithTwin: z.int().nullable(),
  lineCount: z.int(),
});
export type Surroundings = z.infer<typeof Surroundings>;

export const LineComment = z.object({
  path: z.string(),
  line: z.int().describe("From 1"),
  side: DiffSide,
  text: z.string(),
  quote: z.string().nullable().describe("The line's text, cut if it is long. Null if the line was not found"),
  ...internal({ surroundings: Surroundings.optional() }),
});
export type LineComment = z.infer<typeof LineComment>;

export type LinePlace = Pick<LineComment, "path" | "line" | "side">;
export type QuotedLine = Pick<LineComment, "quote" | "surroundings">;

export const NO_SUCH_LINE: QuotedLine = { quote: null };

/** A file's lines, as a diff numbers them. */
export const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

export const cutQuote = (line: string): string =>
  line.length > LIMITS.quoteLength ? `${line.slice(0, LIMITS.quoteLength - 1).toWellFormed()}…` : line;

function neighboursOf(lines: string[], line: number): Pick<Surroundings, "above" | "below"> {
  const starts = (from: number, to: number) =>
    lines.slice(Math.max(0, from), to).map((text) => text.trim().slice(0, NEIGHBOUR_LENGTH).toWellFormed());
  return { above: starts(line - 1 - NEIGHBOURS, line - 1).toReversed(), below: starts(line, line + NEIGHBOURS) };
}

function sharedStart(one: string[], other: string[]): number {
  const firstDifference = one.findIndex((text, index) => text !== other[index]);
  return firstDifference === -1 ? one.length : firstDifference;
}

/** Each line that has this text, however it is indented, with how many of these neighbours it has. The best is first. */
function linesLike(lines: string[], quote: string, { above, below }: Pick<Surroundings, "above" | "below">) {
  const wanted = quote.trim();
  return lines
    .flatMap((text, index) => {
      if (cutQuote(text).trim() !== wanted) return [];
      const own = neighboursOf(lines, index + 1);
      return { line: index + 1, shared: sharedStart(above, own.above) + sharedStart(below, own.below) };
    })
    .toSorted((a, b) => b.shared - a.shared);
}

/** What a comment keeps of one line of a file. */
export function quoteLine(lines: string[], line: number): QuotedLine {
  const text = lines[line - 1];
  if (text === undefined) return NO_SUCH_LINE;
  const quote = cutQuote(text);
  const neighbours = neighboursOf(lines, line);
  const twin = linesLike(lines, quote, neighbours).find((other) => other.line !== line);
  return { quote, surroundings: { ...neighbours, sharedWithTwin: twin?.shared ?? null, lineCount: lines.length } };
}

/** Lines such as `}` and `else:` turn up anywhere, so their text alone does not identify them. */
const isCommonplace = (quote: string): boolean => quote.replaceAll(/[^\p{L}\p{N}]/gu, "").length < 7;

/** The number that a comment's line has in this version of its file. Null if it is gone, or cannot be told for sure. */
export function followLine(
  lines: string[],
  { line, quote, surroundings }: QuotedLine & { line: number },
): number | null {
  if (quote === null) return null;
  const { above = [], below = [], sharedWithTwin = null, lineCount = lines.length } = surroundings ?? {};
  const candidates = linesLike(lines, quote, { above, below });
  const unmoved = candidates.find((candidate) => candidate.line === line);
  if (unmoved?.shared === above.length + below.length && lineCount === lines.length) return line;

  const [best, second] = candidates;
  if (!best || best.shared === second?.shared) return null;
  const needed = sharedWithTwin === null ? Number(isCommonplace(quote)) : sharedWithTwin + 1;
  return best.shared >= needed ? best.line : null;
}
