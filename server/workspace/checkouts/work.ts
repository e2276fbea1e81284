import { existsSync } from "node:fs";
import { join } from "node:path";
import type { MergeState } from "@/server/core/vocabulary";
import { mergeTrees, withMarkers, type MergedTree } from "@/server/workspace/git/merge";
import type { Repository } from "@/server/workspace/git/repository";
import { baseOf, standingBases } from "./bases";
import { placeBranch } from "./branch";
import type { Checkout, CheckoutRecord, Span } from "./checkout";
import { Clone } from "./clone";
import { takeSnapshot, type Snapshot } from "./snapshot";

/** Where a checkout's work would land: a branch of the person's repository, or the files of a checkout above. */
export type Target =
  | { kind: "branch"; name: string; tip: string; /** Null for the workspace's detached HEAD. */ branch: string | null }
  | { kind: "checkout"; name: string; tip: string; checkout: Checkout };

/** A checkout's work, measured against its target. */
export type Work = Snapshot & {
  target: Target;
  /** The commit from which on the changes are the task's. */
  base: string;
  /** The checkout's bases that still count. */
  bases: string[];
  hasChanges: boolean;
};

/** What a merge of the work would give. */
export type Preview = MergedTree & { targetTip: string; isMerged: boolean };

/** The nearest checkout above that still has its files, or else the branch that the topmost one came from. */
export async function targetOf(
  checkout: Checkout,
  repository: Repository,
  find: (name: string) => Checkout | null,
): Promise<Target> {
  const parent = checkout.record.parent ? find(checkout.record.parent) : null;
  if (parent) return parent.hasFiles ? checkoutAsTarget(parent) : targetOf(parent, repository, find);
  const { into } = checkout.record;
  const tip = into && (await repository.tipOf(into));
  if (into && tip) return { kind: "branch", name: into, branch: into, tip };
  const [branch, head] = await Promise.all([repository.currentBranch(), repository.commitOf("HEAD")]);
  if (!head) throw new Error(`${checkout.record.workspace} has no commit to merge into.`);
  // A person who is looking at the task's own branch has not merged it.
  if (branch && branch === checkout.record.branch)
    return { kind: "branch", name: "HEAD", branch: null, tip: checkout.record.bases[0] ?? head };
  return { kind: "branch", name: branch ?? "HEAD", branch, tip: head };
}

export function checkoutAsTarget(checkout: Checkout): Target {
  const { branch, wantedBranch, tip } = checkout.record;
  return { kind: "checkout", name: branch ?? wantedBranch, tip, checkout };
}

export async function measure(
  checkout: Checkout,
  repository: Repository,
  snapshot: Snapshot,
  target: Target,
): Promise<Work> {
  const bases =
    target.kind === "branch" ? await standingBases(checkout, repository, target.tip) : checkout.record.bases;
  const base = await baseOf(bases, repository, snapshot.commit, target.tip);
  const hasChanges = base !== snapshot.commit && (await repository.treeOf(base)) !== snapshot.tree;
  return { ...snapshot, target, base, bases, hasChanges };
}

/** `targetTip` is the target as it is now, which for a checkout is a snapshot of it. */
export async function previewMerge(
  checkout: Checkout,
  repository: Repository,
  work: Work,
  targetTip: string,
): Promise<Preview> {
  const targetTree = await repository.treeOf(targetTip);
  const merged =
    work.base === targetTip
      ? { tree: work.tree, conflicts: [], messages: [] }
      : await mergeTrees(repository, work.base, work.tree, targetTree);
  const left = await withMarkers(repository, work.tree, checkout.record.conflicted, "own");
  const conflicts = [...new Set([...merged.conflicts, ...left, ...work.unresolved])];
  return { ...merged, conflicts, targetTip, isMerged: conflicts.length === 0 && merged.tree === targetTree };
}

/** As `previewMerge`, with the target as it is now. Null if there is nothing to merge. */
export async function previewNow(
  checkout: Checkout,
  repository: Repository,
  work: Work,
  signal?: AbortSignal,
): Promise<Preview | null> {
  if (!work.hasChanges) return null;
  const { target } = work;
  const tip =
    target.kind === "branch"
      ? target.tip
      : (await target.checkout.alone(signal, () => takeSnapshot(target.checkout, repository))).commit;
  return previewMerge(checkout, repository, work, tip);
}

/** The fields of a record which say that the work is in its target, whose tip is `at`. */
export function asLanded(record: CheckoutRecord, work: Work, at: string): Pick<CheckoutRecord, "bases" | "landings"> {
  return {
    bases: [...record.bases, work.commit],
    landings: [...record.landings, ...(work.hasChanges ? [{ from: work.base, to: work.commit, at }] : [])],
  };
}

/** The work that has been merged, if the checkout has none since. */
export async function mergedWork({ record }: Checkout, repository: Repository, work: Work): Promise<Span | null> {
  const { saved, merged } = record;
  return saved && (await repository.isAncestor(saved.to, work.base)) ? saved : merged;
}

export async function mergeStateOf(
  checkout: Checkout,
  repository: Repository,
  work: Work,
  preview: Preview | null,
): Promise<MergeState> {
  const settled = (await mergedWork(checkout, repository, work)) ? "merged" : "unchanged";
  const open = preview?.isMerged ? "merged" : preview?.conflicts.length ? "conflicts" : "unmerged";
  return {
    status: preview ? open : settled,
    into: work.target.name,
    skipped: work.skipped.length,
    onDisk: checkout.hasFiles,
  };
}

/** Puts a snapshot on the checkout's branch. */
export async function publish(checkout: Checkout, repository: Repository, work: Work): Promise<void> {
  await placeBranch(checkout, repository, work.commit);
  await checkout.update({
    tip: work.commit,
    unresolved: work.unresolved,
    ...(work.hasChanges && { saved: { from: work.base, to: work.commit } }),
  });
}

/** Makes a published snapshot the agent's own latest commit. No command may be running in the checkout. */
export async function commitInClone(
  checkout: Checkout,
  repository: Repository,
  { commit, target, clone: state }: Work,
): Promise<void> {
  const clone = new Clone(checkout.top, repository);
  const index = join(checkout.ownFolder, "index");
  if (!state || !clone.exists || !existsSync(index)) return;
  if (commit !== state.head)
    await clone.importCommit(commit, [target.tip, ...(state.head ? [state.head] : [])], checkout.ownFolder);
  await clone.moveHead(state, commit);
  await clone.copyIndex(checkout.git(repository), index);
  if (checkout.record.mergedIn.length > 0) await checkout.update({ mergedIn: [] });
}
