import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Skipped } from "@/server/core/changes";
import { errorText } from "@/server/core/refusal";
import { isTemporary } from "@/server/tools/workspace/disk";
import { isEnvFileName } from "@/server/tools/workspace/file-access";
import { namesIn, statsOf } from "@/server/workspace/data-files";
import type { Git } from "@/server/workspace/git/git";
import { mergeTrees, withMarkers } from "@/server/workspace/git/merge";
import type { Repository } from "@/server/workspace/git/repository";
import { KEY_FILE, scan, sortFiles } from "@/server/workspace/git/scan";
import { GITLINK, readIndex, refreshIndex, updateIndex } from "@/server/workspace/git/trees";
import { baseOf } from "./bases";
import { isOwnBranch } from "./branch";
import type { Checkout, Span } from "./checkout";
import { Clone } from "./clone";
import { parseRefs, type CloneState } from "./clone-reader";
import { givenRefsFile, ownFolderOfSubmodule } from "./fill";

/** All of a checkout's work at one moment. Paths are from its top. */
export type Snapshot = {
  /** In the person's repository: the agent's HEAD, or a commit on top of that with what the agent has not committed. */
  commit: string;
  tree: string;
  /** The work that the commit cannot hold. */
  skipped: Skipped[];
  /** The other ignored paths made since set-up. */
  ignored: string[];
  /** The files that a merge, a rebase or the like of the agent's own has left with conflict markers. */
  unresolved: string[];
  /** The agent has left its branch, so the commit is that branch's, and the files are those of another. */
  isOffBranch?: true;
  /** The state of the clone that the commit follows from. Null if the commit must not become its HEAD. */
  clone: CloneState | null;
};

const ONLY_HERE = "so only the checkout has it";

const UNFINISHED_REBASE = { path: ".git", reason: "A rebase is unfinished, so the files may lack some of its commits" };

/** What `withMergedWork` last gave for a checkout, since each call that writes asks for it again. */
const lastMerged = new WeakMap<Checkout, { key: string; tree: string }>();

