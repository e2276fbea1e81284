import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import { z } from "zod";
import { count } from "@/server/core/text";
import { defineAction, ToolError, type ActionContext, type Tool } from "@/server/tools/tool";
import type { Fence } from "./fence";

const MOST_MATCHES = 200;
const MOST_ENTRIES = 300;
const MOST_FILES = 200_000;
const TIMEOUT_MS = 60_000;

const place = {
  path: z.string().default(".").describe("A folder or file, relative to the workspace"),
  glob: z.string().optional().describe('Only files that match, such as "*.ts"'),
};

/**
 * Runs ripgrep, whose patterns take linear time, in a process of its own. It follows no links and
 * honours .gitignore. Gives up to `most` lines, each a visible file's path and what follows a NUL.
 */
async function ripgrep(
  fence: Fence,
  { workspace, signal }: ActionContext,
  where: { path: string; glob?: string },
  flags: string[],
  most: number,
) {
  const real = await fence.readable(workspace, where.path);
  if (!existsSync(real)) throw new ToolError(`There is no file or folder ${where.path}.`);
  const globs = [...(where.glob ? [`--glob=${where.glob}`] : []), "--glob=!.git", "--iglob=!.env*"];
  const args = [
    "--no-config",
    "--hidden",
    "--no-require-git",
    "--sort=path",
    ...globs,
    ...flags,
    "--",
    relative(workspace, real) || ".",
  ];
  const options = {
    cwd: workspace,
    extendEnv: false,
    stdin: "ignore",
    buffer: { stdout: false },
    reject: false,
  } as const;
  const search = execa(rgPath, args, { ...options, cancelSignal: signal, timeout: TIMEOUT_MS });

  const lines: { file: string; rest: string }[] = [];
  for await (const line of search) {
    const [path = "", rest = ""] = line.split("\0");
    const file = join(workspace, path);
    if (fence.hides(workspace, file)) continue;
    if (lines.push({ file: relative(workspace, file).replaceAll(sep, "/"), rest }) <= most) continue;
    search.kill();
    break;
  }
  const { exitCode, stderr, timedOut } = await search;
  signal.throwIfAborted();
  if (timedOut) throw new ToolError("The search took over a minute. Narrow it with path or glob.");
  if (exitCode === 2 && lines.length === 0) throw new ToolError(stderr.replace(/^rg: /, ""));
  return { lines: lines.slice(0, most), more: lines.length > most };
}

export const grepTool = (fence: Fence): Tool =>
  defineAction({
    name: "grep",
    description:
      "Searches the workspace's files for a regular expression, and gives path:line:text for each match. Skips what .gitignore lists.",
    effect: "reads",
    input: z.object({ pattern: z.string().min(1).max(10_000), ...place, ignore_case: z.boolean().optional() }),
    async run({ pattern, ignore_case, ...where }, context) {
      const format = [
        "--null",
        "--line-number",
        "--with-filename",
        "--crlf",
        "--max-columns=300",
        "--max-columns-preview",
      ];
      const flags = [...format, ...(ignore_case ? ["--ignore-case"] : []), `--regexp=${pattern}`];
      const { lines, more } = await ripgrep(fence, context, where, flags, MOST_MATCHES);
      const matches = lines.map(({ file, rest }) => (rest ? `${file}:${rest}` : file)).join("\n") || "No matches.";
      return more ? `${matches}\n[Cut here: there are over ${MOST_MATCHES} matches. Narrow the search.]` : matches;
    },
  });

export const listFilesTool = (fence: Fence): Tool =>
  defineAction({
    name: "list_files",
    description:
      "Lists the files under a folder of the workspace. In a large tree, deeper folders show as counts. Skips what .gitignore lists.",
    effect: "reads",
    input: z.object(place),
    async run(where, context) {
      const { lines, more } = await ripgrep(fence, context, where, ["--files"], MOST_FILES);
      const entries = outline(lines.map(({ file }) => file.split("/")));
      const cut =
        more || entries.length > MOST_ENTRIES ? "\n[Cut here: there are more. Narrow the list with path or glob.]" : "";
      return (entries.slice(0, MOST_ENTRIES).join("\n") || "No files.") + cut;
    },
  });

/** The files down to the deepest level that fits the list, with what lies below it counted by folder. */
function outline(files: string[][]): string[] {
  let shown: string[] = [];
  for (let depth = 1; ; depth += 1) {
    const groups = Map.groupBy(files, (parts) => parts.slice(0, depth).join("/") + (parts.length > depth ? "/" : ""));
    if (groups.size > MOST_ENTRIES && shown.length > 1) return shown;
    shown = [...groups].map(([path, members]) =>
      path.endsWith("/") ? `${path} (${count(members.length, "file")})` : path,
    );
    if (groups.size > MOST_ENTRIES || files.every((parts) => parts.length <= depth)) return shown;
  }
}
