import { isDeepStrictEqual } from "node:util";
import type { DriverCommand, FileEvent } from "@/server/core/commands";
import { plainText } from "@/server/core/plain-text";
import { accept } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import { headline } from "@/server/core/text";
import type { ChangeSummary, MergeState } from "@/server/core/vocabulary";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import type { DiffFile } from "@/server/workspace/git/diff";
import type { Repository } from "@/server/workspace/git/repository";
import { fromFolder, type View, type Views } from "./views";

const LISTED_FILES = 30;

export const recording = (event: FileEvent): DriverCommand => ({ type: "recordFiles", event });

export function statusOf({ oldPath, before, after }: DiffFile) {
  if (oldPath) return "renamed";
  return before && after ? "modified" : after ? "added" : "deleted";
}

/** Keeps what each task's log says of its files true. */
export class Reporter {
  constructor(
    private readonly deps: WorkspaceDeps,
    private readonly views: Views,
  ) {}

  /** The task that a checkout belongs to. Null once its run has been deleted. */
  async ownerOf({ record }: Checkout): Promise<TaskState | null> {
    const task = await this.deps.ledger.state(record.taskId);
    return task?.createdAt === record.createdAt ? task : null;
  }

  async reportChanges(task: TaskState): Promise<void> {
    const view = await this.views.current(task, {});
    await this.record(task, (now) => this.changesNews(now, view));
  }

  /** The command that brings the log up to date with a view of all of a task's changes, if it needs one. */
  changesNews({ changes: told }: TaskState, view: View): DriverCommand[] {
    const isNews = told ? told.version !== view.version : view.files.length + view.skipped.length > 0;
    if (!isNews) return [];
    const { host } = this.deps;
    const hosts = [...(told?.hosts.filter((other) => other !== host) ?? []), host];
    return [recording({ type: "files.changed", changes: { ...summaryOf(view), hosts } })];
  }

  /** The same for its branch, and whether that is merged. */
  mergeNews({ worktree }: TaskState, branch: string | null, state: MergeState): DriverCommand[] {
    const told = worktree && { branch: worktree.open || worktree.kept ? worktree.branch : null, state: worktree.merge };
    return isDeepStrictEqual(told, { branch, state }) ? [] : [recording({ type: "worktree.assessed", branch, state })];
  }

  /** The same for a live task, whose branch may have got a new name. */
  branchNews(task: TaskState, { record: { branch, into } }: Checkout): DriverCommand[] {
    if (branch === task.worktree?.branch) return [];
    return this.mergeNews(task, branch, { status: "unmerged", into: into ?? "", skipped: 0, onDisk: true });
  }

  /** Records what a look at a checkout has found. A person may have moved or merged its branch, or edited its files. */
  async reportWork(
    task: TaskState,
    { record }: Checkout,
    repository: Repository,
    view: View | null,
    state: MergeState,
  ): Promise<void> {
    const branch = record.branch && (await repository.tipOf(record.branch)) && record.branch;
    const news = (now: TaskState) => [
      ...(view ? this.changesNews(now, view) : []),
      ...(now.worktree?.open === false ? this.mergeNews(now, branch, state) : []),
    ];
    await this.record(task, news);
  }

  /** One commit, decided on the task's latest state. It does nothing if the task's run has been deleted. */
  async record(task: TaskState, commandsFor: (now: TaskState) => DriverCommand[]): Promise<void> {
    await this.deps.ledger.onTask(task.id, async (tx) => {
      const now = await tx.task(task.id);
      if (now?.createdAt === task.createdAt) for (const command of commandsFor(now)) await tx.apply(task.id, command);
      return accept(null);
    });
  }
}

export function summaryOf(view: View): Omit<ChangeSummary, "hosts"> {
  const { files, version } = view;
  const sum = (field: "additions" | "deletions") => files.reduce((total, file) => total + file[field], 0);
  const lines = files.slice(0, LISTED_FILES).map((file) => lineFor(view, file));
  return { files: files.length, additions: sum("additions"), deletions: sum("deletions"), lines, version };
}

function lineFor(view: View, file: DiffFile): string {
  const name = (path: string) => headline(plainText(fromFolder(view, path)), 200);
  const size = file.binary ? "binary" : `+${file.additions} -${file.deletions}`;
  return `${statusOf(file)} ${file.oldPath ? `${name(file.oldPath)} to ` : ""}${name(file.path)} (${size})`;
}
