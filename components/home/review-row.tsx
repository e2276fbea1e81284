import { clsx } from "clsx";
import { GitBranch, GitMergeConflict } from "lucide-react";
import { memo } from "react";
import { flatten, forestOf, isLive, type Board } from "@/components/data/board";
import { useIsUnread } from "@/components/data/read-marks";
import { useBoard, useLineage, useSubtree } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { Ago } from "@/components/ui/age";
import { buttonClass } from "@/components/ui/button";
import { Chip } from "@/components/ui/chip";
import { plain, spend, withInvisiblesShown } from "@/components/ui/format";
import { LineCounts } from "@/components/ui/line-counts";
import { statusColour } from "@/components/ui/status-icon";
import { UnreadDot } from "@/components/ui/unread-dot";
import { mergeLabelOf } from "@/server/core/merge-label";
import type { TaskSummary } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";

function changedBelow(board: Board, id: string): number {
  const node = forestOf(board).nodes.get(id);
  return node?.children.flatMap(flatten).filter(({ task }) => task.changes?.files).length ?? 0;
}

export const ReviewRow = memo(function ReviewRow({ task }: { task: TaskSummary }) {
  const { id, changes, activity, mergeState } = task;
  const name = plain(nameOf(task));
  const run = useLineage(id).at(0);
  const totals = useSubtree(id);
  const isUnread = useIsUnread(task);
  const subagentsWithChanges = useBoard((board) => changedBelow(board, id)) ?? 0;
  const isUnmerged = hasUnmergedWork(mergeState);
  const hasChanges = isUnmerged || Boolean(changes?.files) || subagentsWithChanges > 0;
  const mergeLabel = mergeLabelOf(task);
  return (
    <li className="relative flex h-15 items-center gap-3 pr-3 hover:bg-side @max-xl:h-21">
      <span className="flex w-4 shrink-0 justify-end">{isUnread && <UnreadDot />}</span>
      <div className="min-w-0 grow">
        <div className="flex gap-x-2 @max-xl:flex-col @xl:items-center">
          <h3 className={clsx("truncate @xl:min-w-20", isUnread ? "font-semibold" : "font-medium")}>
            {/* The link covers the whole row. */}
            <TaskLink taskId={id} className="after:absolute after:inset-0">
              {task.parentId && run && <span className="font-normal text-muted">{plain(run.name)} › </span>}
              {name}
            </TaskLink>
          </h3>
          <p className="flex max-w-full shrink-0 items-center gap-2 overflow-hidden text-meta whitespace-nowrap text-muted @xl:max-w-3/4">
            {changes?.files ? (
              <>
                <span className="@max-xl:hidden">{count(changes.files, "file")}</span>
                <LineCounts {...changes} />
              </>
            ) : subagentsWithChanges > 0 ? (
              <span>Changes by {count(subagentsWithChanges, "subagent")}</span>
            ) : (
              !isUnmerged && <span>No changes</span>
            )}
            {mergeLabel && (
              <Chip Icon={mergeState?.status === "conflicts" ? GitMergeConflict : GitBranch}>
                {withInvisiblesShown(mergeLabel)}
              </Chip>
            )}
            {totals && <span className="tabular-nums">{spend(totals)}</span>}
            {!isLive(task) && <Ago at={activity.since} />}
          </p>
        </div>
        <p className={clsx("truncate", task.resultStart ? "text-secondary" : statusColour(activity.kind))}>
          {plain(task.resultStart || activity.text)}
        </p>
      </div>
      <TaskLink
        taskId={id}
        tab={hasChanges ? "changes" : null}
        className={buttonClass({
          look: isUnmerged && mergeState?.status !== "conflicts" ? "tinted" : "plain",
          className: "relative @max-xl:hidden",
        })}
      >
        {hasChanges ? "Review changes" : "Read"}
        <span className="sr-only">: {name}</span>
      </TaskLink>
    </li>
  );
});
