import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Revert } from "@/server/core/changes";
import type { DriverCommand } from "@/server/core/commands";
import { conflictAt, namePaths } from "@/server/core/file-refusals";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import type { Author } from "@/server/core/vocabulary";
import { describe } from "@/server/core/wording";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { saveCheckout } from "@/server/workspace/checkouts/closing";
import { reversalOf } from "@/server/workspace/checkpoints/histories";
import { keyOf } from "@/server/workspace/data-files";
import type { DiffFile } from "@/server/workspace/git/diff";
import type { Git } from "@/server/workspace/git/git";
import type { Repository } from "@/server/workspace/git/repository";
import { writeEntries } from "@/server/workspace/git/switch-files";
import type { EntryChange } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { beginWatch, type OpenWatch } from "@/server/workspace/watching";
import { offBranch } from "./refusals";
import { recording } from "./reporter";
import { whileNoted } from "./under-way";
import { fromFolder, fromTop, topOf, type View } from "./views";

const RECORDED_PATHS = 100;

const GONE = refuse("unsupported", "Its checkout has been removed, so there is nothing to revert there.");

type Request = Revert & { by: Author };

/** Takes back a task's changes to some files. What that replaces is checkpointed. */
export function revert(parts: Parts, task: TaskState, request: Request, signal: AbortSignal): Promise<Result<null>> {
  const calls = parts.checkpoints.storeOf(task.workspace).changesOf(keyOf(task)).length;
  return whileNoted(parts, task, { revert: { by: request.by, calls } }, () =>
    revertFiles(parts, task, request, signal),
  );
}

async function revertFiles(
  parts: Parts,
  task: TaskState,
  request: Request,
  signal: AbortSignal,
): Promise<Result<null>> {
  const checkout = await parts.checkouts.workedInBy(task);
  if (!checkout) return (task.isolated ? GONE : await revertSteps(parts, task, request, signal)) ?? accept(null);
  const refusal = await checkout.use(signal, async (repository) => {
    const owner = await parts.reporter.ownerOf(checkout);
    if (!owner || !checkout.hasFiles) return GONE;
    const refused = await (owner.id === task.id
      ? revertBranch(parts, task, checkout, repository, request, signal)
      : revertSteps(parts, task, request, signal));
    if (refused) return refused;
    const sure = repository.unstoppable;
    if (owner.outcome)
      return void (await parts.reporter.record(owner, (await saveCheckout(owner, checkout, sure, parts)).news));
    const view = await parts.views.ofBranch(owner, checkout, sure, await parts.checkouts.workOf(checkout, sure));
    return void (await parts.reporter.record(owner, (now) => parts.reporter.changesNews(now, view)));
  });
  return refusal ?? accept(null);
}

/** In a checkout all changes are the task's, so each file goes back to how the checkout began. */
async function revertBranch(
  parts: Parts,
  task: TaskState,
  checkout: Checkout,
  repository: Repository,
  request: Request,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const work = await parts.checkouts.workOf(checkout, repository);
  if (!work.hasChanges) return refuse("unsupported", "The task has no unmerged work to revert.");
  if (work.isOffBranch) return offBranch("the task's checkout");
  const view = await parts.views.ofBranch(task, checkout, repository, work);
  const files = choose(view, request.paths);
  if (files.error) return files;
  const changes = files.value.flatMap(({ path, oldPath, before, after }) =>
    oldPath
      ? [
          { path, before: after, after: null },
          { path: oldPath, before: null, after: before },
        ]
      : [{ path, before: after, after: before }],
  );
  const refusal = await watchingRevert(
    parts,
    task,
    checkout.top,
    changes.map(({ path }) => path),
    signal,
    () => apply(checkout.git(repository), checkout.top, view, changes),
  );
  if (!refusal) await parts.reporter.record(task, () => reverted(pathsOf(view, files.value), request.by));
  return refusal;
}

