import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import { z } from "zod";
import type { ActionContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";

const TIMEOUT_MS = 60_000;

type SearchContext = Pick<ActionContext, "workspace" | "fileAccess" | "signal">;

/** The parameters that every search has. */
export const SearchInput = z.object({
  path: z.string().default("."),
  glob: z.string().optional().describe("Such as *.ts"),
  offset: z.int().min(0).default(1),
});
export type SearchInput = z.infer<typeof SearchInput>;

/** `.env/` is often a large Python environment. A name with a line break would pass for two lines of output. */
const SKIPPED = ["--glob=!.git", "--iglob=!.env/", "--glob=!*\n*"];

/** Runs ripgrep, whose patterns take linear time, in a process of its own, and gives its output a line at a time. */
export async function* ripgrep(
  args: string[],
  { workspace, signal }: SearchContext,
  input = "",
): AsyncGenerator<string> {
  const search = execa(rgPath, ["--no-config", ...args], {
    cwd: workspace,
    extendEnv: false,
    input,
    buffer: { stdout: false },
    reject: false,
    cancelSignal: signal,
    timeout: TIMEOUT_MS,
  });
  let found = false;
  for await (const line of search) {
    found = true;
    let wantsMore = false;
    try {
      yield line;
      wantsMore = true;
    } finally {
      // Leaving execa's loop waits for the process, so it has to be ended first.
      if (!wantsMore) search.kill();
    }
  }
  const { exitCode, stderr, timedOut } = await search;
  signal.throwIfAborted();
  if (timedOut) throw new ToolError("The search took over a minute. Narrow it with path or glob.");
  // ripgrep's advice is to pass other flags, which a model cannot do, so that part of its error is dropped.
  if (exitCode === 2 && !found)
    throw new ToolError(stderr.replace(/^rg: /, "").replace(/\s+Consider enabling .*/s, ""));
}

/**
 * Searches the files that an agent may see. It follows no links and honours .gitignore.
 * Each line of output comes as a file's path, and what follows a NUL.
 */
export async function* searchFiles(
  context: SearchContext,
  { path, glob }: SearchInput,
  flags: string[],
): AsyncGenerator<{ file: string; rest: string }> {
  const { workspace, fileAccess } = context;
  const real = await fileAccess.readable(workspace, path);
  if (!existsSync(real)) throw new ToolError(`There is no file or folder ${path}.`);
  const globs = [...(glob ? [`--glob=${glob}`] : []), ...SKIPPED];
  const place = `./${relative(workspace, real)}`;
  const args = ["--hidden", "--no-require-git", "--sort=path", ...globs, ...flags, "--", place];
  for await (const line of ripgrep(args, context)) {
    const [name = ""] = line.split("\0", 1);
    const file = join(workspace, name);
    if (!fileAccess.hides(workspace, file))
      yield { file: relative(workspace, file).replaceAll(sep, "/"), rest: line.slice(name.length + 1) };
  }
}

export const readMoreHint = (next: number): string => `Narrow it with path or glob, or read on with offset ${next}.`;
