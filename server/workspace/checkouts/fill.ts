import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { isInside, realPathOf } from "@/server/tools/workspace/file-access";
import { digestOf, statsOf } from "@/server/workspace/data-files";
import type { GitSetting } from "@/server/workspace/git/git";
import type { Repository } from "@/server/workspace/git/repository";
import { GITLINK, readIndex } from "@/server/workspace/git/trees";
import { Lock } from "@/server/workspace/lock";
import type { Checkout, Submodule } from "./checkout";
import { Clone } from "./clone";

type FoundSubmodules = { submodules: Submodule[]; missing: string[] };

/**
 * A repository's checkouts are written one at a time. Each keeps several cores busy, so ten at once would all be late,
 * and would slow every other task.
 */
const writingTurns = new Map<string, Lock>();

/** The refs that a clone was given, by which one that the agent has made or moved is known. */
export const givenRefsFile = (ownFolder: string): string => join(ownFolder, "given-refs");

/** Tiller's own git folder for a submodule of a checkout. */
export const ownFolderOfSubmodule = ({ ownFolder }: Checkout, path: string): string =>
  join(ownFolder, "modules", digestOf(path));

/** Writes the files and the clone of a checkout that has none. It gives what the model should know of them. */
export async function fill(checkout: Checkout, repository: Repository, signal: AbortSignal): Promise<string[]> {
  const { top, folder, ownFolder, record, deps } = checkout;
  const turns = writingTurns.get(repository.objects) ?? new Lock();
  writingTurns.set(repository.objects, turns);
  await turns.alone(signal, () => writeFiles(repository, top, ownFolder, record.tip));
  if ((await realPathOf(folder)) !== folder)
    throw new Error(`In the last commit, ${record.prefix} is a link, so a checkout has no such folder.`);
  mkdirSync(folder, { recursive: true });
  // Without this folder, the sandbox would put a placeholder at `.claude`, on which `git clean` fails.
  const agents = join(folder, ".claude/agents");
  if ((await realPathOf(agents)) === agents && statsOf(dirname(agents))?.isFile() !== true && !statsOf(agents))
    mkdirSync(agents, { recursive: true });

  const found: FoundSubmodules = { submodules: [], missing: [] };
  const settings = await fillSubmodules(checkout, repository, "", found, signal);
  await makeClone(checkout, repository, settings);
  const notCopied = await copyIgnored(checkout, deps.settings.current().worktrees.get(record.workspace)?.copy ?? []);
  await checkout.update({ submodules: found.submodules, borrows: borrowedBy(repository, found.submodules) });
  return [
    ...found.missing.map((path) => `The submodule ${path} is empty, since the person's copy of it lacks its commit.`),
    ...notCopied.map(
      (path) => `${path} was to be copied into your checkout, but is not a file or folder of the workspace.`,
    ),
  ];
}

/** Gives a checkout that has its files, and Tiller's own index of them, a git folder for the agent. */
export async function makeClone(
  checkout: Checkout,
  repository: Repository,
  settings: GitSetting[] = [],
): Promise<void> {
  const { top, ownFolder, record } = checkout;
  const patterns = ["refs/tags", "refs/remotes", ...(record.into ? [`refs/heads/${record.into}`] : [])];
  const refs = await repository.git.bytes(["for-each-ref", "--format=%(objectname) %(refname)", ...patterns]);
  writeFileSync(givenRefsFile(ownFolder), refs);
  const clone = new Clone(top, repository);
  await clone.create(record.tip, record.branch, refs.toString(), settings);
  await clone.copyIndex(checkout.git(repository), join(ownFolder, "index"));
  await checkout.update({ intoTip: clone.read().refs.get(`refs/heads/${record.into}`) ?? null });
}

export const borrowedBy = (repository: Repository, submodules: Submodule[]): string[] => [
  repository.objects,
  ...(repository.lfsFolder ? [join(repository.lfsFolder, "objects")] : []),
  ...submodules.map(({ objects }) => objects),
];

/** Makes the git folder that has Tiller's own index of a working tree. */
export function makeOwnFolder(repository: Repository, ownFolder: string): void {
  mkdirSync(join(ownFolder, "info"), { recursive: true });
  for (const name of ["index", "index.lock", "info/sparse-checkout"]) rmSync(join(ownFolder, name), { force: true });
  writeFileSync(join(ownFolder, "HEAD"), "ref: refs/heads/none\n");
  const sparse = join(repository.facts.gitFolder, "info/sparse-checkout");
  if (statsOf(sparse)?.isFile()) copyFileSync(sparse, join(ownFolder, "info/sparse-checkout"));
}

async function writeFiles(repository: Repository, top: string, ownFolder: string, commit: string): Promise<void> {
  makeOwnFolder(repository, ownFolder);
  mkdirSync(top, { recursive: true });
  const workers = String(Math.min(availableParallelism(), 4));
  const git = repository.filesGit(top, ownFolder).with({ settings: [["checkout.workers", workers]] });
  await git.text(["read-tree", "--reset", "-u", commit]);
}

/**
 * Clones each submodule under `prefix` from the person's copy, and never from its address. It gives the settings
 * with which the repository around them counts them as checked out.
 */
async function fillSubmodules(
  checkout: Checkout,
  repository: Repository,
  prefix: string,
  found: FoundSubmodules,
  signal: AbortSignal,
): Promise<GitSetting[]> {
  const top = join(checkout.top, prefix);
  if (!existsSync(join(top, ".gitmodules"))) return [];
  const index = await readIndex(
    repository.filesGit(top, prefix ? ownFolderOfSubmodule(checkout, prefix) : checkout.ownFolder),
  );
  for (const [name, { mode, id: commit, absent }] of index) {
    if (mode !== GITLINK || absent) continue;
    const path = join(prefix, name);
    const source = await repository.submodule(name, signal);
    if (!source || !(await source.commitOf(commit))) {
      found.missing.push(path);
      continue;
    }
    const ownFolder = ownFolderOfSubmodule(checkout, path);
    const subTop = join(checkout.top, path);
    await writeFiles(source, subTop, ownFolder, commit);
    const clone = new Clone(subTop, source);
    await clone.create(commit, null, "", await fillSubmodules(checkout, source, path, found, signal));
    await clone.copyIndex(source.filesGit(subTop, ownFolder), join(ownFolder, "index"));
    found.submodules.push({ path, commit, objects: source.objects });
  }
  return [["submodule.active", "."]];
}

/** Brings files of the workspace along, and gives the paths that it could not. */
async function copyIgnored({ folder, record, deps }: Checkout, paths: string[]): Promise<string[]> {
  const failed: string[] = [];
  for (const path of paths) {
    const source = await realPathOf(join(record.workspace, path));
    const target = join(folder, path);
    // An agent can make a link in the workspace, or commit one, that leads anywhere.
    const isSafe =
      isInside(record.workspace, source) && !isInside(deps.dataFolder, source) && (await realPathOf(target)) === target;
    const isWanted = async (from: string, to: string) => from !== deps.dataFolder && (await realPathOf(to)) === to;
    if (isSafe && existsSync(source))
      await cp(source, target, { recursive: true, force: false, verbatimSymlinks: true, filter: isWanted });
    else failed.push(path);
  }
  return failed;
}
