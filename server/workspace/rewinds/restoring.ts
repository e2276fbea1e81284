import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { FilesPreview, Skipped, UndoneWork } from "@/server/core/changes";
import { acrossMerge } from "@/server/core/file-refusals";
import { accept, errorText, type Result } from "@/server/core/refusal";
import type { RestoredFiles } from "@/server/core/rewinds";
import { folderOf, type TaskState } from "@/server/core/state";
import { fromFolder, topOf } from "@/server/workspace/changes/views";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { CloneReader } from "@/server/workspace/checkouts/clone-reader";
import type { CallChanges } from "@/server/workspace/checkpoints/file-change";
import { everyEditOf, failuresIn, reversalOf } from "@/server/workspace/checkpoints/histories";
import type { WatchedFolder } from "@/server/workspace/checkpoints/watched-folder";
import { keyOf } from "@/server/workspace/data-files";
import type { Repository } from "@/server/workspace/git/repository";
import { writeEntries } from "@/server/workspace/git/switch-files";
import { foldersAbove, type Entry, type EntryChange } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { beginWatch, reportFolder } from "@/server/workspace/watching";
import { undoneCalls } from "./calls";
import { headBefore, isMergedWithGit, resetHead, restoreStash } from "./head";

const CHANGED_SINCE = "Someone else has changed the same lines since, so it was left as it is";

const REMOVED = "Its checkout has been removed.";

const BEFORE_CHECKPOINTS = "What it changed under a version of Tiller that took no checkpoints stays";

/** How often a preview starts again, while calls keep ending. */
const LOOKS = 3;

/** What a rewind would do to the files. It changes none. */
export async function previewRewind(
  parts: Parts,
  task: TaskState,
  work: UndoneWork,
  signal: AbortSignal,
): Promise<Result<FilesPreview>> {
  const checkout = await parts.checkouts.workedInBy(task);
  if ((checkout?.record.targetMergedAt ?? "") > work.moment.at)
    return acrossMerge("Its target has been merged into its checkout");
  // Taking the checkout also waits for a merge or a discard that is under way.
  const isMerged = await checkout?.use(signal, async (repository) =>
    isMergedWithGit(checkout, repository, (await undoneCalls(parts, task, work)).calls),
  );
  if (isMerged) return acrossMerge("Its work has been merged");
  const none = { files: [], conflicts: [], skipped: unknownOf(task), movesHead: false, filesProblem: null };
  const { calls: ended } = await undoneCalls(parts, task, work);
  if (checkout ? !checkout.hasFiles : task.isolated)
    return accept({ ...none, filesProblem: ended.length > 0 ? REMOVED : null });

  const { watched, close } = await parts.checkpoints.open(task.workspace, folderOf(task), checkout?.top);
  try {
    const { calls, present, stillChanging } = await changesSoFar(parts, task, work, watched, signal);
    if (calls.length === 0) return accept(none);
    const options = { dryRun: true, stillChanging, signal };
    const { changes, conflicts, skipped } = await reverse(watched, calls, present, options);
    const head = checkout && headBefore(task, checkout, calls);
    const named = (path: string) => fromFolder(watched, path);
    return accept({
      files: changes.map((change) => ({ path: named(change.path), action: actionOf(change) })),
      conflicts: conflicts.map(named),
      skipped: [...skipped.map(({ path, reason }) => ({ path: named(path), reason })), ...none.skipped],
      movesHead: Boolean(head && checkout && head.head !== new CloneReader(checkout.top).readHead().head),
      filesProblem: null,
    });
  } finally {
    close();
  }
}

/** The calls that a rewind would undo, with the running ones, and the files as those calls have left them so far. */
async function changesSoFar(
  parts: Parts,
  task: TaskState,
  work: UndoneWork,
  watched: WatchedFolder,
  signal: AbortSignal,
) {
  for (let tries = 1; ; tries += 1) {
    const busyKeys = new Set(watched.journal.watches.map(({ taskKey }) => taskKey));
    const { calls: before, writers } = await undoneCalls(parts, task, work);
    const keys = writers.map(keyOf);
    if (before.length > 0) await watched.look(pathsIn(before), signal);
    else if (!keys.some((key) => busyKeys.has(key))) return { calls: [], present: new Map<string, Entry>() };
    // These two queue for the folder together, so no other checkpoint comes between them.
    const [running, present] = await Promise.all([watched.changesUnderWay(keys, signal), watched.entries()]);
    const { calls: ended } = await undoneCalls(parts, task, work);
    // A call that has ended meanwhile may be in both lists, or have changed a file since.
    if (ended.length === before.length || tries === LOOKS)
      return { calls: [...ended, ...running], present, stillChanging: new Set(pathsIn(running)) };
  }
}

/**
 * Takes back what a task and its undone subagents have changed since a moment. What it replaces is checkpointed, and is
 * itself a change since that moment, so after a crash it is safe to repeat. It does not throw: the rewind has been
 * promised, so a file that cannot go back is left and named.
 */
