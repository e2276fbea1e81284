import type { Nodes, Root } from "mdast";
import { fromMarkdown, type Options } from "mdast-util-from-markdown";

// The Markdown parser takes quadratic time on many shapes, and what walks its tree recurses. A few KB of nested lists
// or emphasis are enough to freeze a tab or the server. So a text is priced before it is parsed.

const LONGEST = 50_000;

/** In the unit of the prices below, of which the parser does about 100,000 in a millisecond. */
const BUDGET = 30_000_000;

/** The columns of quote marks, list markers and their indentation that a line may start with. */
const WIDEST_PREFIX = 80;

/** Each level of a list is two levels of the tree. */
const DEEPEST_TREE = 50;

const CONTAINER_MARKER = />|(?:[-*+]|\d{1,9}[.)])(?=[ \t]|$)|\[\^[^\s\]]{1,999}\]:/g;
const CONTAINER_PREFIX = new RegExp(`^(?:[ \\t]*(?:${CONTAINER_MARKER.source})){1,${WIDEST_PREFIX + 1}}`);

/** What makes the parser search the rest of a paragraph for a partner. */
const INLINE_MARK = /[*~[\]<]|`+/g;
/** An underscore inside a word is no mark. */
const UNDERSCORE_MARK = /(?<![a-z\d])_|_(?![a-z\d])/gi;

/** Bold, italics, code or a link with no other mark inside, whose partner the parser finds at once. */
const SIMPLE_SPAN =
  /(?<=^|[\s(|])(?:(\*\*?|`)\w(?:[^*~[\]<`\\\n]{0,200}[^\s*~[\]<`\\])?\1|\[[\w .-]{1,200}\]\([\w:/.#?=&%-]{1,500}\))(?=$|[\s|.,:;)])/gm;

/** The parser's names for what it looks for inside a paragraph. */
const INLINE_SYNTAX = [
  "attention",
  "autolink",
  "codeText",
  "emailAutolink",
  "gfmFootnoteCall",
  "gfmPotentialFootnoteCall",
  "htmlText",
  "labelEnd",
  "labelStartImage",
  "labelStartLink",
  "protocolAutolink",
  "strikethrough",
  "wwwAutolink",
];

type Tree = { type: string; children?: Tree[] };

/** The tree of an untrusted text, or null if it is too costly or too deep, and has to be shown as it is. */
export function parseIfSafe(text: string, options: Options = {}): Root | null {
  return isAffordable(text, options) ? shallowTree(() => fromMarkdown(text, options)) : null;
}

/** The tree that is built, or null if it is too deep to be walked by recursion. */
export function shallowTree<T extends Tree>(build: () => T): T | null {
  try {
    const tree = build();
    let level: Tree[] = [tree];
    for (let depth = 0; depth < DEEPEST_TREE && level.length > 0; depth += 1)
      level = level.flatMap(({ children }) => children ?? []);
    return level.length === 0 ? tree : null;
  } catch (error) {
    // The stack ran out. Browsers give that different names.
    if (error instanceof Error && /^(Range|Internal)Error$/.test(error.name)) return null;
    throw error;
  }
}

export function isAffordable(text: string, options: Options = {}): boolean {
  if (text.length > LONGEST) return false;
  const lines = withoutCode(text.split(/\r\n?|\n/));
  // Nothing inline reaches past a blank line, or into the next item of a list.
  const passages = lines.join("\n").split(/\n[ \t]*\n|\n {0,3}[-*+] (?=\S)/);
  const left = BUDGET - linesPrice(lines) - sum(passages.map(tablePrice));
  if (left < 0) return false;
  if (sum(passages.map(inlinePrice)) <= left) return true;

  // That price is too high for a passage of many blocks, such as a table or a numbered list. The parser tells them apart.
  const outline = shallowTree(() => parseBlocksOnly(text, options));
  return outline !== null && sum(inlineTexts(outline, text).map(inlinePrice)) <= left;
}

function parseBlocksOnly(text: string, { extensions, mdastExtensions }: Options): Root {
  return fromMarkdown(text, {
    extensions: [...(extensions ?? []), { disable: { null: INLINE_SYNTAX } }],
    // GFM's transform searches each text for addresses.
    mdastExtensions: mdastExtensions?.flat().map((extension) => ({ ...extension, transforms: [] })),
  });
}

function inlineTexts(node: Nodes, source: string): string[] {
  if (["paragraph", "heading", "tableCell"].includes(node.type))
    return [source.slice(node.position?.start.offset, node.position?.end.offset)];
  return "children" in node ? node.children.flatMap((child) => inlineTexts(child, source)) : [];
}

function linesPrice(lines: string[]): number {
  let markers = 0;
  for (const line of lines) {
    const prefix = CONTAINER_PREFIX.exec(line)?.[0] ?? "";
    if (prefix.replaceAll("\t", "    ").length > WIDEST_PREFIX) return Infinity;
    markers += count(prefix, CONTAINER_MARKER);
  }
  return 2 * (lines.length + markers) ** 2;
}

function inlinePrice(passage: string): number {
  const rest = passage.replaceAll(SIMPLE_SPAN, " ");
  const marks =
    count(rest, INLINE_MARK) +
    count(passage, UNDERSCORE_MARK) +
    count(passage, SIMPLE_SPAN) / 4 +
    6 * count(rest, /!\[/g);
  // After a bracket that is still open, the parser looks back for it at each word.
  const wordsAfterBracket = rest.includes("[") ? count(passage, /[\w.+-]+/g) : 0;
  // At each punctuation mark in a bare address, it looks whether the address ends there.
  const addresses = passage.split(/[ \t\n]/).filter((word) => /www\.|http/i.test(word));
  const addressPrice = sum(addresses.map((word) => 3 * count(word, /[^a-z\d]/gi) * word.length));
  return marks * passage.length + 2 * wordsAfterBracket ** 2 + addressPrice;
}

/** Every row is filled up to the width of the table, however little it contains. */
function tablePrice(passage: string): number {
  const lines = passage.split("\n");
  const separators = lines.filter((line) => /^[\s>|:-]+$/.test(line));
  return 3000 * lines.length * Math.max(0, ...separators.map((line) => count(line, /\|/g)));
}

/**
 * Leaves out what is surely inside a fenced block, which costs the parser little. After a line that may start
 * raw HTML or an indented block, only the parser can tell, so all the rest is kept.
 */
function withoutCode(lines: string[]): string[] {
  const kept: string[] = [];
  let closing: RegExp | null = null;
  for (const [index, line] of lines.entries()) {
    if (closing) {
      if (closing.test(line)) closing = null;
      continue;
    }
    if (/^(\uFEFF| {0,3}<| {1,3}(```|~~~))/.test(line)) return [...kept, ...lines.slice(index)];
    const fence = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
    if (fence) closing = new RegExp(`^ {0,3}${fence[0]}{${fence.length},}[ \\t]*$`);
    kept.push(fence ? "" : line);
  }
  return kept;
}

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
