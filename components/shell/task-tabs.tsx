import { clsx } from "clsx";
import { SHOW_CHANGES } from "@/components/changes/commands";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { openTask } from "@/components/navigation/open-task";
import { TaskLink } from "@/components/navigation/task-link";
import { Gauges } from "@/components/task-header/gauges";
import { compact } from "@/components/ui/format";
import type { TaskSummary } from "@/server/core/shapes";

const NEXT_TAB = defineCommand({ group: "This task", label: "Next tab", keys: ["t"] });

const TABS = ["transcript", "changes", "timeline", "details"] as const;

type Tab = (typeof TABS)[number];

/** The tab that an address names. Any other name, or none, gives the transcript. */
export const tabNamed = (name: string | null | undefined): Tab => TABS.find((tab) => tab === name) ?? "transcript";

export function TaskTabs({ task, current }: { task: TaskSummary; current: Tab }) {
  const addressOf = (tab: Tab) => ({ taskId: task.id, tab: tab === "transcript" ? null : tab });
  useCommand(NEXT_TAB, () => openTask(addressOf(tabNamed(TABS[TABS.indexOf(current) + 1]))));
  useCommand(SHOW_CHANGES, () => openTask(addressOf("changes")), current !== "changes");
  const changedFiles = task.changes?.files ?? 0;
  return (
    <div className="flex h-9 shrink-0 items-stretch gap-4 border-b px-5 @max-xl:px-3">
      {TABS.map((tab) => (
        <TaskLink
          key={tab}
          {...addressOf(tab)}
          aria-current={tab === current}
          className={clsx(
            "-mb-px flex items-center border-b-2 font-medium",
            tab === current ? "border-primary" : "border-transparent text-muted hover:text-primary",
          )}
        >
          {tab.charAt(0).toUpperCase() + tab.slice(1)}
          {tab === "changes" && changedFiles > 0 && (
            <span className="ml-1.5 rounded-sm bg-chip px-1.5 text-badge tabular-nums">{compact(changedFiles)}</span>
          )}
        </TaskLink>
      ))}
      <span className="grow" />
      <Gauges task={task} />
    </div>
  );
}
