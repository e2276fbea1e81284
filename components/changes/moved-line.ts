import type { FileDiffMetadata } from "@pierre/diffs";

/** How many lines on each side are compared, to tell equal lines apart. */
const NEIGHBOURS = 5;

/** The text of each line of the new side that a diff has, by its number. */
export function newLinesOf({ isPartial, hunks, additionLines }: FileDiffMetadata): Map<number, string | undefined> {
  if (!isPartial) return new Map(additionLines.map((text, index) => [index + 1, text]));
  const lines = new Map<number, string | undefined>();
  for (const { additionStart, additionCount, additionLineIndex } of hunks)
    for (let at = 0; at < additionCount; at++) lines.set(additionStart + at, additionLines[additionLineIndex + at]);
  return lines;
}

/** Finds a line of a file's new side in a later diff of that file: the nearest line whose surroundings are most alike. */
export function movedLine(line: number, earlier: FileDiffMetadata, later: FileDiffMetadata): number {
  const before = newLinesOf(earlier);
  const after = newLinesOf(later);
  let best = { line, likeness: 0 };
  for (const candidate of after.keys()) {
    let likeness = 0;
    for (let offset = -NEIGHBOURS; offset <= NEIGHBOURS; offset++)
      if (before.has(line + offset) && before.get(line + offset) === after.get(candidate + offset)) likeness++;
    const isNearer = Math.abs(candidate - line) < Math.abs(best.line - line);
    if (likeness > best.likeness || (likeness === best.likeness && isNearer)) best = { line: candidate, likeness };
  }
  return best.line;
}
