import { stat } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { parseInput } from "@/server/core/reply";
import type { CallPart } from "@/server/core/vocabulary";
import { foldersDownTo } from "./instructions";
import type { ProjectFiles } from "./project-files";

const FILE_TOOLS = ["read_file", "write_file", "edit_file", "list_files", "grep"];

/** The tools with which an agent works on a project's files, and so needs its instructions. */
export const WORKSPACE_TOOLS = [...FILE_TOOLS, "shell"];

/** What these have is not the project's own, and must not instruct its agents. */
const FOREIGN_FOLDERS = new Set(["node_modules", "site-packages", "vendor", ".venv", "venv", ".git"]);

const MOST_PATHS_IN_COMMAND = 20;

/** The folders below the task's own that these calls worked in, each after the folders on the way to it. */
export async function foldersWorkedIn(project: ProjectFiles, calls: CallPart[]): Promise<string[]> {
  const folders = new Set<string>();
  for (const path of new Set(calls.flatMap(pathsIn))) {
    const allowed = await project.realPath(resolve(project.folder, path));
    if (allowed.error || allowed.value === project.folder) continue;
    const real = allowed.value;
    const stats = await stat(real).catch(() => null);
    for (const folder of foldersDownTo(project.folder, stats?.isDirectory() ? real : dirname(real))) {
      const names = relative(project.folder, folder).split(sep);
      if (names.some((name) => FOREIGN_FOLDERS.has(name))) break;
      folders.add(folder);
    }
  }
  return [...folders];
}

function pathsIn({ tool, input }: CallPart): string[] {
  if (!WORKSPACE_TOOLS.includes(tool)) return [];
  const { path, command } = parseInput(input) ?? {};
  if (tool !== "shell") return typeof path === "string" ? [path] : [];
  if (typeof command !== "string") return [];
  // This only guesses: a word with a slash, or the word after `cd` or `-C`. A word that names no folder costs nothing.
  const words = command.split(/[\s;&|()<>"'=]+/);
  return words
    .filter((word, index) => word.includes("/") || ["cd", "-C"].includes(words[index - 1] ?? ""))
    .slice(0, MOST_PATHS_IN_COMMAND);
}
