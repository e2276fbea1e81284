import { z } from "zod";
import { MASK } from "@/server/config/mask";
import { ToolError } from "@/server/tools/tool-error";
import { defineFileChange } from "./change";
import { withLineFeeds } from "./line-endings";
import { marksIn } from "./long-lines";
import { showNearest } from "./nearest-match";
import { EDITABLE_BYTES, positionIn } from "./text-file";

const MAX_LINES_NAMED = 5;

export const editFileTool = defineFileChange({
  name: "edit_file",
  description: "Replaces exact text, which must occur once unless replace_all is set. Leave out line numbers.",
  input: z.object({
    path: z.string().min(1),
    old_string: z.string().min(1),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  writesAll: false,
  rewrite({ path, old_string, new_string, replace_all }, { file }, { resultBytes }) {
    if (!file) throw new ToolError(`There is no file ${path}.`);
    // The match is made in what read_file shows, so it cannot be used to guess at a secret either.
    const { shown, text } = file;
    const wanted = withLineFeeds(old_string);
    const starts = occurrences(shown, wanted, replace_all ? wanted.length : 1);
    if (starts.length === 0) throw new ToolError(describeMiss(path, shown, wanted, resultBytes));
    if (starts.length > 1 && !replace_all) throw new ToolError(describeSeveral(path, shown, starts));
    if (text.length + starts.length * (new_string.length - wanted.length) > EDITABLE_BYTES)
      throw new ToolError(`Nothing was written: ${path} would be over the 10 MiB that a file tool can change.`);

    const edges = file.offsetsInText(starts.flatMap((start) => [start, start + wanted.length]));
    if (!edges) throw new ToolError(`old_string matches a part of ${MASK}. Include all of that, or none of it.`);
    const kept = Array.from({ length: starts.length + 1 }, (_, index) =>
      text.slice(edges[2 * index - 1] ?? 0, edges[2 * index]),
    );
    return kept.join(file.asText(new_string));
  },
});

/** Where `wanted` starts. Each search begins `stride` after the last find, so a stride of 1 also finds overlaps. */
function occurrences(text: string, wanted: string, stride: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + stride)) starts.push(at);
  return starts;
}

function describeSeveral(path: string, shown: string, starts: number[]): string {
  const lines = new Set(starts.slice(0, MAX_LINES_NAMED).map((start) => positionIn(shown, start).line));
  const where = `line${lines.size > 1 ? "s" : ""} ${[...lines].join(", ")}${starts.length > MAX_LINES_NAMED ? " and on" : ""}`;
  return `old_string occurs ${starts.length} times in ${path}, at ${where}. Include more of its surroundings, or set replace_all.`;
}

function describeMiss(path: string, shown: string, wanted: string, resultBytes: number): string {
  const missing = `old_string is not in ${path}.`;
  if (marksIn(wanted) > 0)
    return `${missing} The mark of a cut line is not part of the file: use a short part of that line, without the mark.`;
  const hint = /^ *\d+\t/.test(wanted) ? " Leave out read_file's line numbers." : "";
  const heading = `${missing}${hint} The nearest match is below. Copy it exactly, with its white space.`;
  return (
    showNearest(heading, shown, wanted, resultBytes) ??
    `${missing}${hint} Nothing in it is close. Read the file again, and copy the text exactly.`
  );
}
