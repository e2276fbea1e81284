import { mergeLabelOf } from "@/server/core/merge-label";
import type { TaskSummary } from "@/server/core/shapes";
import { awaitsMerge } from "@/server/core/state";
import { withInvisiblesShown } from "./format";
import { LineCounts } from "./line-counts";

/** What has become of the work in a task's checkout, with its size while that is unmerged. Put it in a flex row. */
export function MergeLabel({ task }: { task: TaskSummary }) {
  const label = mergeLabelOf(task);
  if (!label) return null;
  return (
    <>
      <span className="truncate">{withInvisiblesShown(label)}</span>{" "}
      {awaitsMerge(task.mergeState) && task.changes && <LineCounts {...task.changes} />}
    </>
  );
}
