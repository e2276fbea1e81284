import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { TaskState } from "@/server/core/state";
import { namesIn, statsOf } from "@/server/workspace/data-files";
import type { Repository } from "@/server/workspace/git/repository";
import type { Checkout } from "./checkout";
import { borrowedBy, makeClone, makeOwnFolder } from "./fill";

// Version 0.1.0 gave a task a linked git worktree and kept no record of it. It removed that once its work was saved.

/** The folder that such a worktree's `.git` file names. Null if it has no such file. */
function linkOf(top: string): string | null {
  const link = join(top, ".git");
  return statsOf(link)?.isFile() ? resolve(top, readFileSync(link, "utf8").replace("gitdir:", "").trim()) : null;
}

/** The folder in the person's repository that belongs to such a worktree. Null if it is not one, or was never filled. */
function adminFolderOf(top: string, repository: Repository): string | null {
  const folder = linkOf(top);
  const isOwn = folder && dirname(folder) === join(repository.facts.commonFolder, "worktrees");
  return isOwn && existsSync(join(folder, "index")) ? folder : null;
}

/**
 * Whether version 0.1.0 was stopped while it made or removed a task's worktree. The branch then has all of the work,
 * and the folder has only some of the files. That version removed `.git` first, and wrote the index last.
 */
export function wasCutShort(top: string, task: TaskState): boolean {
  const folder = linkOf(top);
  if (folder) return existsSync(folder) && !existsSync(join(folder, "index"));
  return !statsOf(join(top, ".git")) && (!task.worktree?.open || task.phase === "idle" || task.ending !== null);
}

/** Has the repository forget such a worktree, which git would otherwise count as having the branch checked out. */
export function forgetWorktree(top: string, repository: Repository): void {
  const all = join(repository.facts.commonFolder, "worktrees");
  for (const name of namesIn(all)) {
    const file = join(all, name, "gitdir");
    if (statsOf(file)?.isFile() && readFileSync(file, "utf8").trim() === join(top, ".git"))
      rmSync(join(all, name), { recursive: true, force: true });
  }
}

/** Null unless such a worktree is there. */
export async function headOfLinkedWorktree(top: string, repository: Repository): Promise<string | null> {
  if (!adminFolderOf(top, repository)) return null;
  return (await repository.workingTrees()).find((tree) => tree.top === top)?.head ?? null;
}

/** Turns a linked worktree into a clone, and leaves its files alone. It is safe to repeat after a crash. */
export async function convertWorktree(checkout: Checkout, repository: Repository): Promise<void> {
  const { top, ownFolder } = checkout;
  const admin = adminFolderOf(top, repository);
  if (admin) {
    makeOwnFolder(repository, ownFolder);
    // Its index says which files a sparse checkout leaves out.
    copyFileSync(join(admin, "index"), join(ownFolder, "index"));
    await checkout.update({ borrows: borrowedBy(repository, []), linkedFrom: admin });
  }
  const { linkedFrom } = checkout.record;
  if (!linkedFrom) return;
  await makeClone(checkout, repository);
  rmSync(linkedFrom, { recursive: true, force: true });
  await checkout.update({ linkedFrom: null });
}
