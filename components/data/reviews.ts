import { useMemo } from "react";
import { z } from "zod";
import type { ChangedFile } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { isLive } from "./board";
import { StoredValue, useStored } from "./stored";

const KEPT_REVIEWS = 50;

const Review = z.object({
  taskId: z.string(),
  /** The last step that the person's latest review covered, or 0. */
  step: z.int(),
  /** When the task had last been rewound, at that review. */
  rewoundAt: z.string().optional(),
  /** The path of each file that is marked as viewed, and the version that it had then. */
  viewed: z.array(z.tuple([z.string(), z.string()])),
});
type Review = z.infer<typeof Review>;

const REVIEWS = new StoredValue(z.array(Review), []);

/** How far the person at this browser has got with reviewing a task's changes. */
export function useReview(task: TaskSummary) {
  const [reviews, setReviews] = useStored("reviews", REVIEWS);
  const isOfTask = ({ taskId }: Review) => taskId === task.id;
  const review = reviews.find(isOfTask);
  const viewed = useMemo(() => new Map(review?.viewed), [review]);

  const rewoundAt = task.lastRewind?.at;
  // A rewind changes the files in no step, so the steps after an earlier review no longer hold all that is new.
  const stepOf = (of: Review | undefined): number => (of && of.rewoundAt === rewoundAt ? of.step : 0);

  function change(update: (review: Review) => Partial<Review>): void {
    setReviews((all) => {
      const before = all.find(isOfTask) ?? { taskId: task.id, step: 0, viewed: [] };
      return [{ ...before, ...update(before) }, ...all.filter((each) => each !== before)].slice(0, KEPT_REVIEWS);
    });
  }

  return {
    reviewedStep: stepOf(review),
    /** The version at which each file was marked as viewed, by path. */
    viewed,
    setViewed(files: ChangedFile[], isViewed: boolean): void {
      change((before) => {
        const marks = new Map(before.viewed);
        for (const { path, version } of files) {
          if (isViewed) marks.set(path, version);
          else marks.delete(path);
        }
        return { viewed: [...marks] };
      });
    },
    /** Records that the person has reviewed the changes up to a step. */
    finishReview(step: number = task.step): void {
      // A step that is under way may yet change more, so the next review includes it.
      const lastWholeStep = isLive(task) ? task.step - 1 : task.step;
      change((before) => ({ rewoundAt, step: Math.max(stepOf(before), Math.min(step, lastWholeStep)) }));
    },
  };
}
