import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "@/server/tools/workspace/file-access";
import { stampOf, statsOf } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import type { Git, GitSetting } from "@/server/workspace/git/git";
import { Repository } from "@/server/workspace/git/repository";
import { foldersAbove } from "@/server/workspace/git/trees";

/** A folder that tasks work in. */
export type Place = {
  workspace: string;
  folder: string;
  /** The top of its repository or checkout. A folder in neither is its own top. */
  top: string;
  isCheckout: boolean;
};

/** What a folder's git ignores besides what its `.gitignore` files say, and what it tracks in spite of them. */
export type IgnoreRules = {
  /** Flags for `ls-files`. */
  excludes: string[];
  settings: GitSetting[];
  trackedAnyway: Set<string>;
  /** The files that this was read from: the one with more patterns, and the index that says what is tracked. */
  sources: string[];
  /** The objects of the repository that all this was read from, if they have ids of the kind that a store's have. */
  objects: string | null;
};

export const stampOfFiles = (files: string[]): string => files.map((file) => stampOf(statsOf(file))).join();

/** The pattern that matches just one folder, given by its path from the top. */
const patternFor = (folder: string): string => `/${folder.replaceAll(/[\\*?[]/g, "\\$&")}/`;

/** `git` is the store's, on that folder. */
export async function readIgnoreRules(
  place: Place,
  git: Git,
  deps: WorkspaceDeps,
  signal?: AbortSignal,
): Promise<IgnoreRules> {
  const { workspace, top, isCheckout } = place;
  const repository = await Repository.at(workspace, deps, signal).catch(() => null);
  const exclude = join(repository?.facts.commonFolder ?? join(top, ".git"), "info/exclude");
  const settings = repository?.fileSettings.filter(([key]) => key === "core.excludesfile") ?? [];
  // The repository may have come to ignore the very folder that tasks work in.
  const toFolder = isCheckout ? [] : foldersAbove(relative(top, join(place.folder, "any")));
  const excludes = [
    ...(existsSync(exclude) ? [`--exclude-from=${exclude}`] : []),
    ...toFolder.map((folder) => `--exclude=!${patternFor(folder)}`),
    ...(isInside(top, deps.dataFolder) ? [`--exclude=${patternFor(relative(top, deps.dataFolder))}`] : []),
  ];

  const indexFile = join(repository && !isCheckout ? repository.facts.gitFolder : join(top, ".git"), "index");
  // A checkout's git folder is the agent's, so only its index is read, and by the store's git.
  const reader = isCheckout ? git.with({ settings, env: { GIT_INDEX_FILE: indexFile } }) : repository?.filesGit();
  const args = ["ls-files", "--cached", "--ignored", "--exclude-standard", ...excludes, "-z"];
  const tracked = statsOf(indexFile)?.isFile() ? await reader?.ask(args) : null;
  const trackedAnyway = new Set(
    tracked?.split("\0").filter((path) => path && isInside(isCheckout ? top : place.folder, join(top, path))),
  );
  return {
    excludes,
    settings,
    trackedAnyway,
    sources: [exclude, indexFile],
    objects: repository?.facts.format === "sha1" ? repository.objects : null,
  };
}
