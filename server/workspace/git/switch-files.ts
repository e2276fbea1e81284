import { chmodSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { statsOf } from "@/server/workspace/data-files";
import { nulSeparated, type Git } from "./git";
import {
  diffTrees,
  foldersAbove,
  GITLINK,
  isRegularFile,
  isSameEntry,
  readIndex,
  refreshIndex,
  setEntries,
  treesOf,
  updateIndex,
  withScratchIndex,
  type EntryChange,
} from "./trees";

/** A change of some working files, and of their index, from one tree to another. */
export type FileSwitch = { git: Git; top: string; from: string; to: string };

/**
 * The paths at which the switch would overwrite something: a file that differs from `from`, staged or not, or any file
 * that is not in it. Git itself would overwrite an ignored one without a word.
 */
export async function pathsInTheWay({ git, top, from, to }: FileSwitch): Promise<string[]> {
  await refreshIndex(git);
  const [changes, unstaged, staged] = await Promise.all([
    diffTrees(git, from, to),
    git.list(["diff-files", "--ignore-submodules=all", "--name-only", "-z"]),
    git.list(["diff-index", "--cached", "--name-only", "-z", from, "--"]),
  ]);
  const edited = new Set([...unstaged, ...staged]);
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  // Where names ignore case, a file whose name changes only in case is found under its new name too.
  const deletedInLowerCase = new Map([...deleted].map((path) => [path.toLowerCase(), path]));
  const isLeaving = (path: string) => {
    const namesake = deletedInLowerCase.get(path.toLowerCase());
    return namesake !== undefined && statsOf(join(top, namesake))?.ino === statsOf(join(top, path))?.ino;
  };

  function blockersOf({ path, before, after }: EntryChange): string[] {
    if (edited.has(path)) return [path];
    if (!after) return [];
    const notAFolder = foldersAbove(path).find((folder) => statsOf(join(top, folder))?.isDirectory() === false);
    if (notAFolder) return deleted.has(notAFolder) ? [] : [notAFolder];
    const there = statsOf(join(top, path));
    if (!there?.isDirectory()) return there && !before && !isLeaving(path) ? [path] : [];
    return after.mode === GITLINK || filesUnder(top, path).every((file) => deleted.has(file)) ? [] : [path];
  }
  return [...new Set(changes.flatMap(blockersOf))];
}

/** Call it once no path is in the way. It cannot be stopped, and if it fails, the files are as they were. */
export async function switchFiles(change: FileSwitch): Promise<void> {
  const { top, from, to } = change;
  const git = change.git.unstoppable;
  // Git knows only whether a file can be run, so it would make a private file readable by all.
  const permissions = (await diffTrees(git, from, to))
    .filter(({ before, after }) => isRegularFile(before) && before.mode === after?.mode)
    .map(({ path }) => ({ file: join(top, path), stats: statsOf(join(top, path)) }));
  try {
    await git.text(["read-tree", "-m", "-u", from, to]);
  } catch (error) {
    await undoSwitch(change);
    throw error;
  } finally {
    for (const { file, stats } of permissions) {
      const now = statsOf(file);
      if (stats?.isFile() && now?.isFile() && now.mode !== stats.mode) chmodSync(file, stats.mode);
    }
  }
}

/**
 * Changes some files of a folder, with no index of the folder's own. If any path is in the way, it changes none, and
 * gives those. With `dryRun` it only looks for them.
 */
export async function writeEntries(
  git: Git,
  top: string,
  changes: EntryChange[],
  { dryRun = false } = {},
): Promise<string[]> {
  if (changes.length === 0) return [];
  const trees = await treesOf(git, changes);
  return withScratchIndex(git, async (scratch) => {
    await setEntries(
      scratch,
      changes.flatMap(({ path, before }) => (before ? [[path, before] as const] : [])),
    );
    const change = { git: scratch, top, ...trees };
    const inTheWay = await pathsInTheWay(change);
    if (inTheWay.length === 0 && !dryRun) await switchFiles(change);
    return inTheWay;
  });
}

/** Takes back a switch that was made in whole or in part. A file that someone has edited since is left as it is. */
export async function undoSwitch({ git: stoppable, top, from, to }: FileSwitch): Promise<void> {
  const git = stoppable.unstoppable;
  const all = await diffTrees(git, from, to);
  // This is all that a whole switch needs. After part of one, the index is still the old one, and this does nothing.
  // It refuses if someone has edited one of the files.
  if ((await git.ask(["read-tree", "-m", "-u", to, from])) === null) await unstage(git, all);

  const changes = all.filter(({ before, after }) => (after ?? before)?.mode !== GITLINK);
  const unlikeNew = await withScratchIndex(git, async (scratch) => {
    await setEntries(
      scratch,
      changes.map(({ path, after }) => [path, after]),
    );
    await refreshIndex(scratch);
    return new Set(await scratch.list(["diff-files", "--name-only", "-z"]));
  });
  for (const { path, after } of changes) if (after && !unlikeNew.has(path)) removeWithEmptyFolders(top, path);
  const missing = changes.filter(({ path, before }) => before && !statsOf(join(top, path)));
  // Without --force, this writes over nothing. It fails for a file that a sparse checkout leaves out, and writes the rest.
  await git.ask(["checkout-index", "-u", "-q", "-z", "--stdin"], nulSeparated(missing.map(({ path }) => path)));
}

/** Takes changes out of the index, wherever that has them, and leaves the files alone. */
async function unstage(git: Git, changes: EntryChange[]): Promise<void> {
  const index = await readIndex(git);
  const staged = changes.filter(({ path, after }) => isSameEntry(index.get(path) ?? null, after));
  const absent = staged.flatMap(({ path, before }) => (before && index.get(path)?.absent ? path : []));
  await setEntries(
    git,
    staged.map(({ path, before }) => [path, before]),
  );
  await updateIndex(git, ["--skip-worktree"], absent);
}

const filesUnder = (top: string, folder: string): string[] =>
  readdirSync(join(top, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(top, join(entry.parentPath, entry.name)));

function removeWithEmptyFolders(top: string, path: string): void {
  rmSync(join(top, path), { force: true });
  for (const folder of foldersAbove(path).toReversed()) {
    if (readdirSync(join(top, folder)).length > 0) return;
    rmdirSync(join(top, folder));
  }
}
