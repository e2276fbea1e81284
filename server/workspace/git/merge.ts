import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GitError, splitAtNuls, type Git } from "./git";
import type { Repository } from "./repository";
import { withScratchFolder } from "./scratch";
import { isRegularFile, isSameEntry, type Entry } from "./trees";
import { OLDEST_GIT } from "./version";

/** The exit code with which git says that it was used wrongly, as one before 2.38 does of `merge-tree --write-tree`. */
const UNKNOWN_USAGE = 129;

/** The tree has a conflicting file with markers in it, where its kind of conflict has them. */
export type MergedTree = { tree: string; conflicts: string[]; messages: string[] };

/** Merges two trees that both began as `base`. It changes no file and no ref. */
export async function mergeTrees(
  repository: Repository,
  base: string,
  ours: string,
  theirs: string,
): Promise<MergedTree> {
  // Git 2.39 cannot be told the base, so it gets commits that have no other history.
  const root = await repository.commit(`${base}^{tree}`, [], "Base");
  const sides = await Promise.all([ours, theirs].map((tree) => repository.commit(tree, [root], "Side")));
  // Git puts these names in the conflict markers. It reads only the id in each, as in a name from `git describe`.
  const names = [`yours-0-g${sides[0]}`, `target-0-g${sides[1]}`];
  const output = await repository
    .filesGit()
    .bytes(["merge-tree", "--write-tree", "--name-only", "-z", "--", ...names])
    .catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      if (error.exitCode === UNKNOWN_USAGE)
        throw new Error(`Merging needs git ${OLDEST_GIT} or later.`, { cause: error });
      if (error.exitCode === 1 && error.output.length > 0) return error.output;
      throw error;
    });
  const [tree = "", ...rest] = splitAtNuls(output);
  const end = rest.includes("") ? rest.indexOf("") : rest.length;
  const messages = rest.slice(end).filter((text) => text.startsWith("CONFLICT") && text.endsWith("\n"));
  return { tree, conflicts: rest.slice(0, end), messages: messages.map((text) => text.trim()) };
}

/** The start of a line with a conflict marker: one that `mergeTrees` wrote, or one that any git did. */
const MARKERS = { own: "^(<{7} yours|>{7} target)-0-g", any: "^(<{7}|>{7}) " };

/** Those of a tree's paths that have conflict markers. */
export async function withMarkers(
  repository: Repository,
  tree: string,
  paths: string[],
  whose: keyof typeof MARKERS,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const only = paths.map((path) => `:(literal)${path}`);
  const found = await repository.objectsGit.ask(["grep", "-l", "-z", "-E", MARKERS[whose], tree, "--", ...only]);
  return found?.split("\0").flatMap((name) => (name ? name.slice(tree.length + 1) : [])) ?? [];
}

/** Merges two versions of one file that both began as `base`. Where they conflict, `theirs` wins. */
export async function mergeEntries(
  git: Git,
  { base, ours, theirs }: Record<"base" | "ours" | "theirs", Entry | null>,
): Promise<{ entry: Entry | null; isClean: boolean }> {
  if (isSameEntry(ours, base) || isSameEntry(ours, theirs)) return { entry: theirs, isClean: true };
  if (isSameEntry(theirs, base)) return { entry: ours, isClean: true };
  if (!isRegularFile(base) || !isRegularFile(ours) || !isRegularFile(theirs)) return { entry: theirs, isClean: false };

  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (ours.id === base.id || ours.id === theirs.id) return { entry: { mode, id: theirs.id }, isClean: true };
  if (theirs.id === base.id) return { entry: { mode, id: ours.id }, isClean: true };

  return withScratchFolder(async (folder) => {
    const files = [ours, base, theirs].map(({ id }) => ({ id, file: join(folder, id) }));
    for (const { id, file } of files) await writeFile(file, await git.bytes(["cat-file", "blob", id]));
    const merge = (...flags: string[]) =>
      git.bytes(["merge-file", "--stdout", ...flags, ...files.map(({ file }) => file)]).catch((error: unknown) => {
        if (error instanceof GitError && error.exitCode !== undefined) return null;
        throw error;
      });
    const clean = await merge();
    // Binary files cannot be merged even so.
    const bytes = clean ?? (await merge("--theirs"));
    const id = bytes ? await git.text(["hash-object", "-w", "--no-filters", "--stdin"], bytes) : theirs.id;
    return { entry: { mode, id }, isClean: clean !== null };
  });
}
