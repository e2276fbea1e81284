import type { CallEntry } from "@/server/core/entries";
import { parseInput } from "@/server/core/reply";
import { count } from "@/server/core/text";

/** The arguments that say what a call is about, for its one line in the transcript. */
export function gistOf({ part, diff }: CallEntry): string {
  const { pattern, ...rest } = parseInput(part.input) ?? {};
  const changesFile = diff || "content" in rest || "old_string" in rest;
  // A model may send a file tool's numbers and switches as strings too.
  const others = ["read_file", "list_files", "grep"].includes(part.tool) ? [rest.path, rest.glob] : Object.values(rest);
  const shown = changesFile
    ? [rest.path ?? rest.file_path ?? rest.filePath ?? rest.title]
    : [pattern && JSON.stringify(pattern), ...others];
  return shown
    .flat()
    .filter((value) => typeof value === "string")
    .join(" ");
}

/** How much a read or a search gave, or null where that is not known. */
export function sizeOf({ part, result }: CallEntry): string | null {
  if (!result || result.cut) return null;
  const rowsLike = (pattern: RegExp) => result.output.match(pattern)?.length ?? 0;
  if (part.tool === "read_file") return count(rowsLike(/^\d+\t/gm), "line");
  if (part.tool !== "grep") return null;
  const { files_only: filesOnly, context } = parseInput(part.input) ?? {};
  // Lines that end in a full stop or a bracket are the tool's notes, not file names.
  if (filesOnly === true || filesOnly === "true") return count(rowsLike(/[^.\]\n]$/gm), "file");
  if (Number(context) > 0) return count(rowsLike(/^.+?([:-])\d+\1/gm), "line");
  return count(rowsLike(/^.+?:\d+:/gm), "match", "matches");
}
