import { rmSync, type Stats } from "node:fs";
import { join, parse, relative } from "node:path";
import pRetry from "p-retry";
import { LIMITS } from "@/server/core/limits";
import { count } from "@/server/core/text";
import { stampOf, statsOf } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import { GitError, type Git } from "@/server/workspace/git/git";
import { hasUnreadableName, scan, sortFiles, type SortedFiles } from "@/server/workspace/git/scan";
import {
  diffTrees,
  emptyTree,
  foldersAbove,
  inodeOf,
  inodesInIndex,
  readIndex,
  updateIndex,
  type Entry,
} from "@/server/workspace/git/trees";
import { idsIn, type FileChange, type Version } from "./file-change";
import { readIgnoreRules, stampOfFiles, type IgnoreRules, type Place } from "./ignore-rules";
import type { CheckpointStore } from "./store";

/** The files of a folder at one moment. */
export type Checkpoint = {
  tree: string | null;
  /** The files that the tree leaves out, each with its stamp, by which a change to it is noticed. */
  uncovered: [path: string, { reason: string; stamp: string }][];
  /** When the whole folder was last looked at. */
  scannedAt: number;
};

export const NO_CHECKPOINT: Checkpoint = { tree: null, uncovered: [], scannedAt: 0 };

/**
 * `isOld` marks a file that is new to the checkpoints, and yet was there at the last scan: git ignored it, here or
 * where it was moved from. It must not count as new, or a revert would delete its only copy.
 */
export type FoundChange = FileChange & { isOld: boolean };

/** A file can turn into a folder between the scan and the moment that git reads it, which makes git fail. */
const TRIES = { retries: 2, minTimeout: 0 };

/** From this many files on, a new store writes them as one pack, which is several times quicker. */
const BULK_FILES = 500;

/** A file's times come from a clock that runs up to this far behind. */
const CLOCK_LAG_MS = 20;

type Candidates = { paths: Set<string>; deleted: string[]; inIndex: Set<string> };

/** Takes the checkpoints of one folder, one at a time. Its index lasts, so git reads only the files that have changed. */
export class Checkpointer {
  private rules: (IgnoreRules & { stamp: string }) | null = null;
  /** The tracked and ignored paths that the index lacks. No scan finds those. */
  private toRecheck: string[] = [];
  /** Whether the index is known to have the latest checkpoint's tree. A crash or a failure may have come between them. */
  private isInStep = false;
  /** That is tried only once, since it fails if the person's repository is damaged. */
  private mayCopyObjects = true;

  constructor(
    private readonly place: Place,
    private readonly store: CheckpointStore,
    private readonly indexFile: string,
    private readonly deps: WorkspaceDeps,
  ) {}

  /** The next checkpoint: of these paths, whether or not git ignores them, or else of the whole folder. */
  take(
    last: Checkpoint,
    paths: string[] | null,
    signal?: AbortSignal,
  ): Promise<{ next: Checkpoint; changes: () => Promise<FoundChange[]> }> {
    const attempt = async () => {
      const wasInStep = this.isInStep;
      this.isInStep = false;
      const git = this.git(signal);
      if (!wasInStep) await this.resetIndex(git, last);
      const taken = await this.takeOnce(git, last, paths, signal);
      this.isInStep = true;
      return taken;
    };
    // With no exit code, git could not start or ran out of time, and would do the same again.
    const mayPass = (error: Error) => error instanceof GitError && error.exitCode !== undefined;
    return pRetry(attempt, { ...TRIES, shouldRetry: ({ error }) => mayPass(error) });
  }

  /** Says that the checkpoint that `take` last gave was not kept. */
  distrustIndex(): void {
    this.isInStep = false;
  }

  /** The files of the latest checkpoint. */
  entries(): Promise<Map<string, Entry>> {
    return readIndex(this.git());
  }

  private git(signal?: AbortSignal): Git {
    const { top } = this.place;
    return this.store.git(signal).with({ cwd: top, env: { GIT_WORK_TREE: top, GIT_INDEX_FILE: this.indexFile } });
  }

