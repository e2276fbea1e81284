import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasUnmergedWork } from "@/server/core/state";
import { undoUnfinishedSwitch } from "./changes/landing";
import { listChanges } from "./changes/reading";
import { recoverAct } from "./changes/recovering";
import { actsLeft } from "./changes/under-way";
import { repositoryOf, type Checkout } from "./checkouts/checkout";
import { savedSnapshot } from "./checkouts/snapshot";
import { asLanded, mergeStateOf, previewNow, publish } from "./checkouts/work";
import { keyOf, statsOf, taskIdIn } from "./data-files";
import { Repository } from "./git/repository";
import { Lock } from "./lock";
import type { Parts } from "./parts";
import { recoverWatches } from "./watching";

/** How often the branches are looked at, while some task's work is unmerged. */
const LOOK_MS = 10_000;

/** How often the stores of checkpoints are looked at, for whether they have grown. */
const TIDY_MS = 3600_000;

/** A server that was started on the wrong database must not delete the work of the right one's tasks. */
const ORPHAN_MS = 7 * 24 * 3600 * 1000;

/** Keeps the data folder and the tasks' rows in line with what happens outside Tiller, and with deleted runs. */
export class Housekeeping {
  private readonly stopped = new AbortController();
  private readonly chores = new Set<Promise<void>>();
  /** For each workspace: its branches when last looked at, and a lock on looking. */
  private readonly looks = new Map<string, { refs: string; lock: Lock }>();
  private timer: NodeJS.Timeout | undefined;
  private tidyTimer: NodeJS.Timeout | undefined;

  /** Resolves once the rows of the tasks that version 0.1.0 ended say whether their work is merged. */
  upgraded = Promise.resolve();

  constructor(
    private readonly parts: Parts,
    private readonly workspaces: () => string[],
  ) {}

  /** Call it before any task carries on. */
  async start(): Promise<void> {
    const { parts } = this;
    parts.trash.empty();
    for (const checkout of parts.checkouts.all) await this.chore(() => undoUnfinishedSwitch(parts, checkout));
    await this.chore(() => recoverWatches(parts));
    for (const left of actsLeft(parts)) await this.chore(() => recoverAct(parts, left));
    parts.deps.bus.on("deleted", ({ ids }) => void this.chore(() => this.sweep(new Set(ids))));
    void this.chore(() => this.sweep(null));
    void this.tidyGrownStores();
    this.tidyTimer = setInterval(() => void this.tidyGrownStores(), TIDY_MS).unref();
    this.upgraded = this.chore(() => this.assessReleasedBranches());
    void this.lookAtAll();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    clearTimeout(this.timer);
    clearInterval(this.tidyTimer);
    await Promise.all(this.chores);
  }

  /** Finds out again which of a workspace's unmerged tasks conflict or have been merged, if its branches have moved. */
  lookAt(workspace: string): Promise<void> {
    const { signal } = this.stopped;
    const look = this.looks.get(workspace) ?? { refs: "", lock: new Lock() };
    this.looks.set(workspace, look);
    const work = async () => {
      const waiting = await this.unmergedIn(workspace);
      const repository = waiting.length > 0 ? await Repository.at(workspace, this.parts.deps, signal) : null;
      const refs = (await repository?.git.ask(["show-ref", "--head", "--heads"])) ?? "";
      if (refs === look.refs) return;
      look.refs = refs;
      if (repository) for (const checkout of waiting) await this.chore(() => this.assess(checkout, repository));
    };
    return this.chore(() => look.lock.alone(signal, work));
  }

  /** Version 0.1.0 left each task's work on a branch named for its id. This runs once for a data folder. */
  private async assessReleasedBranches(): Promise<void> {
    const { parts } = this;
    const { signal } = this.stopped;
    const mark = join(parts.checkouts.home, "upgraded");
    if (!existsSync(parts.checkouts.home) || existsSync(mark)) return;
    for (const workspace of this.workspaces()) {
      const repository = await Repository.at(workspace, parts.deps, signal).catch(() => null);
      for (const branch of (await repository?.branches()) ?? []) {
        const task = branch.startsWith("tiller/")
          ? await parts.deps.ledger.state(branch.slice("tiller/".length))
          : null;
        if (task?.outcome && task.workspace === workspace && task.worktree?.kept && !task.worktree.merge)
          await this.chore(async () => void (await listChanges(parts, task, {}, signal)));
      }
    }
    if (!signal.aborted) writeFileSync(mark, "");
  }

  private async lookAtAll(): Promise<void> {
    const withBranches = this.parts.checkouts.all.filter(({ record }) => record.saved);
    await Promise.all(
      [...new Set(withBranches.map(({ record }) => record.workspace))].map((workspace) => this.lookAt(workspace)),
    );
    if (!this.stopped.signal.aborted) this.timer = setTimeout(() => void this.lookAtAll(), LOOK_MS).unref();
  }

