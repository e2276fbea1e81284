import { isUtf8 } from "node:buffer";
import { extname } from "node:path";
import type {
  ChangedFile,
  Changes,
  FileQuery,
  FileSide,
  FileSides,
  MergePreview,
  Patch,
  PatchQuery,
  StepRange,
} from "@/server/core/changes";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import type { FileAccess } from "@/server/tools/workspace/file-access";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { mergeStateOf, previewNow, type Preview, type Target, type Work } from "@/server/workspace/checkouts/work";
import { historiesOf } from "@/server/workspace/checkpoints/histories";
import { keyOf } from "@/server/workspace/data-files";
import { patchOf, sizesOf } from "@/server/workspace/git/diff";
import { GitError, type Git } from "@/server/workspace/git/git";
import type { Repository } from "@/server/workspace/git/repository";
import { GITLINK, type Entry } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { hasSecret, maskPatch } from "./masking";
import { statusOf } from "./reporter";
import { fromFolder, fromTop, type View } from "./views";

/** Raster formats only, since an SVG can hold a script. */
const IMAGE_TYPES: Record<string, string> = {
  ".png": "png",
  ".jpg": "jpeg",
  ".jpeg": "jpeg",
  ".gif": "gif",
  ".webp": "webp",
  ".avif": "avif",
  ".ico": "x-icon",
  ".bmp": "bmp",
};

/** `targetFor` is for an agent that asks, whose own checkout is the target. */
export async function listChanges(
  parts: Parts,
  task: TaskState,
  range: StepRange,
  signal: AbortSignal,
  targetFor?: (repository: Repository, checkout: Checkout) => Promise<Target>,
): Promise<Changes> {
  const { views, checkouts, reporter } = parts;
  const isWhole = range.from === undefined && range.to === undefined;
  const checkout = await views.checkoutShowing(task, {});
  const branch = await checkout?.use(signal, async (repository) => {
    if (!checkout.hasFiles && !(await repository.commitOf(checkout.record.tip))) return null;
    const work = await checkouts.workOf(checkout, repository, { target: await targetFor?.(repository, checkout) });
    const view = await views.ofBranch(task, checkout, repository, work);
    const preview = await previewNow(checkout, repository, work, signal);
    if (!targetFor)
      await reporter.reportWork(
        task,
        checkout,
        repository,
        view,
        await mergeStateOf(checkout, repository, work, preview),
      );
    return {
      view,
      ignored: work.ignored.map((path) => fromFolder(view, path)),
      merge: preview && !preview.isMerged ? await describeMerge(checkout, repository, work, preview, view) : null,
    };
  });
  const view = branch && isWhole ? branch.view : await views.ofSteps(task, range, signal);
  const elsewhere = parts.deps.ledger.store.isShared
    ? (task.changes?.hosts.filter((host) => host !== parts.deps.host) ?? [])
    : [];
  return {
    files: await describeFiles(view, view === branch?.view ? await subagentsByPath(parts, task) : new Map(), signal),
    skipped: [
      ...view.skipped.map(({ path, reason }) => ({ path: fromFolder(view, path), reason })),
      ...elsewhere.map((host) => ({
        path: ".",
        reason: `Some of its steps ran on the host ${host}, which has their changes.`,
      })),
    ],
    merge: branch?.merge ?? null,
    version: view.version,
    checkout: checkout?.hasFiles ? checkout.folder : null,
    ignored: branch?.ignored ?? [],
  };
}

/** Whether the work's history would bring commits that are not the task's, or does not follow from the target's. */
export async function mustSquash(repository: Repository, { target, base, bases, commit }: Work): Promise<boolean> {
  if (!(await repository.isAncestor(base, commit))) return true;
  if (target.kind !== "branch") return false;
  for (const each of new Set([base, ...bases]))
    if (!(await repository.isAncestor(each, target.tip)) && (await repository.isAncestor(each, commit))) return true;
  return false;
}

export const mergeMessageOf = ({ record }: Checkout): string => record.title;

async function describeMerge(
  checkout: Checkout,
  repository: Repository,
  work: Work,
  preview: Preview,
  view: View,
): Promise<MergePreview> {
  const { target, base, commit } = work;
  const [commits, squashes] = await Promise.all([
    repository.git.text(["rev-list", "--count", `${base}..${commit}`, "--"]),
    mustSquash(repository, work),
  ]);
  return {
    into: target.name,
    conflicts: preview.conflicts.map((path) => fromFolder(view, path)),
    ignored: work.ignored.map((path) => fromFolder(view, path)),
    intoTask: target.kind === "checkout" ? target.checkout.record.taskId : null,
    commits: Number(commits),
    mustSquash: squashes,
    message: mergeMessageOf(checkout),
    keepsCheckout: work.skipped.length > 0,
    version: view.version,
  };
}

