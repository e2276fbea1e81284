import { z } from "zod";
import { count } from "@/server/core/text";
import { defineAction, type ActionContext, type Tool } from "@/server/tools/tool";
import type { Fence } from "./fence";
import { excerpt } from "./long-lines";
import { Page } from "./page";
import { readOn, ripgrep, searchFiles, Where } from "./ripgrep";

const MOST_RESULTS = 200;
const MOST_CONTEXT = 50;
const WHOLE_LINE_CHARACTERS = 1000;
const EXCERPT_CHARACTERS = 300;
const MATCHES_OF_A_LINE = 10;

/** ripgrep puts a note in place of a longer line, which bounds what the server holds. */
const LONGEST_LINE_BYTES = 32 * 1024 * 1024;

const Input = z.object({
  pattern: z.string().min(1).max(10_000),
  ...Where.shape,
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(MOST_CONTEXT).default(0).describe("Lines to show around each match"),
  files_only: z.boolean().optional().describe("Give only the files' paths"),
});
type Input = z.infer<typeof Input>;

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

export const grepTool = (fence: Fence): Tool =>
  defineAction({
    name: "grep",
    description:
      "Searches the workspace's files for a regular expression, and gives path:line:text for each match. Skips what .gitignore lists.",
    effect: "reads",
    input: Input,
    async run(input, context) {
      const page = new Page(context.resultBytes);
      const flags = [...outputFlags(input), ...patternFlags(input)];
      const results = input.files_only ? "files" : input.context > 0 ? "lines" : "matches";
      let passed = 0;
      for await (const { file, rest } of searchFiles(fence, context, input, flags)) {
        if (passed + 1 >= input.offset) {
          const row = rest ? await rowOf(file, fence.mask(rest), input, context) : file;
          if (page.rows.length >= MOST_RESULTS || !page.add(row))
            return page.text(`there are over ${passed} ${results}. ${readOn(passed + 1)}`);
        }
        passed += 1;
      }
      if (passed === 0) return "No matches.";
      return page.text() || `There ${passed === 1 ? "is" : "are"} only ${count(passed, "result")}.`;
    },
  });

/** `path:line:text` for a match, and `path-line-text` for context. A long line shows the text around each match. */
async function rowOf(file: string, found: string, input: Input, context: ActionContext): Promise<string> {
  const [numbering = ""] = /^\d+[:-]/.exec(found) ?? [];
  const label = `${file}${numbering.slice(-1)}${numbering}`;
  const line = found.slice(numbering.length);
  // A character takes up to three bytes, and the label and the footer need room too.
  const room = Math.floor(context.resultBytes / 6);
  if (line.length <= Math.min(WHOLE_LINE_CHARACTERS, room)) return label + line;
  const length = Math.min(EXCERPT_CHARACTERS, room);
  if (numbering.endsWith("-")) return label + excerpt(line, 0, length);

  const most = Math.min(MATCHES_OF_A_LINE, Math.floor(room / length));
  const { offsets, more } = await matchesIn(line, { most, apart: Math.floor(length / 2) }, input, context);
  const rows = (offsets.length > 0 ? offsets : [0]).map((offset) => label + excerpt(line, offset, length));
  return [...new Set(rows)].join("\n") + (more ? "[This line has more matches.]" : "");
}

/** The offsets of a line's first matches, less those so close to the one before that its excerpt shows them. */
async function matchesIn(
  line: string,
  { most, apart }: { most: number; apart: number },
  input: Input,
  context: ActionContext,
): Promise<{ offsets: number[]; more: boolean }> {
  const bytes = Buffer.from(line);
  const flags = ["--only-matching", "--byte-offset", "--max-columns=1", ...patternFlags(input), "-"];
  const offsets: number[] = [];
  let byteOffset = 0;
  let offset = 0;
  for await (const match of ripgrep(flags, context, line)) {
    const next = Number.parseInt(match);
    offset += bytes.toString("utf8", byteOffset, next).length;
    byteOffset = next;
    if (offset < (offsets.at(-1) ?? -apart) + apart) continue;
    if (offsets.length === most) return { offsets, more: true };
    offsets.push(offset);
  }
  return { offsets, more: false };
}
