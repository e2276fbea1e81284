import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gitIn, withFilesOf, type Git } from "./git";

/** How git lists a repository inside another. The tag S is for one that a sparse checkout leaves out, which is not deleted. */
const GITLINK = /^[^S] 160000 /;

const lines = (text: string): string[] => text.split("\n").filter(Boolean);
const asInput = (paths: string[]): string => paths.map((path) => `${path}\n`).join("");

/** Writes the files of a worktree that was added with `--no-checkout`. */
export async function checkOutFiles(root: string, env: Record<string, string>): Promise<void> {
  const head = await gitIn(root, env)(["rev-parse", "HEAD"]);
  await withFilesOf(root, env, (git) => git(["read-tree", "--reset", "-u", head]));
}

/**
 * Commits what has changed in a worktree, and gives a sentence for each kind of work that had to be left out.
 * `git add` and `git commit` cannot do this: they run git in each nested repository, with that one's configuration.
 */
export async function commitFiles(root: string, env: Record<string, string>, message: string): Promise<string[]> {
  const repository = gitIn(root, env);
  const [head = "", headTree] = lines(await repository(["rev-parse", "HEAD", "HEAD^{tree}"]));
  return withFilesOf(root, env, async (git, requiredFilters) => {
    const leftOut = await stage(git, root, requiredFilters);
    // A partial clone lacks the objects of the files that its sparse checkout leaves out.
    const tree = await git(["write-tree", "--missing-ok"]);
    if (tree !== headTree) {
      const commit = await git(["commit-tree", tree, "-p", head], `${message}\n`);
      await repository(["update-ref", "HEAD", commit, head]);
    }
    return leftOut;
  });
}

async function stage(git: Git, root: string, requiredFilters: string[]): Promise<string[]> {
  const changed = async (kinds: string) =>
    lines(await git(["diff-files", "--ignore-submodules=all", "--name-only", `--diff-filter=${kinds}`]));
  await git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]);

  const removedSubmodules = (await submodulesOf(git)).filter((path) => !isFolder(join(root, path)));
  await git(["update-index", "--force-remove", "--", ...removedSubmodules]);
  await git(["update-index", "--force-remove", "--stdin"], asInput(await changed("D")));

  const untracked = lines(await git(["ls-files", "--others", "--exclude-standard"]));
  // Git lists a nested repository as a folder, and all else as files.
  const newFiles = untracked.filter((path) => !/\/"?$/.test(path));
  const files = [...(await changed("d")), ...newFiles];
  const filtered = await needingFilter(git, files, requiredFilters);
  const saved = files.filter((path) => !filtered.has(path));
  await git(["update-index", "--add", "--remove", "--stdin"], asInput(saved));

  const hasFilesInSubmodule = (await submodulesOf(git)).some((path) => readdirSync(join(root, path)).length > 0);
  const leftOut: string[] = [];
  if (newFiles.length < untracked.length || hasFilesInSubmodule)
    leftOut.push("It has a repository or a submodule inside this one, and a branch cannot hold that one's files.");
  if (filtered.size > 0)
    leftOut.push(`Tiller runs no git filter but LFS, and these need one: ${[...filtered].slice(0, 10).join(", ")}.`);
  return leftOut;
}

const isFolder = (path: string): boolean => existsSync(path) && lstatSync(path).isDirectory();

async function submodulesOf(git: Git): Promise<string[]> {
  const entries = (await git(["ls-files", "--stage", "-t", "-z"])).split("\0");
  return entries.filter((entry) => GITLINK.test(entry)).map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** The paths that need one of these filters. A filter may encrypt, so such a file must not be committed without it. */
async function needingFilter(git: Git, paths: string[], filters: string[]): Promise<Set<string>> {
  if (filters.length === 0) return new Set();
  const answers = lines(await git(["check-attr", "--stdin", "filter"], asInput(paths)));
  return new Set(paths.filter((_, index) => filters.some((name) => answers[index]?.endsWith(`: filter: ${name}`))));
}
