import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { count } from "@/server/core/text";
import { ToolError } from "@/server/tools/tool-error";
import { LINE_CHARACTERS } from "./long-lines";

const TIMEOUT_MS = 500;

/** What stays of a long unchanged stretch of a line, at each of its ends. */
const KEPT_CHARACTERS = 200;

/** The diff that an approval shows. A change in a minified file shows with its surroundings, not with all of its line. */
export function changeDiff(name: string, before: string | null, after: string): string {
  const old = before ?? "";
  const shorter = Math.min(old.length, after.length);
  let head = 0;
  while (head < shorter && old[head] === after[head]) head += 1;
  let tail = 0;
  while (tail < shorter - head && old[old.length - 1 - tail] === after[after.length - 1 - tail]) tail += 1;

  const start = abridged(old.slice(0, head));
  const end = abridged(old.slice(old.length - tail));
  const shown = (text: string) => start + text.slice(head, text.length - tail) + end;
  const options = { context: 3, timeout: TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
  const oldName = before === null ? "/dev/null" : name;
  const diff = createTwoFilesPatch(oldName, name, shown(old), shown(after), undefined, undefined, options);
  if (diff === undefined)
    throw new ToolError("The change is too large to show for approval. Make it in smaller edits.");
  return diff;
}

function abridged(unchanged: string): string {
  const lines = unchanged.split("\n").map((line) => {
    if (line.length <= LINE_CHARACTERS) return line;
    const left = count(line.length - 2 * KEPT_CHARACTERS, "unchanged character");
    return `${line.slice(0, KEPT_CHARACTERS)}[… ${left} …]${line.slice(-KEPT_CHARACTERS)}`;
  });
  return lines.join("\n");
}
