import { useCallback, useState } from "react";
import { useReview } from "@/components/data/reviews";
import type { ChangedFile, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";

/** Which files are viewed, and which are folded. To view the last of `files` finishes a review. */
export function useFileMarks(task: TaskSummary, range: StepRange, files: ChangedFile[]) {
  const review = useReview(task);
  const { viewed } = review;
  // A viewed file is folded, and any other is not, unless this says otherwise.
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const leavesNoGap = (range.from ?? 1) <= review.reviewedStep + 1;
  // A mark that is made in a range which skips unreviewed steps holds only there.
  const suffix = leavesNoGap ? "" : ` from ${range.from}`;
  const isViewed = useCallback(
    ({ path, version }: ChangedFile) => viewed.get(path) === version || viewed.get(path) === version + suffix,
    [viewed, suffix],
  );
  const isFolded = useCallback((file: ChangedFile) => folds.get(file.path) ?? isViewed(file), [folds, isViewed]);
  const setFolded = useCallback(
    (path: string, folded: boolean) => setFolds((before) => new Map(before).set(path, folded)),
    [],
  );
  const unfold = useCallback((path: string) => setFolded(path, false), [setFolded]);

  function setViewed(marked: ChangedFile[], nowViewed: boolean): void {
    const paths = new Set(marked.map(({ path }) => path));
    review.setViewed(
      marked.map((file) => ({ ...file, version: file.version + suffix })),
      nowViewed,
    );
    setFolds((before) => new Map([...before].filter(([path]) => !paths.has(path))));
    if (nowViewed && leavesNoGap && files.every((file) => paths.has(file.path) || isViewed(file)))
      review.finishReview(files.reduce((last, { steps }) => Math.max(last, steps.at(-1) ?? 0), 0));
  }

  return { isViewed, setViewed, isFolded, setFolded, unfold };
}
