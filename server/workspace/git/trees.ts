import type { Stats } from "node:fs";
import { dirname, join } from "node:path";
import { nulSeparated, type Git } from "./git";
import { withScratchFolder } from "./scratch";

/** One version of a file: git's mode for it, and the id of its bytes. */
export type Entry = { mode: string; id: string };

/** A file's entries in two trees. Null stands for no file. */
export type EntryChange = { path: string; before: Entry | null; after: Entry | null };

/** The mode of a repository inside another. */
export const GITLINK = "160000";

export const isRegularFile = (entry: Entry | null): entry is Entry => entry?.mode.startsWith("100") === true;

export const isSameEntry = (a: Entry | null, b: Entry | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

/** The folders that a relative path is in, from the top down. */
export function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "." ? [] : [...foldersAbove(folder), folder];
}

/** Reads the header of one file in git's raw diff format. */
export function parseRawHeader(header: string): Omit<EntryChange, "path"> & { status: string } {
  const [oldMode = "", newMode = "", oldId = "", newId = "", status = ""] = header.slice(1).split(" ");
  const entry = (mode: string, id: string) => (mode === "000000" ? null : { mode, id });
  return { before: entry(oldMode, oldId), after: entry(newMode, newId), status };
}

export async function diffTrees(git: Git, from: string, to: string): Promise<EntryChange[]> {
  const fields = await git.list(["diff-tree", "-r", "-z", "--no-renames", from, to, "--"]);
  const changes: EntryChange[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const { before, after } = parseRawHeader(fields[at] ?? "");
    changes.push({ path: fields[at + 1] ?? "", before, after });
  }
  return changes;
}

/** The index by path. An `absent` file is one that a sparse checkout leaves out. */
export async function readIndex(git: Git): Promise<Map<string, Entry & { absent: boolean }>> {
  const lines = await git.list(["ls-files", "--stage", "-t", "-z"]);
  return new Map(
    lines.map((line) => {
      const tab = line.indexOf("\t");
      const [tag, mode = "", id = ""] = line.slice(0, tab).split(" ");
      return [line.slice(tab + 1), { mode, id, absent: tag === "S" }];
    }),
  );
}

/** As much of a file's inode number as an index keeps. */
export const inodeOf = ({ ino }: Stats): number => ino % 2 ** 32;

/** The inodes that the index's files had when they were read. */
export async function inodesInIndex(git: Git): Promise<Set<number>> {
  const listed = await git.text(["ls-files", "--debug"]);
  return new Set(listed.matchAll(/\tino: (\d+)/g).map(([, inode]) => Number(inode)));
}

/** Puts entries in the index, and takes out the paths that have none. It reads no file. */
export async function setEntries(git: Git, entries: (readonly [path: string, entry: Entry | null])[]): Promise<void> {
  await updateIndex(
    git,
    ["--force-remove"],
    entries.flatMap(([path, entry]) => (entry ? [] : [path])),
  );
  const lines = entries.flatMap(([path, entry]) => (entry ? `${entry.mode} ${entry.id}\t${path}` : []));
  if (lines.length > 0) await git.text(["update-index", "-z", "--index-info"], nulSeparated(lines));
}

export async function updateIndex(git: Git, flags: string[], paths: string[]): Promise<void> {
  if (paths.length > 0) await git.text(["update-index", ...flags, "-z", "--stdin"], nulSeparated(paths));
}

/** Hashes the files whose times have changed, so that `diff-files` lists only those whose bytes have. */
export const refreshIndex = (git: Git): Promise<string> =>
  git.text(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]);

export function withScratchIndex<T>(git: Git, work: (git: Git, file: string) => Promise<T>): Promise<T> {
  return withScratchFolder((folder) => {
    const file = join(folder, "index");
    return work(git.with({ env: { GIT_INDEX_FILE: file } }), file);
  });
}

export const emptyTree = (git: Git): Promise<string> => git.text(["mktree"], "");

/** Two trees that have only these files: one as they were before, and one as they are after. */
export async function treesOf(git: Git, changes: EntryChange[]): Promise<{ from: string; to: string }> {
  const hasBefore = changes.some(({ before }) => before);
  const hasAfter = changes.some(({ after }) => after);
  const empty = hasBefore && hasAfter ? "" : await emptyTree(git);
  if (!hasBefore && !hasAfter) return { from: empty, to: empty };
  const both = await withScratchIndex(git, async (scratch) => {
    const sides = changes.flatMap(({ path, before, after }) => [
      ...(before ? [[`before/${path}`, before] as const] : []),
      ...(after ? [[`after/${path}`, after] as const] : []),
    ]);
    await setEntries(scratch, sides);
    return scratch.text(["write-tree", "--missing-ok"]);
  });
  return { from: hasBefore ? `${both}:before` : empty, to: hasAfter ? `${both}:after` : empty };
}
