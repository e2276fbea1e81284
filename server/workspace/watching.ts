import { relative } from "node:path";
import type { CallWatch, WatchRequest } from "@/server/core/ports";
import { folderOf, type TaskState } from "@/server/core/state";
import { CloneReader } from "./checkouts/clone-reader";
import { saveMeanwhile } from "./checkouts/closing";
import { hasNews, type Watch, type WatchedFolder } from "./checkpoints/watched-folder";
import { keyOf, taskIdIn } from "./data-files";
import type { Parts } from "./parts";

export type OpenWatch = CallWatch & { watched: WatchedFolder; begun: Watch };

/** Takes the checkpoint before a call, and gives the way to take the one after it. */
export async function beginWatch(
  parts: Parts,
  task: TaskState,
  { cause, files, signal, isBackground }: Omit<WatchRequest, "cause"> & Pick<Watch, "cause" | "isBackground">,
): Promise<OpenWatch> {
  const checkout = await parts.checkouts.workedInBy(task);
  const { watched, close } = await parts.checkpoints.open(task.workspace, folderOf(task), checkout?.top);
  try {
    const paths = files?.map((file) => relative(watched.journal.place.top, file)) ?? null;
    const unlisted =
      cause === "fileTool" ? (paths ?? []).filter((path) => !checkout?.record.written.includes(path)) : [];
    if (checkout && (!checkout.record.used || unlisted.length > 0))
      await checkout.update({ used: true, written: [...checkout.record.written, ...unlisted] });
    const clone = checkout && new CloneReader(checkout.top);
    // Other tasks in the checkout may stash while a background process runs, and a rewind must not drop their work.
    const readHead = () => (isBackground ? clone?.readHead() : clone?.readHeadAndStash());
    const before = readHead();
    const heads = before && { before, after: before, base: checkout?.record.bases[0] ?? "" };
    const begun = await watched.begin(
      { taskKey: keyOf(task), step: task.step, cause, paths, heads, isBackground },
      signal,
    );
    let watch: Watch | null = begun;

    async function end(step: number, goesOn: boolean): Promise<void> {
      const ended = watch;
      if (!ended) return;
      watch = null;
      ended.step = step;
      try {
        // A file tool cannot move HEAD, though another task's command may have meanwhile.
        const after = cause === "fileTool" ? undefined : readHead();
        // A commit that is made while a subagent's process runs in its parent's checkout is most likely the parent's.
        const ownsMove = !isBackground || checkout?.record.taskId === task.id;
        if (ended.heads && after)
          ended.heads = { ...ended.heads, before: ownsMove ? ended.heads.before : after, after };
        watch = await watched.end(ended, goesOn);
        if (hasNews(ended)) await report(parts, watched, ended);
      } catch (error) {
        // The call has run, and its result matters more. Its changes are stored with the next call's, or at the next start.
        parts.deps.log.error({ err: error, taskId: task.id }, "A checkpoint could not be stored");
      } finally {
        if (!watch) close();
      }
    }
    return {
      watched,
      begun,
      failure: begun.failure,
      end: (step = task.step) => end(step, false),
      split: (step) => end(step, true),
    };
  } catch (error) {
    close();
    throw error;
  }
}

/** Runs a person's merge of these paths into a working tree, so that no command running there gets it as its change. */
export async function whileMerging<T>(parts: Parts, top: string, paths: string[], merge: () => Promise<T>): Promise<T> {
  const watches = new Map<WatchedFolder, Watch>();
  const onError = (error: unknown) => parts.deps.log.error({ err: error }, "A checkpoint could not be stored");
  for (const watched of parts.checkpoints.foldersWithCommands(top)) {
    const inFolder = paths.filter((path) => path.startsWith(watched.prefix));
    const call = { taskKey: "", step: 0, cause: "merge", paths: inFolder, isNobodys: true } as const;
    await watched.begin(call).then((watch) => watches.set(watched, watch), onError);
  }
  try {
    return await merge();
  } finally {
    for (const [watched, watch] of watches) await watched.end(watch).catch(onError);
  }
}

/** Takes the checkpoints that a crash left out. Call it before any task carries on. */
export async function recoverWatches(parts: Parts): Promise<void> {
  const { checkpoints } = parts;
  for (const watched of checkpoints.allStores.flatMap((store) => checkpoints.foldersIn(store))) {
    if (watched.journal.watches.length === 0) continue;
    for (const watch of await watched.recover()) if (hasNews(watch)) await report(parts, watched, watch);
  }
}

async function report(parts: Parts, watched: WatchedFolder, watch: Watch): Promise<void> {
  const { deps, checkpoints, reporter } = parts;
  const task = await deps.ledger.state(taskIdIn(watch.taskKey));
  // Whoever does one of these holds the checkout, and tells the log itself.
  if (task && keyOf(task) === watch.taskKey && !["revert", "rewind", "fork"].includes(watch.cause)) {
    const failures = checkpoints
      .storeOf(task.workspace)
      .changesOf(watch.taskKey)
      .filter(({ failure }) => failure === watch.failure);
    const text = `No checkpoint could be taken, so what this step changed cannot be shown or taken back. ${watch.failure}`;
    if (watch.failure && failures.length === 1) await reporter.record(task, () => [{ type: "reportWarning", text }]);
    await reportFolder(parts, task);
  }
  await watched.forget(watch);
}

/** Tells a task's changes to its log, and to that of the task whose checkout they are in. */
export async function reportFolder(parts: Parts, task: TaskState): Promise<void> {
  const { checkouts, reporter } = parts;
  await reporter.reportChanges(task);
  const checkout = checkouts.around(folderOf(task));
  const owner = checkout && checkout.record.taskId !== task.id ? await reporter.ownerOf(checkout) : null;
  if (owner) await reporter.reportChanges(owner);
  if (owner?.outcome) await saveMeanwhile(parts, owner);
}
