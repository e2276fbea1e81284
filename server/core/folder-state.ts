import type { TaskState } from "./state";

/** What git says of a task's folder. */
export type FolderState = {
  /** The top of the repository or the checkout. The task's folder is that, or lies inside it. */
  top: string;
  /** Null if HEAD is detached. */
  branch: string | null;
  /** The branch that a checkout was made from. */
  base?: string;
  /** The paths with uncommitted changes, from the task's folder. Undefined if they are not known. */
  uncommitted?: string[];
};

/** Gives "no repository" for a folder that git does not track, and "unknown" if git fails. It never rejects. */
export type ReadFolderState = (task: TaskState) => Promise<FolderState | "no repository" | "unknown">;
