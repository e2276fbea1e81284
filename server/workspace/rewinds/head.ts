import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskState } from "@/server/core/state";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { Clone } from "@/server/workspace/checkouts/clone";
import { CloneReader, type Head } from "@/server/workspace/checkouts/clone-reader";
import type { CallChanges } from "@/server/workspace/checkpoints/file-change";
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
  const changes = calls.flatMap(({ heads }) => (heads && heads.base === checkout.record.bases[0] ? heads : []));
  const moves = changes.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  const isOwner = checkout.record.taskId === task.id;
  const ends = [...moves.slice(1).map(({ before }) => before), new CloneReader(checkout.top).readHead()];
  if (!isOwner && !moves.every(({ after }, index) => isDeepStrictEqual(after, ends[index]))) return null;
  const before = (isOwner ? changes : moves)[0]?.before;
  return before?.head ? { ...before, head: before.head } : null;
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
