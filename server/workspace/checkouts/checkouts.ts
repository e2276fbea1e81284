import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { folderOf, type TaskState } from "@/server/core/state";
import { isInside } from "@/server/tools/workspace/file-access";
import type { Checkpoints } from "@/server/workspace/checkpoints/checkpoints";
import { keyOf, namesIn, readJson, taskIdIn, type Trash } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import type { Repository } from "@/server/workspace/git/repository";
import { branchNameFor } from "./branch";
import { Checkout, OWN_SUFFIX, ownFolderOf, recordFileOf, repositoryOf, type CheckoutRecord } from "./checkout";
import { borrowedBy, makeOwnFolder } from "./fill";
import { convertWorktree, forgetWorktree, headOfLinkedWorktree, wasCutShort } from "./released";
import { takeSnapshot, type Snapshot } from "./snapshot";
import { measure, targetOf, type Target, type Work } from "./work";

type Worktree = NonNullable<TaskState["worktree"]>;

/** The fields of a record that start afresh with each new copy of the files. */
export const NO_FILES = {
  files: "none",
  linkedFrom: null,
  used: false,
  afterSetup: null,
  submodules: [],
  borrows: [],
  written: [],
  mergedIn: [],
  intoTip: null,
} satisfies Partial<CheckoutRecord>;

/** The checkouts of this host. */
export class Checkouts {
  readonly home: string;
  private readonly known = new Map<string, Checkout>();
  private readonly recording = new Map<string, Promise<Checkout | null>>();

  constructor(
    private readonly deps: WorkspaceDeps,
    private readonly checkpoints: Checkpoints,
    private readonly trash: Trash,
  ) {
    this.home = deps.fileAccess.worktrees;
  }

  get all(): Checkout[] {
    const names = namesIn(this.home).flatMap((name) =>
      name.endsWith(OWN_SUFFIX) ? name.slice(0, -OWN_SUFFIX.length) : [],
    );
    return names.flatMap((name) => this.named(name) ?? []);
  }

  named(name: string): Checkout | null {
    const record = this.known.has(name)
      ? null
      : (readJson(recordFileOf(join(this.home, name))) as CheckoutRecord | null);
    if (record) this.known.set(name, new Checkout(this.home, name, record, this.deps));
    return this.known.get(name) ?? null;
  }

  /** The checkout that a folder is in. */
  around(folder: string): Checkout | null {
    return isInside(this.home, folder) ? this.named(this.nameIn(folder)) : null;
  }

  /** A task's own checkout. Null if it is not isolated, or has yet to get one. */
  async of(task: TaskState): Promise<Checkout | null> {
    const { worktree } = task;
    if (!worktree) return task.isolated ? this.named(keyOf(task)) : null;
    const name = nameOfCheckout(task);
    const checkout = this.named(name) ?? (await this.recordOnce(task, worktree, name));
    if (checkout?.record.files === "ready" && checkout.record.borrows.length === 0) await this.convert(checkout);
    else if (checkout?.record.linkedFrom) await this.convert(checkout);
    return checkout;
  }

  /** The checkout that a task works in: its own, or that of a task above it. */
  async workedInBy(task: TaskState): Promise<Checkout | null> {
    const folder = folderOf(task);
    if (!isInside(this.home, folder)) return null;
    const known = this.around(folder);
    if (known && known.record.borrows.length > 0 && !known.record.linkedFrom) return known;
    const owner = await this.deps.ledger.state(taskIdIn(this.nameIn(folder)));
    return owner && this.of(owner);
  }

  /** Makes the record of a task's first checkout, or of one at the same path as one that left nothing. */
  async add(task: TaskState, start: Pick<CheckoutRecord, "prefix" | "parent" | "into" | "tip">): Promise<Checkout> {
    const name = nameOfCheckout(task);
    const record = {
      ...newRecord(task),
      ...start,
      bases: [start.tip],
      ...(task.worktree && { wantedBranch: task.worktree.branch }),
    };
    return this.keep(name, record);
  }

  targetOf(checkout: Checkout, repository: Repository): Promise<Target> {
    return targetOf(checkout, repository, (name) => this.named(name));
  }

  /** The checkout's work as it is now, or as the given snapshot has it. Call it inside `checkout.use`. */
  async workOf(
    checkout: Checkout,
    repository: Repository,
    given: { snapshot?: Snapshot; target?: Target } = {},
  ): Promise<Work> {
    const [snapshot, target] = await Promise.all([
      given.snapshot ?? takeSnapshot(checkout, repository),
      given.target ?? this.targetOf(checkout, repository),
    ]);
    return measure(checkout, repository, snapshot, target);
  }

