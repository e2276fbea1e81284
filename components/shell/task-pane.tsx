import { clsx } from "clsx";
import { memo, useState } from "react";
import { Composer } from "@/components/composer/composer";
import { useShown, useTask } from "@/components/data/tasks";
import { Details } from "@/components/task-header/details";
import { Gauges } from "@/components/task-header/gauges";
import { TaskHeader } from "@/components/task-header/task-header";
import { Transcript } from "@/components/transcript/transcript";
import { Notice, Skeleton } from "@/components/ui/notice";

const TABS = ["Transcript", "Details"] as const;

export const TaskPane = memo(function TaskPane({ id }: { id: string }) {
  const task = useTask(id);
  const asked = useShown(id);
  const [tab, setTab] = useState<(typeof TABS)[number]>("Transcript");
  if (!task)
    return asked ? (
      <Notice title="There is no such task">Check the address, or pick a task from the runs.</Notice>
    ) : (
      <Skeleton label="Loading the task" />
    );

  return (
    <>
      <TaskHeader task={task} />
      <div className="flex h-9 shrink-0 items-stretch gap-4 border-b px-5 max-md:px-3">
        {TABS.map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === tab}
            onClick={() => setTab(name)}
            className={clsx(
              "-mb-px border-b-2 font-medium",
              name === tab ? "border-primary" : "border-transparent text-muted hover:text-primary",
            )}
          >
            {name}
          </button>
        ))}
        <span className="grow" />
        <Gauges task={task} />
      </div>
      {tab === "Transcript" ? <Transcript taskId={id} /> : <Details task={task} />}
      <Composer task={task} />
    </>
  );
});
