import { createPatch } from "diff";
import { assert, expect, test } from "vitest";
import type { FileSides } from "@/server/core/changes";
import { movedLine } from "./moved-line";
import { diffOfPatch, withoutEnding, withUnchangedLines, type ParsedDiff } from "./parse-diff";

function parse(before: string, after: string): ParsedDiff {
  const parsed = diffOfPatch("a.txt", createPatch("a.txt", before, after));
  assert(parsed);
  return parsed;
}

const sides = (before: string, after: string): FileSides => ({
  old: { kind: "text", text: before },
  new: { kind: "text", text: after },
});

test.each([
  ["a\nb\n", "a\r\nb\r\n", "CRLF", "a⟨CR⟩\nb⟨CR⟩\n"],
  ["a\r\nb\r\n", "a\nb\n", "LF", "a\nb\n"],
  ["a\nb\n", "a\r\nc\r\n", null, "a⟨CR⟩\nc⟨CR⟩\n"],
  ["a\r\nb\r\n", "a\r\nc\r\n", null, "a\r\nc\r\n"],
  ["a\n", "a\rb\u2028c\u200B\n", null, "a⟨U+000D⟩b⟨U+2028⟩c⟨U+200B⟩\n"],
])("a change from %j to %j hides nothing", (before, after, endingsNow, shown) => {
  const parsed = parse(before, after);
  expect([parsed.endingsNow, parsed.diff.additionLines.join("")]).toEqual([endingsNow, shown]);
});

test("a comment quotes a line without the mark for its ending", () => {
  expect(parse("", "a\r\nb\n").diff.additionLines.map(withoutEnding)).toEqual(["a", "b"]);
});

test("a diff takes its unchanged lines only from sides that agree with it", () => {
  const rest = "same\n".repeat(20);
  const parsed = parse(`${rest}a\n`, `${rest}b\n`);
  expect(withUnchangedLines(parsed, sides(`${rest}a\n`, `${rest}b\n`)).diff.additionLines).toHaveLength(21);
  expect(withUnchangedLines(parsed, sides(`${rest}a\n`, `${rest}c\n`))).toBe(parsed);
});

test("a line is found again among its equals, after lines are added above it", () => {
  const earlier = parse("", "a\n}\nb\n}\nc\n}\n").diff;
  expect(movedLine(4, earlier, parse("", "x\n}\na\n}\nb\n}\nc\n}\n").diff)).toBe(6);
  expect(movedLine(4, earlier, parse("", "1\n2\n3\n4\n5\n").diff)).toBe(4);
});
