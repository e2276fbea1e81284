import { expect, test } from "vitest";
import { firstWordsOf, latestWordsOf, subjectOf } from "./highlights";

test("the start of a result is one line, without its Markdown", () => {
  const result = "\n## Summary\n\n**Fixed** `a_b` in [the cart](https://example.com/x).\n```ts\nx * y\n```";
  expect(firstWordsOf(result)).toBe("Summary Fixed a_b in the cart. x * y");
  expect(firstWordsOf("word ".repeat(100_000))).toMatch(/^(word ){47}word…$/);
});

test("the latest words start at the same sentence while the reply grows", () => {
  const reply = `${"a".repeat(300)}. The last sentence ${"b".repeat(120)}`;
  for (const more of ["", " grows", " grows further"])
    expect(latestWordsOf(reply + more)).toBe(`The last sentence ${"b".repeat(120)}${more}`);
  expect(latestWordsOf(`${"😀".repeat(200)}.`).isWellFormed()).toBe(true);
});

test.each([
  ['{"command":"npm\\n test"}', "npm test"],
  ['{"pattern":"x","path":"src"}', "src"],
  ['{"command":["ls"]}', ""],
  ["not JSON", ""],
])("the subject of %s", (input, subject) => expect(subjectOf(input)).toBe(subject));
