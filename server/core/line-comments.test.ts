import { expect, test } from "vitest";
import { followLine, linesOf, quoteLine } from "./line-comments";

/** The files are written with a space between their lines, and a star before the line that has the comment. */
function follow(before: string, after: string): string {
  const marked = before.split(" ");
  const line = marked.findIndex((text) => text.startsWith("*")) + 1;
  const quoted = quoteLine(before.replace("*", "").split(" "), line);
  const lines = after.replace("*", "").split(" ");
  const found = followLine(lines, { line, ...quoted });
  return lines.map((text, index) => (index + 1 === found ? `*${text}` : text)).join(" ");
}

test.each([
  ["stays in a file of equal lines", "x x x x x *x x x x x x", "x x x x x *x x x x x x"],
  ["follows its line down", "a *distinctive b", "new new a *distinctive b"],
  ["follows a distinctive line to other neighbours", "a *distinctive b", "c d *\tdistinctive e"],
  ["tells its line from a new twin", "a *} b", "c } a *} b"],
  ["tells its line from an old twin", "a } b *} c", "new a } b *} c"],
  ["is outdated once its line is edited", "a *distinctive b", "a different b"],
  ["does not move to a twin when its line goes", "a distinctive b *distinctive c", "a distinctive b c"],
  ["does not stay at a twin that took its number", "a *} b } c", "b } c"],
  ["does not move to just any brace", "a *} b", "c } d e"],
  ["is outdated when two lines fit equally", "a *distinctive b", "a distinctive b a distinctive b"],
])("a comment %s", (_, before, after) => {
  expect(follow(before, after)).toBe(after);
});

test("lines are numbered as a diff numbers them", () => {
  expect(["", "\n", "a\r\nb", "a\rb\n\n"].map(linesOf)).toEqual([[], [""], ["a", "b"], ["a\rb", ""]]);
});
