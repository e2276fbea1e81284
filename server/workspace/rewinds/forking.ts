import { join } from "node:path";
import { namePaths } from "@/server/core/file-refusals";
import type { Moment } from "@/server/core/moments";
import type { TaskState } from "@/server/core/state";
import { fromFolder } from "@/server/workspace/changes/views";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import type { CallChanges } from "@/server/workspace/checkpoints/file-change";
import { everyEditOf, failuresIn } from "@/server/workspace/checkpoints/histories";
import type { Repository } from "@/server/workspace/git/repository";
import { writeEntries } from "@/server/workspace/git/switch-files";
import { isSameEntry } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { beginWatch } from "@/server/workspace/watching";
import { callsAround } from "./calls";
import { exportCommit } from "./head";
import { replay, takeOut } from "./replaying";

/** What a fork's checkout is made from: a commit, and the changes that its source's folder had on top of that. */
export type ForkStart = {
  tip: string;
  /** From this commit on, the work is the fork's to merge. */
  base: string;
  /** The branch that its source merges into, if that has a checkout. */
  into?: string | null;
  calls: CallChanges[];
  /** The source's changes after the moment, if the commit may have them. */
  later: CallChanges[];
  /** The source's folder may have had a person's uncommitted edits. */
  wasShared: boolean;
  /** What the source had at the moment, and no checkpoint has. */
  lacks: string[];
};

const BEFORE_CHECKPOINTS =
  "The fork may lack what its source changed under a version of Tiller that took no checkpoints.";

const STASH = "The fork lacks what its source had in git's stash.";

export async function startOfFork(
  parts: Parts,
  { taskId, ...moment }: Moment & { taskId: string },
  repository: Repository,
): Promise<ForkStart> {
  const source = await parts.deps.ledger.state(taskId);
  if (!source || source.createdAt > moment.at) throw new Error("The task that it is a fork of has been deleted.");
  const { before, after } = await callsAround(parts, source, moment);
  const checkout = await parts.checkouts.workedInBy(source);
  const lacks = source.beforeCheckpoints ? [BEFORE_CHECKPOINTS] : [];
  if (!checkout) {
    const second = Math.floor(Date.parse(moment.at) / 1000);
    const then = await repository.git.ask(["rev-parse", "--verify", "--quiet", `HEAD@{${second} +0000}^{commit}`]);
    const tip = then ?? (await repository.commitOf("HEAD"));
    if (!tip) throw new Error(`${source.workspace} has no commit yet.`);
    // A reflog counts in seconds, and may be missing or cut short.
    const committedAt = Number(await repository.git.ask(["rev-list", "-1", "--no-commit-header", "--format=%ct", tip]));
    return { tip, base: tip, calls: before, later: committedAt < second ? [] : after, wasShared: true, lacks };
  }

  // After a merge or a discard, a task gets a new checkout, which has none of the earlier changes on top of its base.
  const owner = await parts.reporter.ownerOf(checkout);
  const log = owner ? await parts.deps.ledger.store.events(owner.id, 0) : [];
  const opened = log.filter(({ at }) => at <= moment.at).findLast((event) => event.type === "worktree.opened");
  const base = opened?.worktree.base ?? checkout.record.bases[0] ?? checkout.record.tip;
  const isOfThen = (call: CallChanges) => call.heads?.base === base;
  const calls = before.filter(isOfThen);
  const head = after.find(isOfThen)?.heads?.before.head ?? calls.at(-1)?.heads?.after.head;
  // Its commits are gone if its checkout is, and the person has pruned them. Its files can still be made without them.
  if (head) await checkout.alone(undefined, () => exportCommit(checkout, repository, head)).catch(() => {});
  const tip = (head && (await repository.commitOf(head))) ?? (await repository.commitOf(base));
  if (!tip) throw new Error("The commit that its source began at has been pruned.");
  // A save's commit may have what no call did, such as a merge, which the files of the calls before it would undo.
  const unsaved = tip === head ? calls.slice(calls.findLastIndex(({ cause }) => cause === "save") + 1) : calls;
  if (calls.findLast(({ heads }) => heads?.after.stash)?.heads?.after.stash?.length) lacks.push(STASH);
  return { tip, base, into: checkout.record.into, calls: unsaved, later: [], wasShared: false, lacks };
}

/** Writes the source's changes into a fork's new checkout. It gives what people and the model should know of that. */
export async function applyFork(
  parts: Parts,
  fork: TaskState,
  checkout: Checkout,
  { tip, base, calls, later, wasShared, lacks }: ForkStart,
): Promise<string[]> {
  const { top } = checkout;
  const { histories, skipped } = everyEditOf(calls);
  const lacking = [...skipped, ...failuresIn(calls)];
  const notes = lacking
    .map(
      ({ path, reason }) =>
        `The fork lacks a change of its source's to ${fromFolder(calls[0] ?? { prefix: "" }, path)}: ${reason}`,
    )
    .slice(0, 20)
    .concat(lacks);
  const paths = [...everyEditOf([...calls, ...later]).histories.keys()];
  // The watch also marks the checkout as used, and notes its HEAD for a fork of this fork.
  if (paths.length === 0 && tip === base) return notes;

  // Git may ignore some of these. They then count as work that a branch cannot hold, as they did in the source.
  const byTools = calls.filter(({ cause }) => cause === "fileTool" || cause === "fork");
  await checkout.update({ written: [...everyEditOf(byTools).histories.keys()] });
  const watch = await beginWatch(parts, fork, {
    cause: "fork",
    files: paths.map((path) => join(top, path)),
  });
  try {
    const { begun, watched } = watch;
    if (begun.failure) throw new Error(begun.failure);
    const present = await watched.entries();
    const mixed = await watched.store.lock.shared(undefined, async () => {
      const git = watched.store.git().with({ cwd: top, env: { GIT_WORK_TREE: top } });
      const files = new Map(paths.map((path) => [path, present.get(path) ?? null]));
      await takeOut(git, files, later);
      const unparted = wasShared ? await replay(git, files, calls) : [];
      if (!wasShared) for (const [path, { edits }] of histories) files.set(path, edits.at(-1)?.after ?? null);
      const changes = [...files]
        .map(([path, after]) => ({ path, before: present.get(path) ?? null, after }))
        .filter(({ before, after }) => !isSameEntry(before, after));
      const inTheWay = await writeEntries(git, top, changes);
      if (inTheWay.length > 0)
        throw new Error(`These files are in the way of its source's changes: ${namePaths(inTheWay)}.`);
      return unparted.map((path) => fromFolder(watched, path));
    });
    if (mixed.length === 0) return notes;
    return [
      ...notes,
      `The source's edits were made on top of uncommitted lines, which the fork therefore has too, in ${namePaths(mixed)}.`,
    ];
  } finally {
    await watch.end();
  }
}
