import { FileDiff } from "lucide-react";
import { isLive } from "@/components/data/board";
import { useTask } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { buttonClass } from "@/components/ui/button";
import { withInvisiblesShown } from "@/components/ui/format";
import { LineCounts } from "@/components/ui/line-counts";
import { mergeLabelOf } from "@/server/core/merge-label";
import { hasUnmergedWork } from "@/server/core/state";
import { count } from "@/server/core/text";

/** Leads from the end of a transcript to what the task changed. */
export function ChangesSummary({ taskId }: { taskId: string }) {
  const task = useTask(taskId);
  if (!task?.changes || isLive(task)) return null;
  const isUnmerged = hasUnmergedWork(task.mergeState);
  if (task.changes.files === 0 && !isUnmerged) return null;
  const label = mergeLabelOf(task);
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1.5 rounded-md border bg-card py-1.5 pr-1.5 pl-2 text-meta">
      <FileDiff className="text-muted" />
      <span className="font-medium">{count(task.changes.files, "file")} changed</span>
      <LineCounts {...task.changes} />
      {label && <span className="wrap-anywhere text-muted">{withInvisiblesShown(label)}</span>}
      <TaskLink
        taskId={taskId}
        tab="changes"
        className={buttonClass({ look: isUnmerged ? "tinted" : "plain", className: "ml-auto @max-xl:w-full" })}
      >
        Review the changes
      </TaskLink>
    </div>
  );
}
