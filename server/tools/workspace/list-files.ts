import { count } from "@/server/core/text";
import { defineAction } from "@/server/tools/tool";
import { ResultPage } from "./page";
import { readMoreHint, searchFiles, SearchInput } from "./ripgrep";

const MAX_ENTRIES = 300;
const MAX_FILES = 200_000;

export const listFilesTool = defineAction({
  name: "list_files",
  description: "Lists the files under a folder. Obeys .gitignore.",
  effect: "reads",
  input: SearchInput,
  async run(where, context) {
    const files: string[][] = [];
    for await (const { file } of searchFiles(context, where, ["--files"])) {
      files.push(file.split("/"));
      if (files.length > MAX_FILES) break;
    }
    if (files.length === 0) return "No files.";

    const entries = outline(files);
    const first = where.offset || 1;
    const page = new ResultPage(context.resultBytes);
    for (const entry of entries.slice(first - 1, first - 1 + MAX_ENTRIES)) if (!page.add(entry)) break;
    if (page.rows.length === 0) return `There are only ${count(entries.length, "entry", "entries")}.`;
    const next = first + page.rows.length;
    if (next <= entries.length) return page.text(`there are ${entries.length} entries. ${readMoreHint(next)}`);
    return page.text(files.length > MAX_FILES && "there are too many files to count. Narrow it with path or glob.");
  },
});

/** The files down to the deepest level that fits the list, with what lies below it counted by folder. */
function outline(files: string[][]): string[] {
  let shown: string[] = [];
  for (let depth = 1; ; depth += 1) {
    const groups = Map.groupBy(files, (parts) => parts.slice(0, depth).join("/") + (parts.length > depth ? "/" : ""));
    if (groups.size > MAX_ENTRIES && shown.length > 1) return shown;
    shown = [...groups].map(([path, members]) =>
      path.endsWith("/") ? `${path} (${count(members.length, "file")})` : path,
    );
    if (groups.size > MAX_ENTRIES || files.every((parts) => parts.length <= depth)) return shown;
  }
}
