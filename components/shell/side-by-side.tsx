import { clsx } from "clsx";
import { Columns2, X } from "lucide-react";
import { useTask } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { buttonClass } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { nameOf } from "@/server/core/views";
import { TaskPane } from "./task-pane";

/** Two tasks, with a fork to the right of its source. Where only one fits, it is `taskId`, and the bar switches. */
export function SideBySide({ taskId, beside }: { taskId: string; beside: string }) {
  const isBesideFork = useTask(beside)?.forkedFrom?.taskId === taskId;
  const ids = isBesideFork ? [taskId, beside] : [beside, taskId];
  return (
    <>
      <nav
        aria-label="Side by side"
        className="flex min-h-9 shrink-0 items-center gap-1.5 border-b bg-side px-3 text-meta"
      >
        <span className="flex grow items-center gap-1.5 text-secondary @max-2xl:hidden">
          <Columns2 className="text-muted" /> Side by side
        </span>
        {ids.map((id) => (
          <Switch key={id} id={id} other={id === taskId ? beside : taskId} isCurrent={id === taskId} />
        ))}
        <TaskLink taskId={taskId} aria-label="Close the second task" className={buttonClass({ look: "quiet" })}>
          <X /> <span className="@max-2xl:hidden">Close</span>
        </TaskLink>
      </nav>
      <div className="flex min-h-0 grow gap-px bg-divider">
        {ids.map((id) => (
          <div
            key={id}
            data-open-task={id === taskId || undefined}
            className={clsx("flex min-w-0 flex-1 flex-col bg-centre", id !== taskId && "@max-2xl:hidden")}
          >
            <TaskPane id={id} tab={null} step={null} />
          </div>
        ))}
      </div>
    </>
  );
}

function Switch({ id, other, isCurrent }: { id: string; other: string; isCurrent: boolean }) {
  const task = useTask(id);
  return (
    <TaskLink
      taskId={id}
      beside={other}
      aria-current={isCurrent}
      className={clsx(
        "-mb-px flex min-w-0 flex-1 items-center justify-center self-stretch border-b-2 font-medium @2xl:hidden",
        isCurrent ? "border-primary" : "border-transparent text-muted",
      )}
    >
      <span className="truncate">{task ? plain(nameOf(task)) : id}</span>
    </TaskLink>
  );
}