/** In a shared folder only the task's own edits are reversed, and what others have done to the same files stays. */
async function revertSteps(
  parts: Parts,
  task: TaskState,
  request: Request,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const view = await parts.views.ofSteps(task, {}, signal);
  const files = choose(view, request.paths);
  if (files.error) return files;
  const paths = files.value.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : path));
  const top = topOf(task, view.prefix);

  const refusal = await watchingRevert(parts, task, top, paths, signal, async ({ watched }) => {
    const { store, journal } = watched;
    const present = await watched.entries();
    const unknown = new Set(journal.latest.uncovered.map(([path]) => path));
    const notHeld = paths.filter((path) => unknown.has(path)).map((path) => fromFolder(view, path));
    if (notHeld.length > 0) return conflictAt(notHeld, "No checkpoint can hold what is now in these files");
    // The task may have changed the files again while this waited for them.
    const { histories } = await parts.views.ofSteps(task, {}, signal);
    return store.lock.shared(signal, async () => {
      const git = store.git(signal).with({ cwd: top, env: { GIT_WORK_TREE: top } });
      const wanted = new Set(paths);
      const chosen = new Map([...histories].filter(([path]) => wanted.has(path)));
      const { changes, conflicts } = await reversalOf(git, chosen, present);
      return conflicts.length > 0
        ? conflictAt(
            conflicts.map((path) => fromFolder(view, path)),
            "Someone else has changed the same lines since",
          )
        : apply(git, top, view, changes);
    });
  });
  if (refusal) return refusal;
  mkdirSync(folderOf(task), { recursive: true });
  const after = await parts.views.ofSteps(task, {});
  await parts.reporter.record(task, (now) => [
    ...reverted(pathsOf(view, files.value), request.by),
    ...parts.reporter.changesNews(now, after),
  ]);
  return undefined;
}

async function watchingRevert(
  parts: Parts,
  task: TaskState,
  top: string,
  paths: string[],
  signal: AbortSignal,
  work: (watch: OpenWatch) => Promise<Refusal | undefined>,
): Promise<Refusal | undefined> {
  const watch = await beginWatch(parts, task, { cause: "revert", files: paths.map((path) => join(top, path)), signal });
  try {
    const { begun } = watch;
    const refusal = begun.failure
      ? refuse("unavailable", `Nothing was changed, since no checkpoint could be taken first. ${begun.failure}`)
      : await work(watch);
    if (refusal) begun.isNobodys = true;
    else begun.reverted = paths;
    return refusal;
  } finally {
    await watch.end();
  }
}

async function apply(git: Git, top: string, view: View, changes: EntryChange[]): Promise<Refusal | undefined> {
  const inTheWay = (await writeEntries(git, top, changes)).map((path) => fromFolder(view, path));
  return inTheWay.length > 0 ? conflictAt(inTheWay, "Other files are in the way") : undefined;
}

/** The files of a view that these paths name, each as itself or by a folder above it. */
function choose(view: View, paths: string[] | undefined): Result<DiffFile[]> {
  if (!paths)
    return view.files.length > 0 ? accept(view.files) : refuse("unsupported", "The task has no changes to revert.");
  const byName = Map.groupBy(
    view.files.flatMap((file) =>
      [file.path, file.oldPath].flatMap((path) => (path ? namesOf(path).map((name) => ({ name, file })) : [])),
    ),
    ({ name }) => name,
  );
  const unknown = paths.filter((path) => !byName.has(fromTop(view, path)));
  if (unknown.length > 0)
    return refuse("invalid_input", `paths: the task has no change to take back in ${namePaths(unknown)}.`);
  return accept([...new Set(paths.flatMap((path) => byName.get(fromTop(view, path))?.map(({ file }) => file) ?? []))]);
}

/** A path, each folder above it, and the top, which is empty. */
const namesOf = (path: string): string[] => [
  "",
  ...path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/")),
];

const pathsOf = (view: View, files: DiffFile[]): string[] => files.map(({ path }) => fromFolder(view, path));

/** The commands that tell a task's log and its model of a revert. */
export function reverted(paths: string[], by: Author): DriverCommand[] {
  const text = `${describe(by)} reverted your changes to ${namePaths(paths)}. Do not make them again unless you are asked to.`;
  return [
    recording({ type: "files.reverted", by, paths: paths.slice(0, RECORDED_PATHS), files: paths.length }),
    { type: "tellOfFiles", text },
  ];
}
