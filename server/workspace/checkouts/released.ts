import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { statsOf } from "@/server/workspace/data-files";
import type { Repository } from "@/server/workspace/git/repository";
import type { Checkout } from "./checkout";
import { borrowedBy, makeClone, makeOwnFolder } from "./fill";

// Version 0.1.0 gave a task a linked git worktree and kept no record of it. It removed that once its work was saved.

/** The folder in the person's repository that belongs to such a worktree. Null if it is not one, or was never filled. */
function adminFolderOf(top: string, repository: Repository): string | null {
  const link = join(top, ".git");
  if (!statsOf(link)?.isFile()) return null;
  const folder = resolve(top, readFileSync(link, "utf8").replace("gitdir:", "").trim());
  return dirname(folder) === join(repository.facts.commonFolder, "worktrees") && existsSync(join(folder, "index"))
    ? folder
    : null;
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
