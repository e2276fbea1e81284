import type { DriverCommand } from "@/server/core/commands";
import { plainText } from "@/server/core/plain-text";
import { errorText } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import { count, headline } from "@/server/core/text";
import type { MergeState } from "@/server/core/vocabulary";
import { recording, summaryOf } from "@/server/workspace/changes/reporter";
import { fromFolder, type View } from "@/server/workspace/changes/views";
import { keyOf } from "@/server/workspace/data-files";
import type { Repository } from "@/server/workspace/git/repository";
import type { Parts } from "@/server/workspace/parts";
import { dropBranch } from "./branch";
import type { Checkout } from "./checkout";
import { CloneReader } from "./clone-reader";
import { claimChangedSetUpFiles } from "./set-up-files";
import { commitInClone, mergeStateOf, previewNow, publish, type Work } from "./work";

const NAMED_PATHS = 5;

const NOTHING = "It changed nothing in its checkout, so no branch was kept";

/** Saves a checkout's work to its branch, and gives the commands that record that. Call it inside `checkout.use`. */
export async function saveCheckout(task: TaskState, checkout: Checkout, repository: Repository, parts: Parts) {
  const { checkouts, views, reporter } = parts;
  await claimChangedSetUpFiles(checkout);
  const work = await checkouts.workOf(checkout, repository);
  const isUnused = isAsSetUp(checkout, work);
  if (work.hasChanges && !isUnused) await publish(checkout, repository, work);
  else await dropBranch(checkout, repository);
  if (isUnused) await checkouts.removeFiles(checkout);
  else {
    await checkout.update({ tip: work.commit });
    // The work is saved by now. An agent that has broken its own git folder only goes without the commit.
    await commitAndNote(task, checkout, repository, work, parts).catch(() => {});
  }

  const own = isUnused ? { ...work, hasChanges: false, skipped: [], ignored: [] } : work;
  const view =
    (isUnused && (await views.ofStepsIfShown(task, checkout))) ||
    (await views.ofBranch(task, checkout, repository, own));
  // An old git cannot merge, which is said when someone asks for a merge.
  const preview = await previewNow(checkout, repository, own).catch(() => UNKNOWN_PREVIEW);
  const state = await mergeStateOf(checkout, repository, own, preview);
  const { branch } = checkout.record;
  const news = (now: TaskState) => [...reporter.changesNews(now, view), ...reporter.mergeNews(now, branch, state)];
  return { work: own, note: noteOn(checkout, own, view, state), news };
}

/** The commit counts among the task's calls, so that a rewind takes it back and a fork starts from it. */
async function commitAndNote(task: TaskState, checkout: Checkout, repository: Repository, work: Work, parts: Parts) {
  const clone = new CloneReader(checkout.top);
  const before = clone.readHead();
  await commitInClone(checkout, repository, work);
  const heads = { before, after: clone.readHead(), base: checkout.record.bases[0] ?? "" };
  if (heads.after.head !== work.commit || !work.clone || !checkout.record.used) return;
  const { watched, close } = await parts.checkpoints.open(task.workspace, checkout.folder, checkout.top);
  await watched.noteHead({ taskKey: keyOf(task), step: task.step, cause: "save", heads }).finally(close);
}

const UNKNOWN_PREVIEW = { tree: "", conflicts: [], messages: [], targetTip: "", isMerged: false };

/** Whether something other than Tiller has deleted its files. */
const isLost = ({ record, hasFiles }: Checkout): boolean => record.files === "ready" && !hasFiles;

/** Whether nothing has happened in a checkout since its set-up, or that was never finished. */
function isAsSetUp(checkout: Checkout, work: Work): boolean {
  const { record } = checkout;
  if (record.saved || isLost(checkout)) return false;
  if (record.files !== "ready") return true;
  const isNew = ({ path }: { path: string }) => !record.afterSetup?.ignored.includes(path);
  const isSame = record.afterSetup ? work.tree === record.afterSetup.tree : !work.hasChanges;
  return !record.used && isSame && work.ignored.length === 0 && !work.skipped.some(isNew);
}

