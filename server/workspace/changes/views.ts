import { resolve } from "node:path";
import { relative } from "node:path/posix";
import { LRUCache } from "lru-cache";
import type { Skipped, StepRange } from "@/server/core/changes";
import { folderOf, isAdopted, type TaskState } from "@/server/core/state";
import type { Checkout, Span } from "@/server/workspace/checkouts/checkout";
import type { Checkouts } from "@/server/workspace/checkouts/checkouts";
import { mergedWork, type Work } from "@/server/workspace/checkouts/work";
import type { Checkpoints } from "@/server/workspace/checkpoints/checkpoints";
import {
  callsIn,
  failuresIn,
  historiesOf,
  netChanges,
  type FileHistory,
} from "@/server/workspace/checkpoints/histories";
import { digestOf, keyOf } from "@/server/workspace/data-files";
import { listFiles, type Diff, type DiffFile } from "@/server/workspace/git/diff";
import type { Repository } from "@/server/workspace/git/repository";
import { treesOf } from "@/server/workspace/git/trees";

/** One diff of a task's changes. Its paths are from the top of the repository. */
export type View = {
  /** It differs whenever the diff does. */
  version: string;
  /** Null if no file differs. */
  diff: Diff | null;
  files: DiffFile[];
  histories: Map<string, FileHistory>;
  skipped: Skipped[];
  /** The way from the top of the repository to the task's folder. */
  prefix: string;
};

const NOT_WATCHED = "It runs outside Tiller, so Tiller does not see what it changes.";

const BEFORE_CHECKPOINTS =
  "It began under a version of Tiller that took no checkpoints, so what it changed then is not shown.";

const WATCHED_WITH_PARENT = "It works inside the agent that started it, so its changes are among that agent's.";

const CACHED_FILES = 100_000;

/** A path of a view, as the task's folder has it. */
export const fromFolder = ({ prefix }: { prefix: string }, path: string): string =>
  prefix && path !== "." ? relative(`/${prefix}`, `/${path}`) + (path.endsWith("/") ? "/" : "") : path;

/** A path from the task's folder, as a view has it. The top itself is empty. */
export const fromTop = ({ prefix }: { prefix: string }, path: string): string => relative("/", `/${prefix}${path}`);

/** The top of the repository that a task's folder is in. */
export const topOf = (task: TaskState, prefix: string): string =>
  resolve(folderOf(task), "../".repeat(prefix.split("/").length - 1));

/** Makes the diffs of tasks, and keeps the recent ones. */
export class Views {
  private readonly recent = new LRUCache<string, View>({
    maxSize: CACHED_FILES,
    sizeCalculation: ({ files, histories }) => files.length + histories.size + 100,
  });

  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly checkouts: Checkouts,
  ) {}

  /** The view that an earlier request got, if it is still known. */
  known(task: TaskState, version: string): View | undefined {
    return this.recent.get(this.nameOf(task, version));
  }

  /** The checkout whose branch shows a range of a task's changes. Null if the task's steps show them. */
  async checkoutShowing(task: TaskState, { from, to }: StepRange): Promise<Checkout | null> {
    const checkout = from === undefined && to === undefined ? await this.checkouts.of(task) : null;
    return checkout && hasWorkToShow(checkout) ? checkout : null;
  }

  /** The view of all of a task's steps. Null while its checkout shows its changes. */
  async ofStepsIfShown(task: TaskState, checkout: Checkout): Promise<View | null> {
    return hasWorkToShow(checkout) ? null : this.ofSteps(task, {});
  }

  async current(task: TaskState, range: StepRange, signal?: AbortSignal): Promise<View> {
    const checkout = await this.checkoutShowing(task, range);
    if (!checkout) return this.ofSteps(task, range, signal);
    return checkout.use(signal, async (repository) => {
      const work = await this.workIfKnown(checkout, repository);
      return work ? this.ofBranch(task, checkout, repository, work) : this.ofSteps(task, range, signal);
    });
  }

  /** Null if the checkout is gone, and the person has pruned its commits. */
  async workIfKnown(checkout: Checkout, repository: Repository): Promise<Work | null> {
    return checkout.hasFiles || (await repository.commitOf(checkout.record.tip))
      ? this.checkouts.workOf(checkout, repository)
      : null;
  }

  /** What the task's own calls did in some steps. */
  async ofSteps(task: TaskState, range: StepRange, signal?: AbortSignal): Promise<View> {
    const store = this.checkpoints.storeOf(task.workspace);
    const all = store.changesOf(keyOf(task));
    const name = this.nameOf(task, JSON.stringify([all.length, range.from, range.to]));
    const known = this.recent.get(name);
    if (known) return this.keep(task, known);

    const calls = callsIn(all, range);
    const { histories, skipped: uncovered } = historiesOf(calls);
    const git = store.git(signal);
    const view = await store.lock.shared(signal, async () => {
      const { changes, skipped: crossed } = await netChanges(histories, store, git);
      const diff = changes.length > 0 ? { git: git.unstoppable, ...(await treesOf(git, changes)) } : null;
      const skipped = [
        ...uncovered,
        ...crossed,
        ...failuresIn(calls),
        ...(task.beforeCheckpoints ? [{ path: ".", reason: BEFORE_CHECKPOINTS }] : []),
        ...(isAdopted(task)
          ? [{ path: ".", reason: task.driver.watchedWithParent ? WATCHED_WITH_PARENT : NOT_WATCHED }]
          : []),
      ];
      const files = diff ? await listFiles({ ...diff, git }) : [];
      return { version: versionOf(diff, skipped), diff, files, histories, skipped, prefix: all[0]?.prefix ?? "" };
    });
    this.recent.set(name, view);
    return this.keep(task, view);
  }

  /** All that a merge of the checkout would bring, whoever made it there. With nothing to bring, what was last merged. */
  async ofBranch(task: TaskState, checkout: Checkout, repository: Repository, work: Work): Promise<View> {
    const { prefix, settledStep } = checkout.record;
    const merged = work.hasChanges ? null : await mergedWork(checkout, repository, work);
    const span = work.hasChanges ? { from: work.base, to: work.tree } : await ifStillThere(repository, merged);
    const calls = callsIn(this.checkpoints.storeOf(task.workspace).changesOf(keyOf(task)), {
      from: merged ? 1 : settledStep + 1,
    });
    const diff = span && { git: repository.objectsGit.unstoppable, ...span };
    const { skipped } = work;
    const version = versionOf(diff, skipped);
    const files =
      this.known(task, version)?.files ?? (span ? await listFiles({ git: repository.objectsGit, ...span }) : []);
    return this.keep(task, { version, diff, files, histories: historiesOf(calls).histories, skipped, prefix });
  }

  private keep(task: TaskState, view: View): View {
    this.recent.set(this.nameOf(task, view.version), view);
    return view;
  }

  private nameOf(task: TaskState, detail: string): string {
    return `${keyOf(task)} ${this.checkpoints.storeOf(task.workspace).generation} ${detail}`;
  }
}

const hasWorkToShow = ({ hasFiles, record: { branch, merged, discarded } }: Checkout): boolean =>
  hasFiles || (!discarded && (branch ?? merged) !== null);

const versionOf = (diff: Diff | null, skipped: Skipped[]): string =>
  digestOf(JSON.stringify([diff?.from, diff?.to, skipped]));

async function ifStillThere(repository: Repository, span: Span | null): Promise<Span | null> {
  return span && (await repository.commitOf(span.to)) && (await repository.commitOf(span.from)) ? span : null;
}
