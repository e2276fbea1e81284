import type { WatchRequest } from "@/server/core/ports";
import type { Entry } from "@/server/workspace/git/trees";

/** A file at one checkpoint: its entry, why the checkpoint could not take it in, or null if there was none. */
export type Version = Entry | { uncovered: string } | null;

/** What happened to one file between two checkpoints. Its path is from the top of the folder's repository. */
export type FileChange = { path: string; before: Version; after: Version };

/** What changed the files: something of the task's own, or a revert or a merge that someone asked for. */
export type Cause = WatchRequest["cause"] | "revert" | "merge";

/** What one call of a task did to files. */
export type CallChanges = {
  step: number;
  cause: Cause;
  /** The way from the top of the repository to the task's folder. */
  prefix: string;
  files: FileChange[];
  /** The paths that a revert was for, if it finished. Someone may have put one back already, so it is not in `files`. */
  reverted?: string[];
  /** Something else may have made some of these changes: another task's command, or anyone while Tiller was down. */
  uncertain: boolean;
  /** Why a checkpoint could not be taken, so that the call's changes are unknown. */
  failure?: string;
};

export const isCovered = (version: Version): version is Entry | null => !version || !("uncovered" in version);

export const idsIn = (files: FileChange[]): string[] =>
  files
    .flatMap(({ before, after }) => [before, after])
    .flatMap((version) => (version && "id" in version ? version.id : []));

/** The paths that a revert took back. One that a crash cut short took back those that it had changed. */
export const revertedBy = ({ reverted, files }: CallChanges): string[] => reverted ?? files.map(({ path }) => path);