export async function restoreFiles(
  parts: Parts,
  task: TaskState,
  work: Omit<UndoneWork, "taskId">,
): Promise<RestoredFiles> {
  try {
    const checkout = await parts.checkouts.workedInBy(task);
    const restored = await (checkout
      ? checkout.use(undefined, (repository) => restore(parts, task, work, { checkout, repository }))
      : restore(parts, task, work, null));
    await reportFolder(parts, task).catch((error: unknown) =>
      parts.deps.log.warn({ err: error, taskId: task.id }, "A task's changes could not be counted"),
    );
    return { ...restored, left: [...restored.left, ...unknownOf(task)] };
  } catch (error) {
    parts.deps.log.error({ err: error, taskId: task.id }, "A rewind could not restore the files");
    return { restored: 0, left: [{ path: ".", reason: parts.deps.fileAccess.mask(errorText(error)) }] };
  }
}

async function restore(
  parts: Parts,
  task: TaskState,
  work: Omit<UndoneWork, "taskId">,
  inCheckout: { checkout: Checkout; repository: Repository } | null,
): Promise<RestoredFiles> {
  const { calls, from } = await undoneCalls(parts, task, work);
  const [first] = calls;
  if (!first) return { restored: 0, left: [] };
  // It may have gone since the rewind was checked: by a discard, or because the data folder comes from a backup.
  const isDiscarded = (task.discardedAt ?? "") >= work.moment.at;
  if (isDiscarded || (inCheckout ? !inCheckout.checkout.hasFiles : task.isolated))
    throw new Error(`No file went back. ${REMOVED}`);
  const top = topOf(task, first.prefix);
  const watch = await beginWatch(parts, task, {
    cause: "rewind",
    files: pathsIn(calls).map((path) => join(top, path)),
  });
  try {
    const { begun, watched } = watch;
    if (begun.failure) {
      begun.isNobodys = true;
      throw new Error(`No file went back, since no checkpoint could be taken first. ${begun.failure}`);
    }
    const { changes, conflicts, skipped } = await reverse(watched, calls, await watched.entries(), { dryRun: false });
    mkdirSync(folderOf(task), { recursive: true });
    const left = [...conflicts.map((path) => ({ path, reason: CHANGED_SINCE })), ...skipped];
    begun.takenBack = { from, left: left.map(({ path }) => path) };

    const head = inCheckout && headBefore(task, inCheckout.checkout, calls);
    if (head)
      await resetHead(inCheckout.checkout, inCheckout.repository, head).catch((error: unknown) =>
        left.push({ path: ".git", reason: `Its HEAD could not be moved back. ${errorText(error)}` }),
      );
    if (inCheckout)
      await restoreStash(inCheckout.checkout, inCheckout.repository, calls).catch((error: unknown) =>
        left.push({ path: ".git", reason: `Its stash could not be put back. ${errorText(error)}` }),
      );
    return {
      restored: changes.length,
      left: left.map(({ path, reason }) => ({ path: fromFolder(watched, path), reason })),
    };
  } finally {
    await watch.end();
  }
}

/**
 * Works out the files without these calls' changes, from the `present` ones, and writes those that are in no conflict.
 * The calls that are `stillChanging` some paths stop before a rewind, so a newer file there is not in the way.
 */
async function reverse(
  watched: WatchedFolder,
  calls: CallChanges[],
  present: Map<string, Entry>,
  { dryRun, stillChanging, signal }: { dryRun: boolean; stillChanging?: Set<string>; signal?: AbortSignal },
) {
  const { store, journal } = watched;
  const { top } = journal.place;
  const { histories, skipped: uncovered } = everyEditOf(calls);
  const skipped = new Map(uncovered.map(({ path, reason }) => [path, reason]));
  for (const [path, { reason }] of journal.latest.uncovered) if (histories.delete(path)) skipped.set(path, reason);

  return store.lock.shared(signal, async () => {
    const git = store.git(signal).with({ cwd: top, env: { GIT_WORK_TREE: top } });
    const reversal = await reversalOf(git, histories, present);
    let { changes } = reversal;
    const { conflicts } = reversal;
    // Each round leaves out the files that are blocked, which can in turn block others.
    while (true) {
      const inTheWay = new Set(await writeEntries(git, top, changes, { dryRun })).difference(
        stillChanging ?? new Set(),
      );
      if (inTheWay.size === 0) break;
      const isBlocked = ({ path }: EntryChange) => [path, ...foldersAbove(path)].some((each) => inTheWay.has(each));
      const blocked = changes.some(isBlocked) ? changes.filter(isBlocked) : changes;
      conflicts.push(...blocked.map(({ path }) => path));
      changes = [...new Set(changes).difference(new Set(blocked))];
    }
    return {
      changes,
      conflicts,
      skipped: [...[...skipped].map(([path, reason]) => ({ path, reason })), ...failuresIn(calls)],
    };
  });
}

const pathsIn = (calls: CallChanges[]): string[] => [...everyEditOf(calls).histories.keys()];

const unknownOf = (task: TaskState): Skipped[] =>
  task.beforeCheckpoints ? [{ path: ".", reason: BEFORE_CHECKPOINTS }] : [];

const actionOf = ({ before, after }: EntryChange): FilesPreview["files"][number]["action"] =>
  before && after ? "restore" : before ? "delete" : "recreate";