  private async resetIndex(git: Git, { tree }: Checkpoint): Promise<void> {
    this.rules = null;
    rmSync(`${this.indexFile}.lock`, { force: true });
    // This keeps what the index knows of each file's times, unless the index cannot be read.
    if (tree && (await git.ask(["read-tree", "--reset", tree])) !== null) return;
    rmSync(this.indexFile, { force: true });
    if (tree) await git.text(["read-tree", tree]);
  }

  private async takeOnce(git: Git, last: Checkpoint, only: string[] | null, signal?: AbortSignal) {
    const startedAt = Date.now() - CLOCK_LAG_MS;
    const found = only ? this.named(only) : await this.findCandidates(git, last, signal);
    const sorted = await sortFiles(found.paths, { ...this.place, fileAccess: this.deps.fileAccess });
    refuseTooMuch(sorted);
    const leaving = [
      ...found.deleted,
      ...[...sorted.gone, ...sorted.uncovered.keys()].filter((path) => found.inIndex.has(path)),
    ];
    const added = [...sorted.covered.keys()];
    const old = await oldFiles(git, sorted, last, only ? null : found);
    await updateIndex(git, ["--force-remove"], leaving);
    const isSame = last.tree !== null && leaving.length + added.length === 0;
    const isBulk = added.length >= BULK_FILES && this.store.isNew;
    const tree = isSame ? last.tree : await (isBulk ? this.addInBulk(git, added) : addFiles(git, added));
    const absent = [...(only ? this.toRecheck : []), ...sorted.gone, ...found.deleted];
    this.toRecheck = [...new Set(absent)].filter((path) => this.rules?.trackedAnyway.has(path));

    const looked = new Set([...found.paths, ...found.deleted]);
    const isStillKnown = (path: string) => !looked.has(path) && (only !== null || !hasUnreadableName(path));
    const uncovered = new Map(last.uncovered.filter(([path]) => isStillKnown(path)));
    for (const [path, { reason, stats }] of sorted.uncovered) uncovered.set(path, { reason, stamp: stampOf(stats) });
    const next = { tree, uncovered: [...uncovered], scannedAt: only ? last.scannedAt : startedAt };
    return { next, changes: () => changesBetween(git.unstoppable, last, next, old) };
  }

  /** As `addFiles`, for a new store. What the person's repository already has is copied from there, still compressed. */
  private async addInBulk(git: Git, paths: string[]): Promise<string> {
    const objects = this.mayCopyObjects ? this.rules?.objects : null;
    if (!objects) return addFiles(git.with({ settings: [["core.bigFileThreshold", "1"]] }), paths);
    this.mayCopyObjects = false;
    const borrower = git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) } });
    const tree = await addFiles(borrower, paths);
    const pack = join(this.store.folder, "objects/pack/pack");
    await borrower.text(["pack-objects", "--revs", "--window=0", "--delta-base-offset", "--quiet", pack], `${tree}\n`);
    await git.text(["prune-packed", "--quiet"]);
    return tree;
  }

  private named(paths: string[]): Candidates {
    const isBehindLink = (path: string) =>
      foldersAbove(path).some((folder) => statsOf(join(this.place.top, folder))?.isSymbolicLink());
    const reachable = new Set(paths.filter((path) => !isBehindLink(path)));
    const deleted = paths.filter((path) => !reachable.has(path));
    return { paths: reachable, deleted, inIndex: reachable };
  }

  private async findCandidates(git: Git, last: Checkpoint, signal?: AbortSignal): Promise<Candidates> {
    const { top, folder, isCheckout } = this.place;
    if (folder === this.deps.settings.config.childEnv.HOME || folder === parse(folder).root)
      throw new Error(`Tiller takes no checkpoint of all of ${folder}. Make a project's folder the workspace.`);

    const earlier = this.rules;
    const rules = await this.currentRules(git, signal);
    const rechecked = rules === earlier ? this.toRecheck : [...rules.trackedAnyway];
    const within = isCheckout || folder === top ? "" : `${relative(top, folder)}/`;
    const scanner = git.with({ settings: rules.settings });
    const { changed, deleted, untracked, repositories } = await scan(scanner, rules.excludes, within);
    const nested = await this.filesOfRepositories(scanner, repositories);
    // Only a scan can find a file whose name is not UTF-8.
    const uncovered = last.uncovered.map(([path]) => path).filter((path) => !hasUnreadableName(path));
    const unseen = this.named([...rechecked, ...uncovered]);
    return {
      paths: new Set([...changed, ...untracked, ...nested, ...unseen.paths]),
      deleted: [...deleted, ...unseen.deleted],
      inIndex: new Set(changed),
    };
  }

  private async currentRules(git: Git, signal?: AbortSignal) {
    const { rules } = this;
    if (rules && rules.stamp === stampOfFiles(rules.sources)) return rules;
    const fresh = await readIgnoreRules(this.place, git, this.deps, signal);
    this.rules = { ...fresh, stamp: stampOfFiles(fresh.sources) };
    return this.rules;
  }

  /** Git does not look into a nested repository until the index has a file of it. */
  private async filesOfRepositories(git: Git, repositories: string[]): Promise<string[]> {
    const files: string[][] = [];
    for (const repository of repositories) {
      const top = join(this.place.top, repository);
      const inside = git.with({ cwd: top, env: { GIT_WORK_TREE: top, GIT_INDEX_FILE: `${this.indexFile}.none` } });
      const found = await scan(inside);
      const prefixed = (paths: string[]) => paths.map((path) => repository + path);
      files.push(prefixed(found.untracked), await this.filesOfRepositories(git, prefixed(found.repositories)));
    }
    return files.flat();
  }
}

