import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskState } from "@/server/core/state";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { Clone } from "@/server/workspace/checkouts/clone";
import { CloneReader, type Head, type HeadAndStash } from "@/server/workspace/checkouts/clone-reader";
import type { CallChanges, HeadChange } from "@/server/workspace/checkpoints/file-change";
import type { Repository } from "@/server/workspace/git/repository";

/**
 * Where a checkout's HEAD goes when these calls are taken back. Null if it stays. A subagent that only works in the
 * checkout takes back its own commits, and only while nobody has added to them.
 */
export function headBefore(
  task: TaskState,
  checkout: Checkout,
  calls: CallChanges[],
): (Head & { head: string }) | null {
  const changes = headChangesIn(checkout, calls).map(({ before, after }) => ({
    before: withoutStash(before),
    after: withoutStash(after),
  }));
  const moves = changes.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  const isOwner = checkout.record.taskId === task.id;
  const ends = [...moves.slice(1).map(({ before }) => before), new CloneReader(checkout.top).readHead()];
  if (!isOwner && !moves.every(({ after }, index) => isDeepStrictEqual(after, ends[index]))) return null;
  const before = (isOwner ? changes : moves)[0]?.before;
  return before?.head ? { ...before, head: before.head } : null;
}

/** Those of the present checkout. An earlier one may have been merged or discarded. */
const headChangesIn = ({ record }: Checkout, calls: CallChanges[]): HeadChange[] =>
  calls.flatMap(({ heads }) => (heads && heads.base === record.bases[0] ? heads : []));

const withoutStash = ({ stash: _stash, ...head }: HeadAndStash): Head => head;

/** Whether a person has merged a save of these calls' work with git. Tiller learns of that only when it looks. */
export async function isMergedWithGit(checkout: Checkout, repository: Repository, calls: CallChanges[]) {
  const { into, saved } = checkout.record;
  const target = into && (await repository.tipOf(into));
  const changes = headChangesIn(checkout, calls);
  const start = changes[0]?.before.head;
  if (!target || !start) return false;
  const saves = calls.filter(({ cause }) => cause === "save");
  for (const { before, after } of headChangesIn(checkout, saves)) {
    // An agent with no work of its own may have moved HEAD to a commit of the target's.
    if (!after.head || (after.head === before.head && after.head !== saved?.to)) continue;
    if ((await repository.isAncestor(after.head, target)) && !(await repository.isAncestor(after.head, start)))
      return true;
  }
  return false;
}

/** Takes back what these calls did to the stash. Work that they popped would otherwise be neither there nor in the files. */
export async function restoreStash(checkout: Checkout, repository: Repository, calls: CallChanges[]): Promise<void> {
  const clone = new Clone(checkout.top, repository);
  const { stash: present } = clone.readHeadAndStash();
  if (!present) return;
  let stash = present;
  for (const { before, after } of headChangesIn(checkout, calls).toReversed()) {
    const [was, became] = [before.stash, after.stash];
    if (!was || !became) continue;
    stash = stash.filter((entry) => was.includes(entry) || !became.includes(entry));
    for (const [place, entry] of was.entries())
      if (!became.includes(entry) && !stash.includes(entry)) stash.splice(place, 0, entry);
  }
  if (!isDeepStrictEqual(stash, present)) await clone.writeStash(stash);
}

/** Brings a commit that only a checkout has into the person's repository. */
export async function exportCommit(checkout: Checkout, repository: Repository, commit: string): Promise<void> {
  if (await repository.commitOf(commit)) return;
  const known = await repository.commitOf(checkout.record.bases[0] ?? "HEAD");
  await new Clone(checkout.top, repository).exportCommits([commit], known ? [known] : [], checkout.ownFolder);
}

/** Moves HEAD, and has the agent's index match it. No working file changes, and no commit is deleted. */
export async function resetHead(
  checkout: Checkout,
  repository: Repository,
  to: Head & { head: string },
): Promise<void> {
  const clone = new Clone(checkout.top, repository);
  if (!clone.exists) throw new Error("Its .git is missing.");
  await exportCommit(checkout, repository, to.head);
  const git = checkout.git(repository);
  await git.text(["read-tree", "--reset", to.head]);
  await clone.resetHead(to);
  await clone.copyIndex(git, join(checkout.ownFolder, "index"));
}
