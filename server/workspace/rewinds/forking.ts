import { join } from "node:path";
import { namePaths } from "@/server/core/file-refusals";
import type { Moment } from "@/server/core/moments";
import type { TaskState } from "@/server/core/state";
import { fromFolder } from "@/server/workspace/changes/views";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import type { CallChanges } from "@/server/workspace/checkpoints/file-change";
import { everyEditOf, failuresIn } from "@/server/workspace/checkpoints/histories";
import { mergeEntries } from "@/server/workspace/git/merge";
import type { Repository } from "@/server/workspace/git/repository";
import { writeEntries } from "@/server/workspace/git/switch-files";
import { isSameEntry, type EntryChange } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { beginWatch } from "@/server/workspace/watching";
import { callsAround } from "./calls";
import { exportCommit } from "./head";

/** What a fork's checkout is made from: a commit, and the changes that its source's folder had on top of that. */
export type ForkStart = {
  tip: string;
  /** From this commit on, the work is the fork's to merge. */
  base: string;
  /** The branch that its source merges into, if that has a checkout. */
  into?: string | null;
  calls: CallChanges[];
  /** The source's folder may have had a person's uncommitted edits. */
  wasShared: boolean;
};

export async function startOfFork(
  parts: Parts,
  { taskId, ...moment }: Moment & { taskId: string },
  repository: Repository,
): Promise<ForkStart> {
  const source = await parts.deps.ledger.state(taskId);
  if (!source || source.createdAt > moment.at) throw new Error("The task that it is a fork of has been deleted.");
  const { before, after } = await callsAround(parts, source, moment);
  const checkout = await parts.checkouts.workedInBy(source);
  if (!checkout) {
    const then = await repository.git.ask([
      "rev-parse",
      "--verify",
      "--quiet",
      `HEAD@{${Math.floor(Date.parse(moment.at) / 1000)} +0000}^{commit}`,
    ]);
    const tip = then ?? (await repository.commitOf("HEAD"));
    if (!tip) throw new Error(`${source.workspace} has no commit yet.`);
    return { tip, base: tip, calls: before, wasShared: true };
  }

  // After a merge or a discard, a task gets a new checkout, which has none of the earlier changes on top of its base.
  const owner = await parts.reporter.ownerOf(checkout);
  const opened =
    owner &&
    (await parts.deps.ledger.store.events(owner.id, 0)).findLast(
      (event) => event.type === "worktree.opened" && event.at <= moment.at,
    );
  const base =
    opened?.type === "worktree.opened" ? opened.worktree.base : (checkout.record.bases[0] ?? checkout.record.tip);
  const isOfThen = (call: CallChanges) => call.heads?.base === base;
  const calls = before.filter(isOfThen);
  const head = after.find(isOfThen)?.heads?.before.head ?? calls.at(-1)?.heads?.after.head;
  // Its commits are gone if its checkout is, and the person has pruned them. Its files can still be made without them.
  if (head) await checkout.alone(undefined, () => exportCommit(checkout, repository, head)).catch(() => {});
  const tip = (head && (await repository.commitOf(head))) ?? (await repository.commitOf(base));
  if (!tip) throw new Error("The commit that its source began at has been pruned.");
  return { tip, base, into: checkout.record.into, calls, wasShared: false };
}

/** Writes the source's changes into a fork's new checkout. It gives what people and the model should know of that. */
export async function applyFork(
  parts: Parts,
  fork: TaskState,
  { top }: Checkout,
  { calls, wasShared }: ForkStart,
): Promise<string[]> {
  const { histories, skipped } = everyEditOf(calls);
  const lacking = [...skipped, ...failuresIn(calls)];
  const notes = lacking
    .map(
      ({ path, reason }) =>
        `The fork lacks a change of its source's to ${fromFolder(calls[0] ?? { prefix: "" }, path)}: ${reason}`,
    )
    .slice(0, 20);
  if (histories.size === 0) return notes;

  const watch = await beginWatch(parts, fork, {
    cause: "fork",
    files: [...histories.keys()].map((path) => join(top, path)),
  });
  try {
    const { begun, watched } = watch;
    if (begun.failure) throw new Error(begun.failure);
    const present = await watched.entries();
    const mixed = new Set<string>();
    await watched.store.lock.shared(undefined, async () => {
      const git = watched.store.git().with({ cwd: top, env: { GIT_WORK_TREE: top } });
      const changes: EntryChange[] = [];
      for (const [path, { edits }] of histories) {
        const before = present.get(path) ?? null;
        let after = wasShared ? before : (edits.at(-1)?.after ?? null);
        // A three-way merge of each edit leaves out what the person had not committed.
        for (const edit of wasShared ? edits : []) {
          const merged = await mergeEntries(git, { base: edit.before, ours: after, theirs: edit.after });
          after = merged.entry;
          if (!merged.isClean) mixed.add(fromFolder(watched, path));
        }
        if (!isSameEntry(before, after)) changes.push({ path, before, after });
      }
      const inTheWay = await writeEntries(git, top, changes);
      if (inTheWay.length > 0)
        throw new Error(`These files are in the way of its source's changes: ${namePaths(inTheWay)}.`);
    });
    if (mixed.size === 0) return notes;
    return [
      ...notes,
      `The source's edits were made on top of uncommitted lines, which the fork therefore has too, in ${namePaths([...mixed])}.`,
    ];
  } finally {
    await watch.end();
  }
}
