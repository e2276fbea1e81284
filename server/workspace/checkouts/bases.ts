import { mergeTrees } from "@/server/workspace/git/merge";
import type { Repository } from "@/server/workspace/git/repository";
import type { Checkout, Landing } from "./checkout";

// Where a task's own work begins in its checkout's history.

/**
 * The later of two commits: the last that the checkout is known to have had from elsewhere, and the last that it shares
 * with its target. The second alone would count a parent's uncommitted files, or commits that a person has since
 * rewritten, as the task's. A known commit still counts once the agent has amended it.
 */
export async function baseOf(
  bases: string[],
  repository: Repository,
  commit: string,
  targetTip: string,
): Promise<string> {
  const shared = await repository.git.ask(["merge-base", commit, targetTip]);
  for (const known of bases.toReversed()) {
    if (known === shared) return known;
    if (await repository.isAncestor(known, commit))
      return shared && (await repository.isAncestor(known, shared)) ? shared : known;
    if (await wasAmended(known, repository, commit, targetTip)) return known;
  }
  return shared ?? bases.at(-1) ?? targetTip;
}

/**
 * Whether a history has an amended copy of a commit that the target lacks. Such a copy has the original's parents, author
 * and author's time, and was committed later.
 */
async function wasAmended(original: string, { git }: Repository, history: string, targetTip: string): Promise<boolean> {
  const list = async (...range: string[]) => {
    const printed = await git.ask(["rev-list", "--no-commit-header", "--format=%ct %at %ae %P", ...range, "--"]);
    return (printed?.split("\n") ?? []).map((line) => line.split(" "));
  };
  const [[committed, ...identity] = []] = await list("--max-count=1", original);
  const others = committed ? await list(history, "--not", original, targetTip) : [];
  return others.some(([time, ...rest]) => Number(time) > Number(committed) && rest.join() === identity.join());
}

/** A checkout's bases, less those of the merges that a person has undone while its files or its branch are still there. */
export async function standingBases(checkout: Checkout, repository: Repository, branchTip: string): Promise<string[]> {
  const { bases, landings, branch } = checkout.record;
  if (!checkout.hasFiles && !branch) return bases;
  const undone = new Set<string>();
  for (const landing of landings) if (await isUndone(landing, repository, branchTip)) undone.add(landing.to);
  return bases.filter((base) => !undone.has(base));
}

/** Whether a branch has lost a merge and all of its changes, as after a reset. A rebase or an amend keeps those. */
export async function isUndone({ from, to, at }: Landing, repository: Repository, branchTip: string): Promise<boolean> {
  if (await repository.isAncestor(at, branchTip)) return false;
  if (!(await repository.commitOf(from)) || !(await repository.commitOf(to))) return false;
  const tree = await repository.treeOf(branchTip);
  const without = await mergeTrees(repository, to, `${from}^{tree}`, tree);
  return without.conflicts.length === 0 && without.tree === tree;
}
