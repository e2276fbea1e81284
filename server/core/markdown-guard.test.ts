import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAffordable, parseIfSafe } from "./markdown-guard";

const nested = (open: string, close: string, times: number) => `${open.repeat(times)}a${close.repeat(times)}`;
const UNPAIRED = "*a_ ".repeat(5000);

// Each of these takes the parser, with GFM, from half a second to minutes.
test.each(
  Object.entries({
    quotes: `${">".repeat(4000)}a`,
    lists: `${"- ".repeat(2000)}a`,
    "numbered lists in quotes": `${"> 1. ".repeat(1000)}a`,
    "lists nested by tabs": Array.from({ length: 280 }, (_, depth) => `${"\t".repeat(depth)}- a`).join("\n"),
    "a quote's lazy lines": `> a\n${"b\n".repeat(10_000)}`,
    "lines that end in CR": `> a\r${"b\r".repeat(10_000)}`,
    emphasis: nested("*a **a ", " a** a*", 1500),
    "unpaired emphasis": UNPAIRED,
    "marks inside simple spans": "*a b_ b_ b_ b_ b_ b_ b_ b* ".repeat(1500),
    strikethrough: nested("~~a ", " a~~", 2500),
    images: nested("![", "](b)", 1500),
    "words after an open bracket": `[${"a&amp;".repeat(8000)}`,
    "unclosed HTML": `a${"<?".repeat(10_000)}`,
    "an address that ends in dots": `http://a.b/${".".repeat(20_000)}a`,
    "a wide table": `${"a|".repeat(500)}\n${"-|".repeat(500)}\n${"c\n".repeat(1000)}`,
    "a fence that raw HTML swallows": `<div>\n\`\`\`\n\n${UNPAIRED}`,
    "a fence that closes an indented one": ` \`\`\`\n\`\`\`\n${UNPAIRED}`,
    "lines that only look like a numbered list": `a\n${"2. *a_ *a_ *a_ *a_ *a_\n".repeat(1000)}`,
    "a line that only looks like a fence": `\`\`\` \`\n${UNPAIRED}`,
  }),
)("the parser is not given %s", (_, text) => {
  expect(isAffordable(text)).toBe(false);
});

test("a tree that is cheap to make and too deep to walk is refused", () => {
  expect(parseIfSafe(nested("*a ", " a*", 200))).toBeNull();
});

test.each(
  Object.entries({
    "a long table": `|a|b|c|\n|-|-|-|\n${"| `name` | some words here | **yes** |\n".repeat(500)}`,
    "a long list": "- [a file](https://example.com/a) with `code` and snake_case\n".repeat(700),
    "a long numbered list":
      "1. **`src/a_b.ts:12`** returns `Promise<void>`, see [#12](https://example.com/12).\n".repeat(200),
    "code in a list": `1. Save this:\n   \`\`\`json\n${'   ["*", "<a>", "_"],\n'.repeat(1000)}   \`\`\``,
    "a large block of code": `\`\`\`json\n${'  ["*", "<a>", "_"],\n'.repeat(2000)}\`\`\``,
    "ten levels of lists": Array.from({ length: 10 }, (_, depth) => `${"    ".repeat(depth)}- a`).join("\n"),
  }),
)("%s is parsed", (_, text) => {
  expect(parseIfSafe(text)).not.toBeNull();
});

test("every page of the manual is parsed", () => {
  const docs = join(import.meta.dirname, "../../docs");
  const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
  expect(pages.filter((name) => !parseIfSafe(readFileSync(join(docs, name), "utf8")))).toEqual([]);
});
