import { diffArrays } from "diff";

/** Past this many changed lines, working out which lines stayed would stall the server. */
const MAX_CHANGED_LINES = 1000;

export const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/**
 * Gives new text the line endings of the text that it replaces. Where those are mixed, a line that stays keeps its
 * own, a changed line takes that of the line it replaces, and an added line takes that of the line above.
 */
export function withEndingsOf(original: string, text: string): string {
  if (!original.includes("\r\n")) return text;
  if (!/(?<!\r)\n/.test(original)) return text.replaceAll("\n", "\r\n");

  const endings = original.match(/\r?\n/g) ?? [];
  const lines = text.split("\n");
  const origins = originsOf(lines, original.split(/\r?\n/));
  const endingOf = (index: number) => endings[Math.min(origins[index] ?? index, endings.length - 1)];
  return lines.map((line, index) => (index === lines.length - 1 ? line : line + endingOf(index))).join("");
}

/** For each new line, the index of the old line that it is, replaces or follows. None if too much has changed. */
function originsOf(lines: string[], oldLines: string[]): number[] {
  const origins: number[] = [];
  let passed = 0;
  let firstRemoved = 0;
  for (const { added, removed, count } of diffArrays(oldLines, lines, { maxEditLength: MAX_CHANGED_LINES }) ?? []) {
    if (removed) {
      passed += count;
      continue;
    }
    for (let index = 0; index < count; index += 1)
      origins.push(added ? Math.max(0, Math.min(firstRemoved + index, passed - 1)) : passed + index);
    if (!added) passed += count;
    firstRemoved = passed;
  }
  return origins;
}
