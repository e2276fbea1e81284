import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ReadFolderState } from "@/server/core/folder-state";
import { folderOf } from "@/server/core/state";
import { Repository } from "./git/repository";
import type { Parts } from "./parts";

/** A task's first request waits for git. A very large repository goes without its list of changes. */
const LONGEST_WAIT_MS = { repository: 30_000, changes: 5000 };

type Reading = ReturnType<ReadFolderState>;

export function folderStateReader(parts: Parts): ReadFolderState {
  /** Tasks that start together in one folder share one reading. */
  const underWay = new Map<string, Reading>();

  return async (task) => {
    const folder = folderOf(task);
    // Git never runs against a checkout's own git folder, which an agent can write.
    const checkout = parts.checkouts.around(folder);
    if (checkout) {
      const { branch, parent, into } = checkout.record;
      return { top: checkout.top, branch, base: parent === null && into ? into : undefined };
    }
    if (!hasGitFolderAbove(folder)) return "no repository";

    const reading =
      underWay.get(folder) ??
      readState(folder, parts)
        .catch(() => "unknown" as const)
        .finally(() => underWay.delete(folder));
    underWay.set(folder, reading);
    return reading;
  };
}

const hasGitFolderAbove = (folder: string): boolean =>
  existsSync(join(folder, ".git")) || (dirname(folder) !== folder && hasGitFolderAbove(dirname(folder)));

async function readState(folder: string, { deps }: Parts): Reading {
  const repository = await Repository.at(folder, deps, AbortSignal.timeout(LONGEST_WAIT_MS.repository));
  if (!repository) return "no repository";
  const [branch, uncommitted] = await Promise.all([
    repository.currentBranch(),
    uncommittedIn(repository, folder).catch(() => undefined),
  ]);
  return { top: repository.facts.top, branch, uncommitted };
}

/** `git status` would run the filters that the repository's configuration names. These commands run none. */
async function uncommittedIn(repository: Repository, folder: string): Promise<string[]> {
  const git = repository.filesGit().with({ cwd: folder, signal: AbortSignal.timeout(LONGEST_WAIT_MS.changes) });
  const untracked = ["--others", "--exclude-standard", "--directory", "--no-empty-directory"];
  const head = await repository.commitOf("HEAD");
  const lists = await Promise.all([
    git.list(["ls-files", "-z", "--modified", ...untracked]),
    git.list(head ? ["diff-index", "-z", "--cached", "--name-only", "--relative", head] : ["ls-files", "-z"]),
  ]);
  return [...new Set(lists.flat())].toSorted();
}
