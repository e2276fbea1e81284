import { expect, test } from "vitest";
import { bestMatches, candidatesOf } from "./fuzzy";
import { mentionAt, textForPath } from "./mention";

test.each([
  ["@", ""],
  ["look at\n@src/a", "src/a"],
  ["(@a", "a"],
  ["@packages/@shop/a", "packages/@shop/a"],
  ["write to ana@example", undefined],
  ["npm i react@19", undefined],
  ["@a b", undefined],
  [`a@${"b".repeat(199)}`, undefined],
])("the mention at the end of %j is %j", (text, query) => {
  expect(mentionAt(`${text}rest`, text.length)?.query).toBe(query);
});

test("a path stands apart from the words around it", () => {
  expect(textForPath("a.ts")).toBe("a.ts ");
  expect(textForPath("my notes.md", " ", " ")).toBe('"my notes.md"');
  expect(textForPath("my notes.md", "`")).toBe("my notes.md");
});

const FILES = candidatesOf([
  ".gitignore",
  "README.md",
  "docs/re\u0301sume\u0301.md",
  "src/cart/index.ts",
  "src/shopping-cart.ts",
  "src/cart.test.ts",
  "src/cart.ts",
  "src/create-art.ts",
]);

test.each([
  ["", ["README.md", "docs/", "src/", ".gitignore"]],
  ["cart", ["src/cart/", "src/cart.ts", "src/cart.test.ts", "src/shopping-cart.ts"]],
  ["cartind", ["src/cart/index.ts"]],
  ["./READme", ["README.md"]],
  ["r\u00e9s", ["docs/re\u0301sume\u0301.md"]],
  ["(.*", []],
])("%j finds %j", (query, paths) => {
  expect(bestMatches(FILES, query, 4)).toEqual(paths);
});