async function describeFiles(
  view: View,
  subagents: Map<string, string[]>,
  signal: AbortSignal,
): Promise<ChangedFile[]> {
  if (!view.diff) return [];
  const sizes = await sizesOf(
    view.diff.git.with({ signal }),
    view.files.flatMap(({ before, after }) => [before, after]),
  );
  const side = (entry: Entry | null) => entry && { mode: entry.mode, bytes: sizes.get(entry.id) ?? 0 };
  return view.files.map((file) => {
    const { path, oldPath, before, after, additions, deletions, binary } = file;
    const histories = [oldPath, path].flatMap((each) => (each && view.histories.get(each)) || []);
    const steps = (field: "steps" | "commandSteps") =>
      [...new Set(histories.flatMap((history) => [...history[field]]))].toSorted((a, b) => a - b);
    return {
      path: fromFolder(view, path),
      status: statusOf(file),
      ...(oldPath && { oldPath: fromFolder(view, oldPath) }),
      additions,
      deletions,
      binary,
      steps: steps("steps"),
      commandSteps: steps("commandSteps"),
      uncertain: histories.some(({ uncertain }) => uncertain),
      subagents: subagents.get(path) ?? [],
      old: side(before),
      new: side(after),
      version: after ? `${after.mode}-${after.id}` : "deleted",
    };
  });
}

/** The subagents that have changed each file of a task's checkout: in it, or in one that has been merged. */
async function subagentsByPath({ deps, checkpoints }: Parts, task: TaskState): Promise<Map<string, string[]>> {
  const store = checkpoints.storeOf(task.workspace);
  const byPath = new Map<string, string[]>();
  for (const other of await deps.ledger.store.subtree(task)) {
    const isHere =
      other.id !== task.id &&
      other.folder === folderOf(task) &&
      (!other.isolated || other.worktree?.merge?.status === "merged");
    if (!isHere) continue;
    for (const path of historiesOf(store.changesOf(keyOf(other))).histories.keys())
      byPath.set(path, [...(byPath.get(path) ?? []), other.id]);
  }
  return byPath;
}

function viewFor(
  { views }: Parts,
  task: TaskState,
  { version, from, to }: PatchQuery,
  signal: AbortSignal,
): Promise<View> | View {
  return (version && views.known(task, version)) || views.current(task, { from, to }, signal);
}

export async function readPatch(
  parts: Parts,
  task: TaskState,
  query: PatchQuery,
  signal: AbortSignal,
): Promise<Result<Patch>> {
  const view = await viewFor(parts, task, query, signal);
  const wanted = query.path === undefined ? "" : fromTop(view, query.path);
  const files = view.files.filter(
    ({ path, oldPath }) => !wanted || [path, oldPath].some((each) => each && `${each}/`.startsWith(`${wanted}/`)),
  );
  if (!view.diff || files.length === 0) return accept({ patch: "" });
  const git = view.diff.git.with({ signal });
  // Git sees a rename only if it is given both paths.
  const paths = wanted ? [wanted, ...files.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : []))] : [];
  try {
    const { fileAccess } = parts.deps;
    const patch = await patchOf({ ...view.diff, git }, paths);
    return accept({ patch: await maskPatch(git, patch, fileAccess) });
  } catch (error) {
    if (error instanceof GitError && error.isTooLong)
      return refuse("too_large", "The patch is over the limit of 32 MiB. Ask for one path at a time.");
    throw error;
  }
}

export async function readSides(
  parts: Parts,
  task: TaskState,
  query: FileQuery,
  signal: AbortSignal,
): Promise<Result<FileSides>> {
  const view = await viewFor(parts, task, query, signal);
  const wanted = fromTop(view, query.path);
  const file = view.files.find(({ path }) => path === wanted);
  if (!view.diff || !file) return refuse("not_found", `${query.path} is not among these changes.`);
  const git = view.diff.git.with({ signal });
  const read = (entry: Entry | null, path: string) => entry && readSide(git, entry, path, parts.deps.fileAccess);
  const [before, after] = await Promise.all([
    read(file.before, file.oldPath ?? file.path),
    read(file.after, file.path),
  ]);
  return accept({ old: before, new: after });
}

async function readSide(git: Git, { mode, id }: Entry, path: string, fileAccess: FileAccess): Promise<FileSide> {
  if (mode === GITLINK) return { kind: "text", text: `Subproject commit ${id}\n` };
  const bytes = await git
    .bytes(["cat-file", "blob", id], { maxBytes: LIMITS.checkpointFileBytes })
    .catch((error: unknown) => {
      if (error instanceof GitError && error.isTooLong) return null;
      throw error;
    });
  if (!bytes) return { kind: "binary" };
  const hasNul = bytes.includes(0);
  const imageType = IMAGE_TYPES[extname(path).toLowerCase()];
  if (imageType && (hasNul || !isUtf8(bytes)) && !hasSecret(bytes, fileAccess))
    return { kind: "image", dataUrl: `data:image/${imageType};base64,${bytes.toString("base64")}` };
  return hasNul ? { kind: "binary" } : { kind: "text", text: fileAccess.mask(bytes.toString()) };
}