  /** Deletes a checkout's files. Its record stays. */
  async removeFiles(checkout: Checkout): Promise<void> {
    await checkout.update(NO_FILES);
    await this.trash.put(checkout.top);
    for (const name of ["index", "modules"]) await this.trash.put(join(checkout.ownFolder, name));
    this.checkpoints.forgetFolder(checkout.record.workspace, checkout.folder);
  }

  /** Deletes all of a checkout but its branch. */
  async delete(checkout: Checkout): Promise<void> {
    await this.removeFiles(checkout);
    await this.trash.put(checkout.ownFolder);
    this.known.delete(checkout.name);
  }

  /** Two requests at once must not both prepare the folder. */
  private recordOnce(task: TaskState, worktree: Worktree, name: string): Promise<Checkout | null> {
    const made =
      this.recording.get(name) ?? this.recordFromLog(task, worktree, name).finally(() => this.recording.delete(name));
    this.recording.set(name, made);
    return made;
  }

  private nameIn(folder: string): string {
    return relative(this.home, folder).split(sep)[0] ?? "";
  }

  private convert(checkout: Checkout): Promise<void> {
    return checkout.use(undefined, (repository) => convertWorktree(checkout, repository));
  }

  /**
   * Makes the record that a checkout lacks, because version 0.1.0 made it, or the data folder is from a backup. Null if
   * nothing of its work is left.
   */
  private async recordFromLog(task: TaskState, worktree: Worktree, name: string): Promise<Checkout | null> {
    const top = join(this.home, name);
    if (!worktree.open && !worktree.kept && !existsSync(top)) return null;
    const repository = await repositoryOf(task.workspace, this.deps);
    const branchTip = await repository.tipOf(worktree.branch);
    const linkedHead = await headOfLinkedWorktree(top, repository);
    const isCutShort = name === task.id && wasCutShort(top, task);
    if (isCutShort) {
      forgetWorktree(top, repository);
      await this.trash.put(top);
    }
    const hasFolder = existsSync(top);
    // A task that was at work in files that are gone must fail, and not go on as if it had done nothing.
    const hadFiles = hasFolder || (worktree.open && !worktree.preparing && !isCutShort);
    if (!hadFiles && !branchTip) return null;
    if (hasFolder && !linkedHead) makeOwnFolder(repository, ownFolderOf(top));
    // Its target is its parent's checkout, which may lack a record too.
    await this.workedInBy({ ...task, worktree: null });
    const tip = linkedHead ?? branchTip ?? worktree.base;
    return this.keep(name, {
      ...newRecord(task),
      prefix: repository.facts.prefix,
      borrows: linkedHead ? [] : borrowedBy(repository, []),
      parent: isInside(this.home, task.folder) ? this.nameIn(task.folder) : null,
      into: task.base ?? (task.folder === task.workspace ? (worktree.merge?.into ?? null) : null),
      wantedBranch: worktree.branch,
      branch: branchTip && worktree.branch,
      placed: branchTip ? [branchTip] : [],
      tip,
      bases: [worktree.base],
      saved: tip === worktree.base ? null : { from: worktree.base, to: tip },
      files: hadFiles ? "ready" : "none",
    });
  }

  private async keep(name: string, record: CheckoutRecord): Promise<Checkout> {
    const checkout = this.named(name) ?? new Checkout(this.home, name, record, this.deps);
    this.known.set(name, checkout);
    await checkout.update({});
    return checkout;
  }
}

/** Version 0.1.0 named it by the task's id alone. The stored path is in another folder if the data has been moved. */
const nameOfCheckout = (task: TaskState): string =>
  task.worktree && !task.worktree.folder.split(sep).includes(keyOf(task)) ? task.id : keyOf(task);

const newRecord = (task: TaskState) => ({
  ...NO_FILES,
  taskId: task.id,
  createdAt: task.createdAt,
  workspace: task.workspace,
  wantedBranch: branchNameFor(task),
  branch: null,
  placed: [],
  title: task.private ? `Work of the task ${task.id}` : (task.name ?? task.title),
  landings: [],
  conflicted: [],
  unresolved: [],
  targetMergedAt: null,
  switching: null,
  saved: null,
  merged: null,
  discarded: false,
  settledStep: 0,
});
