import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { Fragment } from "react";
import { TaskLink } from "./task-link";

/** Links to a task and its ancestors, from the root down. Where there is too little room, the ancestors give way first. */
export function Crumbs({ tasks, className }: { tasks: { id: string; name: string }[]; className?: string }) {
  const last = tasks.length > 1 && "max-w-3/4 shrink-0";
  return (
    <span className={clsx("flex min-w-0 items-center gap-1 text-muted", className)}>
      {tasks.map(({ id, name }, index) => (
        <Fragment key={id}>
          {index > 0 && <ChevronRight className="size-3!" />}
          <TaskLink
            taskId={id}
            title={name}
            className={clsx("truncate hover:underline", index === tasks.length - 1 ? last : "min-w-6")}
          >
            {name}
          </TaskLink>
        </Fragment>
      ))}
    </span>
  );
}
