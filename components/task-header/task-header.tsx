import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { isLive, nameOf } from "@/components/data/board";
import { useLineage } from "@/components/data/tasks";
import { Crumbs } from "@/components/ui/crumbs";
import { plain } from "@/components/ui/format";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import type { TaskSummary } from "@/server/core/views";
import { Controls } from "./controls";

const STATES = {
  working: "Working",
  waiting: "Waiting",
  needs_you: "Needs you",
  paused: "Paused",
  completed: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
};

export function TaskHeader({ task }: { task: TaskSummary }) {
  const ancestors = useLineage(task.id).slice(0, -1);
  const { kind, text } = task.activity;
  return (
    <div className="flex min-h-11 shrink-0 items-center gap-x-3 gap-y-2 border-b px-5 max-md:flex-wrap max-md:px-3 max-md:py-2">
      <div className="flex min-w-0 items-center gap-1 max-md:flex-1">
        {ancestors.length > 0 && (
          <>
            <Crumbs tasks={ancestors} className="shrink-3" />
            <ChevronRight className="size-3! text-muted" />
          </>
        )}
        <h1 className="truncate text-body font-semibold">{plain(nameOf(task))}</h1>
      </div>
      <output
        aria-label="Status"
        title={text}
        className={clsx("flex shrink-0 items-center gap-1.5 text-meta", statusColour(kind))}
      >
        <StatusIcon kind={kind} />
        {task.status === "cancelling" ? "Cancelling" : STATES[kind]}
      </output>
      <span className="min-w-28 flex-1 truncate text-meta text-muted max-md:hidden">{task.model}</span>
      {isLive(task) && task.status !== "cancelling" && <Controls task={task} />}
    </div>
  );
}
