import { createContext, use } from "react";
import type { TaskComment } from "@/components/data/comments";
import type { ChangedFile, Changes, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import type { DiffLoader } from "./diff-loader";

/** What the parts of one Changes tab share. */
export type ChangesContextValue = {
  task: TaskSummary;
  range: StepRange;
  changes: Changes;
  /** The files that pass the filter, in the order shown. */
  files: ChangedFile[];
  /** The file at the top of the diff. Commands apply to it. */
  current: ChangedFile | undefined;
  loader: DiffLoader;
  /** The line comments on each file that has any, by its path. */
  comments: Map<string, TaskComment[]>;
  goToFile: (path: string) => void;
  isViewed: (file: ChangedFile) => boolean;
  toggleViewed: (file: ChangedFile) => void;
  isFolded: (file: ChangedFile) => boolean;
  toggleFolded: (file: ChangedFile) => void;
  /** Null if the changes cannot be reverted, or not by this person. */
  askToRevert: ((path: string) => void) | null;
  unfold: (path: string) => void;
};

export const ChangesContext = createContext<ChangesContextValue | null>(null);

export function useChangesContext(): ChangesContextValue {
  const value = use(ChangesContext);
  if (!value) throw new Error("This component belongs in the Changes tab.");
  return value;
}
