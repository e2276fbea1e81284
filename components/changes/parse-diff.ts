import { hydratePartialDiff, parseDiffFromFile, parsePatchFiles } from "@pierre/diffs";
import type { FileDiffLoadedChangedFiles, FileDiffMetadata } from "@pierre/diffs";
import { withInvisiblesShown } from "@/components/ui/format";
import type { FileSide, FileSides } from "@/server/core/changes";
import { newLinesOf } from "./moved-line";

export type ParsedDiff = {
  diff: FileDiffMetadata;
  /** The changed lines end in both ways, so each carriage return is drawn as ⟨CR⟩. */
  showsReturns: boolean;
  /** Set if the lines differ in nothing but their endings. */
  endingsNow: "CRLF" | "LF" | null;
};

let diffsParsed = 0;

/** The library keeps a diff's colours under this key. */
const newCacheKey = () => `diff-${++diffsParsed}`;

function shownText(text: string, showsReturns: boolean): string {
  // Searching plain ASCII for invisible characters would be most of the time that a large patch takes.
  const shown = text.replaceAll(/[^\n\t -~]+\n?/g, withInvisiblesShown);
  return showsReturns ? shown.replaceAll("\r\n", "⟨CR⟩\n") : shown;
}

/** A line as the diff draws it, without its ending or the mark that stands for that. */
export const withoutEnding = (shownLine: string): string => shownLine.replace(/(⟨CR⟩)?\r?\n?$/, "");

const hasBothEndings = (text: string): boolean => text.includes("\r\n") && /(?<!\r)\n/.test(text);

/** The lines of a patch that it adds, or those that it removes, without their signs. */
function linesWithSign(patch: string, sign: "+" | "-"): string {
  const lines = patch.slice(patch.indexOf("\n@@")).split("\n");
  return lines.flatMap((line) => (line.startsWith(sign) ? `${line.slice(1)}\n` : [])).join("");
}

function lineEndingsOf(before: string, after: string): Omit<ParsedDiff, "diff"> {
  const showsReturns = hasBothEndings(before + after);
  const isAll = showsReturns && before.replaceAll("\r\n", "\n") === after.replaceAll("\r\n", "\n");
  if (!isAll || hasBothEndings(after)) return { showsReturns, endingsNow: null };
  return { showsReturns, endingsNow: after.includes("\r\n") ? "CRLF" : "LF" };
}

/** Null unless the patch is the lines of one file. A file that became a link, for one, has a patch in two parts. */
export function diffOfPatch(path: string, patch: string): ParsedDiff | null {
  const endings = patch.includes("\r")
    ? lineEndingsOf(linesWithSign(patch, "-"), linesWithSign(patch, "+"))
    : { showsReturns: false, endingsNow: null };
  const [diff, another] = parsePatchFiles(shownText(patch, endings.showsReturns)).flatMap(({ files }) => files);
  if (!diff || another || diff.hunks.length === 0) return null;
  return { ...endings, diff: { ...diff, name: path, cacheKey: newCacheKey() } };
}

function textOf(side: FileSide | null): string {
  if (side && side.kind !== "text") throw new Error("The whole file is too large to show.");
  return side?.text ?? "";
}

export function wholeFiles(name: string, sides: FileSides, showsReturns: boolean): FileDiffLoadedChangedFiles {
  const contentsOf = (side: FileSide | null) => ({ name, contents: shownText(textOf(side), showsReturns) });
  return { oldFile: contentsOf(sides.old), newFile: contentsOf(sides.new) };
}

export function diffOfSides(path: string, sides: FileSides): ParsedDiff {
  const endings = lineEndingsOf(textOf(sides.old), textOf(sides.new));
  const { oldFile, newFile } = wholeFiles(path, sides, endings.showsReturns);
  return { ...endings, diff: { ...parseDiffFromFile(oldFile, newFile), cacheKey: newCacheKey() } };
}

/** The same diff, with the unchanged lines that its patch left out, if the sides agree with the patch. */
export function withUnchangedLines(parsed: ParsedDiff, sides: FileSides): ParsedDiff {
  const { diff, showsReturns } = parsed;
  if (!diff.isPartial || sides.old?.kind !== "text" || sides.new?.kind !== "text") return parsed;
  const whole = hydratePartialDiff("clone", diff, wholeFiles(diff.name, sides, showsReturns));
  const newLines = newLinesOf(whole);
  // They differ if the server no longer had this version, or has masked a secret of several lines.
  const agrees = [...newLinesOf(diff)].every(([number, text]) => newLines.get(number) === text);
  return agrees ? { ...parsed, diff: whole } : parsed;
}
