import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeJson } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import type { Git } from "@/server/workspace/git/git";
import { Repository } from "@/server/workspace/git/repository";
import { Lock } from "@/server/workspace/lock";

/** Two commits or trees in the person's repository. */
export type Span = { from: string; to: string };

/** Work that was merged into a target, whose tip was then `at`. */
export type Landing = Span & { at: string };

export type Submodule = {
  /** From the top of the checkout. */
  path: string;
  commit: string;
  /** The objects of the person's copy, which the checkout's borrows. */
  objects: string;
};

/** What is known of a checkout. It is written before each step that it tells of, so a crash leaves nothing unknown. */
export type CheckoutRecord = {
  taskId: string;
  /** When its task was started. */
  createdAt: string;
  workspace: string;
  /** The way from the top of the repository to the workspace: empty, or with a slash at its end. */
  prefix: string;
  /** The folders of the person's repository that its clone reads. */
  borrows: string[];
  /** The name of the checkout that it was made from. */
  parent: string | null;
  /** The branch that it was made from. Null stands for whatever the workspace has checked out. */
  into: string | null;
  /** The commit of that branch that its clone was last told of. */
  intoTip: string | null;

  /** The name that its branch has, but for a suffix. */
  wantedBranch: string;
  branch: string | null;
  /** Where Tiller has put the branch. A branch that is anywhere else has been moved by a person. */
  placed: string[];
  /** The commit that has all of its work, as last saved. */
  tip: string;
  /** The commits up to which the work is not the task's to merge: where it began, and what it has taken in or given. */
  bases: string[];
  /** The merges of its work. Once one is undone, or discarded with its target, its commit in `bases` does not count. */
  landings: Landing[];
  /** The message of the commits that Tiller makes. */
  title: string;

  /** `written` files have yet to be set up. */
  files: "none" | "writing" | "written" | "ready";
  /** While a linked worktree of version 0.1.0 is being turned into a clone: its folder in the person's repository. */
  linkedFrom: string | null;
  /** A call that can write has run in it. */
  used: boolean;
  /** What it had once it was set up, and the time of that. An ignored path is taken out once it has changed. */
  afterSetup: { tree: string; ignored: string[]; atMs: number } | null;
  submodules: Submodule[];
  /** The paths that file tools have written, so that an ignored one is not lost. */
  written: string[];
  /** The subagents' work that is in its files, and not yet in its HEAD. Its next commit has each kept tip as a parent. */
  mergedIn: (Span & { keepsCommits: boolean })[];
  /** The files that Tiller wrote conflict markers into. */
  conflicted: string[];
  /** The files that the agent's own git had left in conflict at the last save. */
  unresolved: string[];
  /** When its target was last merged into its files, for its task to resolve the conflicts. */
  targetMergedAt: string | null;
  /** Working files are being changed, and are to be changed back after a crash unless `ref` has reached `to`. */
  switching: (Span & { top: string; ref: string | null }) | null;

  /** Its work as last saved, if it had any. */
  saved: Span | null;
  /** Its work as Tiller last merged it. */
  merged: Span | null;
  discarded: boolean;
  /** The task's steps up to this one made work that has been merged or discarded. */
  settledStep: number;
};

/** An isolated task's own copy of a workspace: a clone that borrows the objects of the person's repository. */
export class Checkout {
  private readonly lock = new Lock();
  readonly top: string;
  /** Beside the checkout, where no agent can write. It has the record, and Tiller's own index of the files. */
  readonly ownFolder: string;

  constructor(
    home: string,
    readonly name: string,
    public record: CheckoutRecord,
    readonly deps: WorkspaceDeps,
  ) {
    this.top = join(home, name);
    this.ownFolder = ownFolderOf(this.top);
  }

  /** Where the task works. */
  get folder(): string {
    return resolve(this.top, this.record.prefix);
  }

  get hasFiles(): boolean {
    return (this.record.files === "written" || this.record.files === "ready") && existsSync(this.top);
  }

  update(fields: Partial<CheckoutRecord>): Promise<void> {
    this.record = { ...this.record, ...fields };
    return writeJson(recordFileOf(this.top), this.record);
  }

  /** Runs work that nothing else of this checkout runs beside. It may use the checkouts above, and none below. */
  use<T>(signal: AbortSignal | undefined, work: (repository: Repository) => Promise<T>): Promise<T> {
    return this.alone(signal, async () => work(await repositoryOf(this.record.workspace, this.deps, signal)));
  }

  /** As `use`, for work that needs no repository. */
  alone<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return this.lock.alone(signal, work);
  }

  /** A git for its files, with Tiller's own index. It reads nothing of the agent's git folder. */
  git(repository: Repository): Git {
    return repository.filesGit(this.top, this.ownFolder);
  }
}

export const OWN_SUFFIX = ".tiller";

export const ownFolderOf = (top: string): string => top + OWN_SUFFIX;

export const recordFileOf = (top: string): string => join(ownFolderOf(top), "record.json");

export async function repositoryOf(workspace: string, deps: WorkspaceDeps, signal?: AbortSignal): Promise<Repository> {
  const repository = await Repository.at(workspace, deps, signal);
  if (!repository) throw new Error(`${workspace} is not in a git repository.`);
  return repository;
}