/** Saves the checkout of a task that is ending, and records that. It cannot fail: a note says if the work is not saved. */
export async function closeCheckout(
  state: TaskState,
  parts: Parts,
  record: (...commands: DriverCommand[]) => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const closed = (kept: boolean, note: string) => recording({ type: "worktree.closed", kept, note });
  const { branch, folder } = state.worktree ?? { branch: "", folder: "" };
  let isSaved = false;
  try {
    const checkout = await parts.checkouts.of(state);
    if (!checkout) return void (await record(closed(false, "Its checkout and its branch are gone")));
    await checkout.use(signal, async (repository) => {
      const { note, news } = await saveCheckout(state, checkout, repository, parts);
      isSaved = true;
      await record(...news(state), closed(checkout.record.branch !== null, note));
    });
  } catch (error) {
    if (signal.aborted) return;
    if (isSaved) throw error;
    const unsaved: MergeState = {
      status: "unmerged",
      into: state.worktree?.merge?.into ?? "",
      skipped: 1,
      onDisk: true,
    };
    const note = `Its changes could not be saved to ${branch}, and are still in ${folder}: ${errorText(error)}`;
    await record(recording({ type: "worktree.assessed", branch, state: unsaved }), closed(true, note));
  }
}

/**
 * Saves a checkout that subagents may be at work in, so it leaves the agent's git folder alone. That is so when its own
 * task has ended its turn and waits for them, or has ended before one that a person continued.
 */
export async function saveMeanwhile({ checkouts, reporter, deps }: Parts, owner: TaskState): Promise<void> {
  try {
    const checkout = await checkouts.of(owner);
    await checkout?.use(undefined, async (repository) => {
      const work = await checkouts.workOf(checkout, repository);
      if (!work.hasChanges || !checkout.record.used) return;
      await publish(checkout, repository, work);
      const state = await mergeStateOf(checkout, repository, work, await previewNow(checkout, repository, work));
      await reporter.record(owner, (now) =>
        now.worktree?.open
          ? reporter.branchNews(now, checkout)
          : reporter.mergeNews(now, checkout.record.branch, state),
      );
    });
  } catch (error) {
    // The work is still in the checkout. It is saved again when the task ends, and before a merge.
    deps.log.warn({ err: error, taskId: owner.id }, "A checkout could not be saved");
  }
}

function noteOn(checkout: Checkout, work: Work, view: View, state: MergeState): string {
  const list = (paths: string[]) => {
    const named = paths.slice(0, NAMED_PATHS).map((path) => headline(plainText(fromFolder(view, path)), 100));
    return [...named, ...(paths.length > NAMED_PATHS ? [`${paths.length - NAMED_PATHS} more`] : [])].join(", ");
  };
  const { files, additions, deletions } = summaryOf(view);
  const skipped = work.skipped.map(({ path }) => path);
  const onBranch = `Its changes are on the branch ${checkout.record.branch}: ${count(files, "file")} changed, +${additions} -${deletions}`;
  const sentences = [
    isLost(checkout) &&
      "Its checkout is gone, with what was not yet on its branch. A range of its steps still shows that",
    work.hasChanges && onBranch,
    state.status === "conflicts" &&
      (work.unresolved.length > 0
        ? `It left conflict markers in ${list(work.unresolved)}`
        : `They conflict with ${state.into}`),
    !work.hasChanges &&
      state.status === "merged" &&
      `It has added nothing to its work that is merged into ${state.into}`,
    skipped.length > 0 &&
      `A branch cannot hold some of its work, which is still in ${checkout.folder}: ${list(skipped)}`,
    !work.hasChanges &&
      work.ignored.length > 0 &&
      `It made files that git ignores, which are still in its checkout: ${list(work.ignored)}`,
  ].filter(Boolean);
  if (sentences.length > 0) return sentences.join(". ");
  return checkout.hasFiles ? "It left no change that git would commit, so no branch was kept" : NOTHING;
}
