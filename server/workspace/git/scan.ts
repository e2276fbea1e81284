import { accessSync, constants, type Stats } from "node:fs";
import { join, relative } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { LIMITS } from "@/server/core/limits";
import { isTemporary } from "@/server/tools/workspace/disk";
import { isEnvFileName, isInside, type FileAccess } from "@/server/tools/workspace/file-access";
import { statsOf } from "@/server/workspace/data-files";
import type { Git } from "./git";

// `git add` and `git status` cannot be used here: they run git in each nested repository, with that one's configuration.

export const KEY_FILE = "It may hold keys";

const PATHS_BETWEEN_YIELDS = 500;

/** Whether a path from git may have had bytes that are not UTF-8, which were replaced when it was read. */
export const hasUnreadableName = (path: string): boolean => path.includes("\uFFFD");

/** How a working tree differs from its index. `repositories` are the untracked ones inside it. */
export type Scan = { changed: string[]; deleted: string[]; untracked: string[]; repositories: string[] };

/** `excludes` are more flags for `ls-files`. `within` is a folder, with a slash at its end. */
export async function scan(git: Git, excludes: string[] = [], within = ""): Promise<Scan> {
  const only = within ? ["--", `:(literal)${within}`] : [];
  const [differences, others] = await Promise.all([
    git.list(["diff-files", "--ignore-submodules=all", "--name-status", "-z", ...only]),
    git.list(["ls-files", "--others", "--exclude-standard", ...excludes, "-z", ...only]),
  ]);
  const pathsThat = (fits: (status?: string) => boolean) =>
    differences.filter((_, at) => at % 2 === 1 && fits(differences[at - 1]));
  return {
    changed: pathsThat((status) => status !== "D"),
    deleted: pathsThat((status) => status === "D"),
    untracked: others.filter((path) => !path.endsWith("/")),
    repositories: others.filter((path) => path.endsWith("/")),
  };
}

export type SortedFiles = {
  /** Git may take these in. */
  covered: Map<string, Stats>;
  /** It may not take these in, each for a reason. */
  uncovered: Map<string, { reason: string; stats: Stats | null }>;
  /** No file is there, or only one of Tiller's own. */
  gone: string[];
};

/** Sorts paths under `top` by whether git may take them in. `folder` is where the task works. */
export async function sortFiles(
  paths: Iterable<string>,
  { top, folder, fileAccess }: { top: string; folder: string; fileAccess: FileAccess },
  mayBeLarge = new Set<string>(),
): Promise<SortedFiles> {
  const sorted: SortedFiles = { covered: new Map(), uncovered: new Map(), gone: [] };
  const dataFolder = isInside(top, fileAccess.dataFolder) ? `${relative(top, fileAccess.dataFolder)}/` : null;
  const envFile = relative(top, fileAccess.envFile);
  // The sandbox makes an empty file at a protected path that does not exist, and keeps it while any command runs.
  const protectedPaths = fileAccess.protectedPaths(folder).map((path) => `${relative(top, path)}/`);
  const isPlaceholder = (path: string, { size }: Stats) =>
    size === 0 && protectedPaths.some((each) => each.startsWith(`${path}/`));
  const isOwn = (path: string) => isTemporary(path) || (dataFolder && path.startsWith(dataFolder));

  function reasonAgainst(path: string, stats: Stats): string | null {
    if (path === envFile || path.split("/").some(isEnvFileName)) return KEY_FILE;
    if (path.split("/").some((name) => name.toLowerCase() === ".git")) return "Git keeps no file of this name";
    if (stats.size > LIMITS.checkpointFileBytes && !mayBeLarge.has(path)) return "It is over the limit of 10 MiB";
    return stats.isSymbolicLink() || isReadable(join(top, path)) ? null : "Tiller cannot read it";
  }

  let seen = 0;
  for (const path of paths) {
    if ((seen += 1) % PATHS_BETWEEN_YIELDS === 0) await yieldToEventLoop();
    const stats = statsOf(join(top, path));
    if (!stats && hasUnreadableName(path)) sorted.uncovered.set(path, { reason: "Its name is not UTF-8", stats });
    else if (!stats || !(stats.isFile() || stats.isSymbolicLink()) || isOwn(path) || isPlaceholder(path, stats))
      sorted.gone.push(path);
    else {
      const reason = reasonAgainst(path, stats);
      if (reason) sorted.uncovered.set(path, { reason, stats });
      else sorted.covered.set(path, stats);
    }
  }
  return sorted;
}

function isReadable(file: string): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