/** Reads files into the index, and gives the tree of all that it then has. */
async function addFiles(git: Git, paths: string[]): Promise<string> {
  await updateIndex(git, ["--add", "--remove", "--replace"], paths);
  return git.text(["write-tree"]);
}

function refuseTooMuch({ covered }: SortedFiles): void {
  const bytes = [...covered.values()].reduce((sum, { size }) => sum + size, 0);
  if (covered.size <= LIMITS.checkpointFiles && bytes <= LIMITS.checkpointBytes) return;
  throw new Error(
    `The folder has over ${count(LIMITS.checkpointFiles, "new file")}, or over 4 GiB of them. List what is not source in a .gitignore.`,
  );
}

/**
 * The files that were made before the last scan, less those that this scan has found moved from a path of the index.
 * Call it before the index is updated.
 */
async function oldFiles(git: Git, sorted: SortedFiles, last: Checkpoint, scanned: Candidates | null) {
  // Not every file system knows when a file was made.
  const isOld = (stats: Stats | null) => stats !== null && (stats.birthtimeMs || stats.ctimeMs) < last.scannedAt;
  const covered = [...sorted.covered].filter(([path, stats]) => isOld(stats) && !scanned?.inIndex.has(path));
  const mayHaveMoved = scanned && covered.length > 0 && scanned.deleted.length + scanned.inIndex.size > 0;
  const known = mayHaveMoved ? await inodesInIndex(git) : new Set<number>();
  return new Set([
    ...covered.flatMap(([path, stats]) => (known.has(inodeOf(stats)) ? [] : path)),
    ...[...sorted.uncovered].flatMap(([path, { stats }]) => (isOld(stats) ? path : [])),
  ]);
}

async function changesBetween(git: Git, last: Checkpoint, next: Checkpoint, old: Set<string>): Promise<FoundChange[]> {
  const inTrees =
    next.tree && next.tree !== last.tree ? await diffTrees(git, last.tree ?? (await emptyTree(git)), next.tree) : [];
  const changes = new Map<string, FileChange>(inTrees.map((change) => [change.path, change]));
  const before = new Map(last.uncovered);
  const after = new Map(next.uncovered);
  const leftOut = (known?: { reason: string }): Version => (known ? { uncovered: known.reason } : null);
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    if (before.get(path)?.stamp === after.get(path)?.stamp) continue;
    const inTree = changes.get(path);
    changes.set(path, {
      path,
      before: inTree?.before ?? leftOut(before.get(path)),
      after: inTree?.after ?? leftOut(after.get(path)),
    });
  }
  // An index that was rebuilt after a crash knows no inodes.
  const moved = new Set(inTrees.flatMap((change) => (change.after ? [] : (change.before?.id ?? []))));
  return [...changes.values()].map((change) => {
    const isMoved = idsIn([change]).some((id) => moved.has(id));
    return { ...change, isOld: !change.before && !isMoved && old.has(change.path) };
  });
}
