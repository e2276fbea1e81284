import type { WatchRequest } from "@/server/core/ports";
import type { HeadAndStash } from "@/server/workspace/checkouts/clone-reader";
import type { Entry } from "@/server/workspace/git/trees";

/** A file at one checkpoint: its entry, why the checkpoint could not take it in, or null if there was none. */
export type Version = Entry | { uncovered: string } | null;

/** What happened to one file between two checkpoints. Its path is from the top of the folder's repository. */
export type FileChange = { path: string; before: Version; after: Version };

/**
 * What changed the files: something of the task's own, something that someone asked for, or a fork's start. A `save`
 * changes none: it is Tiller committing all of a checkout's files.
 */
export type Cause = WatchRequest["cause"] | "revert" | "merge" | "rewind" | "fork" | "save";

/** A checkout's HEAD and stash around a call. `base` is the commit that the checkout began at. */
export type HeadChange = { before: HeadAndStash; after: HeadAndStash; base: string };

/** What a rewind took back: its task's calls from this place in their list on, but for the changes to the `left` paths. */
export type TakenBack = { from: number; left: string[] };

/** What one call of a task did to files. */
export type CallChanges = {
  step: number;
  cause: Cause;
  /** When it ended. It puts the calls of several tasks in order. */
  at: string;
  /** The way from the top of the repository to the task's folder. */
  prefix: string;
  files: FileChange[];
  /** The paths that a revert was for, if it finished. Someone may have put one back already, so it is not in `files`. */
  reverted?: string[];
  /** Set for a rewind, if it finished. */
  takenBack?: TakenBack;
  /** Set in a checkout. */
  heads?: HeadChange;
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