  private async unmergedIn(workspace: string): Promise<Checkout[]> {
    const found: Checkout[] = [];
    for (const checkout of this.parts.checkouts.all) {
      const owner =
        checkout.record.workspace === workspace && checkout.record.saved
          ? await this.parts.reporter.ownerOf(checkout)
          : null;
      if (owner?.outcome && hasUnmergedWork(owner.worktree?.merge)) found.push(checkout);
    }
    return found;
  }

  /** It goes by the work as last saved, and does not look at the checkout's files. */
  private assess(checkout: Checkout, repository: Repository): Promise<void> {
    const { checkouts, reporter } = this.parts;
    const { signal } = this.stopped;
    return checkout.alone(signal, async () => {
      const owner = await reporter.ownerOf(checkout);
      const told = owner?.worktree?.merge;
      if (!owner?.outcome || !told || !checkout.record.saved || !(await repository.commitOf(checkout.record.tip)))
        return;
      const work = await checkouts.workOf(checkout, repository, {
        snapshot: await savedSnapshot(checkout, repository),
      });
      const preview = await previewNow(checkout, repository, work, signal);
      const state = await mergeStateOf(checkout, repository, work, preview);
      // A merge that was squashed elsewhere is known only by its files, which later commits can change again.
      if (preview?.isMerged && work.target.kind === "branch")
        await checkout.update(asLanded(checkout.record, work, work.target.tip));
      await reporter.reportWork(owner, checkout, repository, null, { ...state, skipped: told.skipped });
    });
  }

  /** Deletes the checkouts and checkpoints of these deleted tasks, or else of all that have long been gone. */
  private async sweep(deleted: Set<string> | null): Promise<void> {
    const { checkouts, checkpoints, reporter, deps } = this.parts;
    const { signal } = this.stopped;
    const mayGo = (folder: string, isGone: boolean) => (deleted ? isGone : hasLongBeenOrphan(folder, isGone));
    for (const checkout of checkouts.all) {
      if (deleted && !deleted.has(checkout.record.taskId)) continue;
      const isGone = !(await reporter.ownerOf(checkout));
      if (mayGo(checkout.ownFolder, isGone)) await this.chore(() => this.deleteCheckout(checkout, deleted !== null));
    }
    for (const store of checkpoints.allStores) {
      const before = store.taskKeys;
      for (const key of before.filter((each) => !deleted || deleted.has(taskIdIn(each)))) {
        const task = await deps.ledger.state(taskIdIn(key));
        if (mayGo(store.folderOfTask(key), !task || keyOf(task) !== key)) store.forgetTask(key);
      }
      if (store.taskKeys.length < before.length || before.length === 0) await checkpoints.tidy(store, signal);
    }
  }

  private async tidyGrownStores(): Promise<void> {
    const { checkpoints } = this.parts;
    const { signal } = this.stopped;
    for (const store of checkpoints.allStores)
      await this.chore(async () => {
        if (await store.hasGrown(signal)) await checkpoints.tidy(store, signal);
      });
  }

  /**
   * Its branch stays, with what a person has edited in the checkout since. One whose work cannot be saved is kept. So is
   * one with work that no branch can hold, unless someone has chosen to delete its run.
   */
  private deleteCheckout(checkout: Checkout, wasChosen: boolean): Promise<void> {
    const { checkouts, deps } = this.parts;
    return checkout.alone(this.stopped.signal, async () => {
      if (checkout.hasFiles) {
        const repository = await repositoryOf(checkout.record.workspace, deps, this.stopped.signal);
        const work = await checkouts.workOf(checkout, repository);
        if (work.hasChanges && work.commit !== checkout.record.tip) await publish(checkout, repository, work);
        if (work.skipped.length > 0 && !wasChosen) return;
      }
      await checkouts.delete(checkout);
    });
  }

  private chore(work: () => Promise<void>): Promise<void> {
    const { signal } = this.stopped;
    const done = work().catch((error: unknown) => {
      if (!signal.aborted) this.parts.deps.log.error({ err: error }, "Checkouts or checkpoints could not be kept up");
    });
    this.chores.add(done);
    return done.finally(() => this.chores.delete(done));
  }
}

/** Marks the folder of a task that is not in the database, and says whether it has had that mark for long. */
function hasLongBeenOrphan(folder: string, isGone: boolean): boolean {
  const mark = join(folder, "orphan");
  const since = statsOf(mark)?.mtimeMs;
  if (!isGone) rmSync(mark, { force: true });
  else if (since === undefined) writeFileSync(mark, "");
  return isGone && since !== undefined && Date.now() - since > ORPHAN_MS;
}
