import { isLive } from "@/components/data/board";
import { TaskLink } from "@/components/navigation/task-link";
import { LineCounts } from "@/components/ui/line-counts";
import { mergeLabelOf } from "@/server/core/merge-label";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";

function stateOf(task: TaskSummary): string {
  if (!task.isolated) return "In a shared folder";
  if (isLive(task) || !task.mergeState) return "Not merged yet";
  return mergeLabelOf(task) ?? "Nothing to merge";
}

/** The subagents that have changed files. Each links to its own Changes tab. */
export function SubagentList({ subagents }: { subagents: TaskSummary[] }) {
  if (subagents.length === 0) return null;
  return (
    <section aria-label="Changes by subagent" className="text-meta">
      <p className="mb-1 font-medium text-secondary">By subagent</p>
      {subagents.map((task) => (
        <TaskLink key={task.id} taskId={task.id} tab="changes" className="-mx-1.5 block rounded-md p-1.5 hover:bg-chip">
          <span className="flex items-baseline justify-between gap-2">
            <span className="truncate text-ui font-medium">{nameOf(task)}</span>
            {task.changes && <LineCounts {...task.changes} />}
          </span>
          <span className="block wrap-anywhere text-muted">
            {count(task.changes?.files ?? 0, "file")} · {stateOf(task)}
            {task.undone && " · Undone by a rewind"}
          </span>
        </TaskLink>
      ))}
    </section>
  );
}
