import { z } from "zod";
import { count } from "@/server/core/text";
import { defineAction, type ActionContext } from "@/server/tools/tool";
import { excerpt } from "./long-lines";
import { ResultPage } from "./page";
import { readMoreHint, ripgrep, searchFiles, SearchInput } from "./ripgrep";

const MAX_RESULTS = 200;
const MAX_CONTEXT = 50;
const WHOLE_LINE_CHARACTERS = 1000;
const EXCERPT_CHARACTERS = 300;
const MATCHES_OF_A_LINE = 10;

/** ripgrep puts a note in place of a longer line, which bounds the server's memory. */
const LONGEST_LINE_BYTES = 32 * 1024 * 1024;

const Input = z.object({
  pattern: z.string().min(1).max(10_000),
  ...SearchInput.shape,
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(MAX_CONTEXT).default(0).describe("Lines around a match"),
  files_only: z.boolean().optional(),
});
type Input = z.infer<typeof Input>;

/** `label` is `path:line:` for a match, `path-line-` for context, and the path alone for a file. */
type ResultLine = { label: string; line: string; isMatch: boolean };

/** Where a line's first matches are, and whether it has more. */
type Matches = { offsets: number[]; more: boolean };

const patternFlags = ({ pattern, ignore_case }: Input): string[] => [
  "--crlf",
  ...(ignore_case ? ["--ignore-case"] : []),
  `--regexp=${pattern}`,
];

function outputFlags({ files_only, context }: Input): string[] {
  if (files_only) return ["--files-with-matches"];
  const lines = ["--null", "--line-number", "--with-filename", `--max-columns=${LONGEST_LINE_BYTES}`];
  return [...lines, `--context=${context}`, "--no-context-separator"];
}

export const grepTool = defineAction({
  name: "grep",
  description: "Searches files for a regular expression. Obeys .gitignore.",
  effect: "reads",
  input: Input,
  async run(input, context) {
    const { found, skipped, more } = await search(input, context);
    if (skipped + found.length === 0) return "No matches.";
    if (found.length === 0) return `There ${skipped === 1 ? "is" : "are"} only ${count(skipped, "result")}.`;

    const page = new ResultPage(context.resultBytes);
    for await (const row of rowsOf(found, input, context)) if (!page.add(row)) break;
    const passed = skipped + page.rows.length;
    const results = input.files_only ? "files" : input.context > 0 ? "lines" : "matches";
    const isCut = more || page.rows.length < found.length;
    return page.text(isCut && `there are over ${passed} ${results}. ${readMoreHint(passed + 1)}`);
  },
});

/** The results from `offset` on, as many as a page could show. */
async function search(input: Input, context: ActionContext) {
  const flags = [...outputFlags(input), ...patternFlags(input)];
  const found: ResultLine[] = [];
  let skipped = 0;
  let characters = 0;
  for await (const { file, rest } of searchFiles(context, input, flags)) {
    if (skipped + 1 < input.offset) {
      skipped += 1;
      continue;
    }
    if (found.length === MAX_RESULTS || characters > LONGEST_LINE_BYTES) return { found, skipped, more: true };
    const [numbering = ""] = /^\d+[:-]/.exec(rest) ?? [];
    const label = `${file}${numbering.slice(-1)}${numbering}`;
    found.push({
      label,
      line: context.fileAccess.mask(rest.slice(numbering.length)),
      isMatch: numbering.endsWith(":"),
    });
    characters += rest.length;
  }
  return { found, skipped, more: false };
}

/** A row for each result. A long line shows the text around each of its first matches. */
async function* rowsOf(found: ResultLine[], input: Input, context: ActionContext): AsyncGenerator<string> {
  // A character takes up to three bytes, and the label and the footer need room too.
  const room = Math.floor(context.resultBytes / 6);
  const length = Math.min(EXCERPT_CHARACTERS, room);
  const spacing = { most: Math.min(MATCHES_OF_A_LINE, Math.floor(room / length)), apart: Math.floor(length / 2) };
  const isLong = ({ line }: ResultLine) => line.length > Math.min(WHOLE_LINE_CHARACTERS, room);
  const longLines = found.filter((each) => each.isMatch && isLong(each)).map(({ line }) => line);
  let placed: Matches[] = [];
  for (const result of found) {
    const { label, line, isMatch } = result;
    if (!isLong(result)) yield label + line;
    else if (!isMatch) yield label + excerpt(line, 0, length);
    else {
      if (placed.length === 0) placed = await matchesIn(longLines, spacing, input, context);
      longLines.shift();
      const { offsets = [], more } = placed.shift() ?? {};
      const rows = (offsets.length > 0 ? offsets : [0]).map((offset) => label + excerpt(line, offset, length));
      yield [...new Set(rows)].join("\n") + (more ? "[This line has more matches.]" : "");
    }
  }
}

/**
 * The offsets of each line's first matches, without those that the previous match's excerpt already shows. One ripgrep
 * process searches all the lines. It is stopped at the first line with over `most` matches, which may have millions, so
 * the list may be shorter than `lines`.
 */
async function matchesIn(
  lines: string[],
  { most, apart }: { most: number; apart: number },
  input: Input,
  context: ActionContext,
): Promise<Matches[]> {
  const text = lines.join("\n");
  const bytes = Buffer.from(text);
  const flags = ["--only-matching", "--line-number", "--byte-offset", "--max-columns=1", ...patternFlags(input), "-"];
  const matches = lines.map((): Matches => ({ offsets: [], more: false }));
  let byteOffset = 0;
  let offset = 0;
  for await (const match of ripgrep(flags, context, text)) {
    const [number = 1, next = 0] = match.split(":", 2).map(Number);
    const passed = bytes.toString("utf8", byteOffset, next);
    const lineFeed = passed.lastIndexOf("\n");
    offset = lineFeed < 0 ? offset + passed.length : passed.length - lineFeed - 1;
    byteOffset = next;
    const { offsets = [] } = matches[number - 1] ?? {};
    if (offset < (offsets.at(-1) ?? -apart) + apart) continue;
    if (offsets.length === most) return [...matches.slice(0, number - 1), { offsets, more: true }];
    offsets.push(offset);
  }
  return matches;
}