/** Makes a commit of a checkout as it is. It changes no file, no ref and nothing of the agent's git folder. */
export async function takeSnapshot(checkout: Checkout, repository: Repository): Promise<Snapshot> {
  const { record, top, ownFolder } = checkout;
  if (!checkout.hasFiles) return savedSnapshot(checkout, repository);
  const clone = new Clone(top, repository);
  const state = clone.read();
  const { head, mergeHeads, problem } = await exportHead(checkout, repository, clone, state);

  const git = checkout.git(repository);
  rmSync(join(ownFolder, "index.lock"), { force: true });
  await git.text(["read-tree", "--reset", await withMergedWork(checkout, repository, head, mergeHeads)]);
  const leftOut = await stageFiles(checkout, repository, git, clone);
  // A partial clone lacks the objects of the files that its sparse checkout leaves out.
  const [tree, headTree, allIgnored] = await Promise.all([
    git.text(["write-tree", "--missing-ok"]),
    repository.treeOf(head),
    git.list(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory", "-z"]),
  ]);
  const mergedTips = record.mergedIn.flatMap(({ to, keepsCommits }) => (keepsCommits ? to : []));
  const parents = await independent(repository, [head, ...mergeHeads, ...mergedTips]);
  const unmerged = tree === headTree ? [] : await clone.unmergedPaths(git);
  const unresolved = await withMarkers(repository, tree, unmerged, "any");
  const commit =
    tree === headTree && parents.join() === head ? head : await repository.commit(tree, parents, record.title);

  const known = new Set([...(record.afterSetup?.ignored ?? []), ...leftOut.map(({ path }) => path)]);
  const ignored = allIgnored.filter((path) => !known.has(path) && !isTemporary(path));
  const isKey = (path: string) => isEnvFileName(basename(path)) && !path.endsWith("/");
  const skipped = [
    ...leftOut,
    ...ignored.filter(isKey).map((path) => ({ path, reason: `${KEY_FILE}, ${ONLY_HERE}` })),
    ...(await changesInSubmodules(checkout, repository)),
    ...(clone.isRebasing ? [UNFINISHED_REBASE] : []),
  ];
  const files = { skipped, unresolved, ignored: ignored.filter((path) => !isKey(path)) };
  if (problem) return { ...files, commit, tree, skipped: [...skipped, problem], clone: null };

  const strays = await strayRefs(checkout, repository, clone, state, commit);
  // An agent that has only gone to look at an older commit, or at its target, has its work on its branch still.
  const hasLeftBranch = commit === head && !isOwnBranch(checkout, state.headRef ?? "");
  const ahead = hasLeftBranch ? await branchAhead(checkout, repository, clone, strays, head) : null;
  const kept = strays.filter(({ id }) => id !== ahead).map(({ name }) => strayAsSkipped(name));
  const result = { ...files, skipped: [...skipped, ...kept] };
  // A commit would keep the agent from going on with its rebase, or from seeing its conflicts.
  const isMidway = clone.isRebasing || unresolved.length > 0;
  return ahead
    ? { ...result, commit: ahead, tree: await repository.treeOf(ahead), isOffBranch: true, clone: null }
    : { ...result, commit, tree, clone: isMidway ? null : state };
}

/** The work as it was last saved. It does not look at the checkout. */
export async function savedSnapshot({ record }: Checkout, repository: Repository): Promise<Snapshot> {
  const { tip, unresolved } = record;
  return { commit: tip, tree: await repository.treeOf(tip), skipped: [], ignored: [], unresolved, clone: null };
}

/**
 * HEAD's tree, with the work that has been merged into the files since. A snapshot starts from it. From HEAD alone, it
 * would undo whatever that work did to submodules, and to the files that a snapshot does not take in.
 */
async function withMergedWork(
  checkout: Checkout,
  repository: Repository,
  head: string,
  mergeHeads: string[],
): Promise<string> {
  const { mergedIn, bases } = checkout.record;
  if (mergeHeads.length + mergedIn.length === 0) return head;
  const key = JSON.stringify([head, mergeHeads, mergedIn]);
  const last = lastMerged.get(checkout);
  if (last?.key === key && (await repository.git.ask(["cat-file", "-e", last.tree])) !== null) return last.tree;

  const spans: Span[] = [];
  for (const to of mergeHeads) spans.push({ from: await baseOf(bases, repository, head, to), to });
  let tree = await repository.treeOf(head);
  for (const { from, to } of [...spans, ...mergedIn]) {
    // The files must be saved even with a git that cannot merge, or once the person has pruned that work.
    const merged = await mergeTrees(repository, from, tree, `${to}^{tree}`).catch(() => null);
    tree = merged?.tree ?? tree;
  }
  lastMerged.set(checkout, { key, tree });
  return tree;
}

/** Brings the agent's commits into the person's repository. If it cannot, the files are saved on top of the last save. */
async function exportHead(checkout: Checkout, repository: Repository, clone: Clone, state: CloneState) {
  const { tip, bases } = checkout.record;
  // The person may have deleted the branch, and pruned its commits.
  const lastKnown = async () => {
    for (const name of [tip, ...bases.toReversed()]) {
      const commit = await repository.commitOf(name);
      if (commit) return commit;
    }
    // Against any other commit, the person's own changes would show as the task's, in reverse.
    throw new Error(
      `The commit that the checkout began at has been pruned. Copy what you need from ${checkout.folder}, and discard it.`,
    );
  };
  if (!state.head) return { head: await lastKnown(), mergeHeads: [] };
  const { head, mergeHeads } = state;
  try {
    const missing: string[] = [];
    for (const id of [head, ...mergeHeads]) if ((await repository.commitOf(id)) !== id) missing.push(id);
    if (missing.length > 0) await clone.exportCommits(missing, [await lastKnown()], checkout.ownFolder);
    return { head, mergeHeads };
  } catch (error) {
    const reason = `Its commits could not be read, so its files are saved without them. ${errorText(error)}`;
    return { head: await lastKnown(), mergeHeads: [], problem: { path: ".git", reason } };
  }
}

/** Brings Tiller's own index up to date with the files, and gives the work that it has to leave out. */
async function stageFiles(checkout: Checkout, repository: Repository, git: Git, clone: Clone): Promise<Skipped[]> {
  const { top, folder, record, deps } = checkout;
  const exists = (path: string) => statsOf(join(top, path)) !== null;
  const index = await readIndex(git);
  const entries = [...index];
  await updateIndex(
    git,
    ["--no-skip-worktree"],
    entries.flatMap(([path, { absent }]) => (absent && exists(path) ? path : [])),
  );
  await refreshIndex(git);
  const { changed, deleted, untracked, repositories } = await scan(git);

  const { lfs, needOther } = await repository.filtersOf(git, [...changed, ...untracked]);
  const filtered = new Set(needOther);
  const candidates = [...changed, ...untracked].filter((path) => !filtered.has(path));
  const { covered, uncovered } = await sortFiles(candidates, { top, folder, fileAccess: deps.fileAccess }, lfs);

  // A file that the agent's sparse checkout leaves out has not been deleted.
  const absent = deleted.length > 0 ? await clone.absentPaths(git) : new Set<string>();
  const isAbsent = (path: string) => absent.has(path) && !path.split("/").some(isEnvFileName);
  const gitlinks = entries.flatMap(([path, entry]) => (entry.mode === GITLINK && !entry.absent ? path : []));
  const isFolder = (path: string) => statsOf(join(top, path))?.isDirectory() === true;
  await updateIndex(git, ["--skip-worktree"], deleted.filter(isAbsent));
  await updateIndex(
    git,
    ["--force-remove"],
    [...deleted.filter((path) => !isAbsent(path)), ...gitlinks.filter((path) => !isFolder(path))],
  );
  await updateIndex(git, ["--add", "--remove", "--replace"], [...covered.keys()]);

  const isOwnSubmodule = (path: string) => record.submodules.some((submodule) => submodule.path === path);
  const nested = [
    ...repositories,
    ...gitlinks.filter((path) => isFolder(path) && !isOwnSubmodule(path) && namesIn(join(top, path)).length > 0),
  ];
  const seen = new Set([...changed, ...untracked]);
  const isAccountedFor = (path: string) =>
    index.has(path) ||
    seen.has(path) ||
    [...repositories, ...gitlinks].some((each) => path.startsWith(join(each, "/")));
  return [
    ...[...uncovered].map(([path, { reason }]) => ({ path, reason })),
    ...needOther.map((path) => ({ path, reason: "It needs a git filter that Tiller does not run" })),
    ...nested.map((path) => ({ path, reason: "It is a repository of its own" })),
    ...record.written
      .filter((path) => exists(path) && !isAccountedFor(path))
      .map((path) => ({ path, reason: "Git ignores it" })),
  ].map(({ path, reason }) => ({ path, reason: `${reason}, ${ONLY_HERE}` }));
}

async function changesInSubmodules(checkout: Checkout, repository: Repository): Promise<Skipped[]> {
  const { top, record } = checkout;
  const paths = new Set<string>();
  for (const { path, commit } of record.submodules) {
    const subTop = join(top, path);
    if (!statsOf(subTop)?.isDirectory()) continue;
    const source = await repository.submodule(path);
    const git = source?.filesGit(subTop, ownFolderOfSubmodule(checkout, path));
    const { head, refs } = new Clone(subTop, repository).read();
    if (!git || [head, ...refs.values()].some((id) => id !== commit)) paths.add(path);
    if (!git) continue;
    await refreshIndex(git);
    const written = record.written.filter((file) => file.startsWith(`${path}/`) && existsSync(join(top, file)));
    const tracked = await readIndex(git);
    for (const file of written) if (!tracked.has(file.slice(path.length + 1))) paths.add(file);
    for (const file of Object.values(await scan(git)).flat()) paths.add(join(path, file));
  }
  return [...paths].map((path) => ({ path, reason: `It is a change in a submodule, ${ONLY_HERE}` }));
}

/** The commits without those that another of them has in its history. */
async function independent(repository: Repository, commits: string[]): Promise<string[]> {
  if (commits.length === 1) return commits;
  const tips = (await repository.git.text(["merge-base", "--independent", ...commits])).split("\n");
  return [...new Set(commits)].filter((commit) => tips.includes(commit));
}

type Ref = { name: string; id: string };

/** The agent's branches, tags and stash that have commits which are neither in the snapshot nor the person's. */
async function strayRefs(
  checkout: Checkout,
  repository: Repository,
  clone: Clone,
  { refs, head }: CloneState,
  commit: string,
): Promise<Ref[]> {
  const file = givenRefsFile(checkout.ownFolder);
  const given = parseRefs(existsSync(file) ? readFileSync(file, "utf8") : "");
  const { intoTip } = checkout.record;
  const strays: Ref[] = [];
  for (const [name, id] of refs) {
    if (id === head || id === intoTip || given.get(name) === id) continue;
    const args = [
      "rev-list",
      "--max-count=1",
      id,
      "--not",
      commit,
      "--tags",
      "--remotes",
      "--exclude=tiller/*",
      "--branches",
      "--",
    ];
    const unknown = await Promise.try(() => clone.withObjects(repository.git).ask(args)).catch(() => null);
    if (unknown !== "") strays.push({ name, id });
  }
  return strays;
}

async function branchAhead(
  checkout: Checkout,
  repository: Repository,
  clone: Clone,
  strays: Ref[],
  head: string,
): Promise<string | null> {
  const own = strays.find(({ name }) => isOwnBranch(checkout, name));
  if (!own) return null;
  const exported = await clone.exportCommits([own.id], [head], checkout.ownFolder).then(
    () => true,
    () => false,
  );
  const isOnlyLooking = head === checkout.record.intoTip || (await repository.isAncestor(head, own.id));
  return exported && isOnlyLooking ? own.id : null;
}

const strayAsSkipped = (name: string): Skipped => ({
  path: `.git/${name}`,
  reason: `${name === "refs/stash" ? "It is a stash" : "It has commits that the task's branch lacks"}, ${ONLY_HERE}`,
});
