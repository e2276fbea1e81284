import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { Fragment } from "react";
import { Link, taskPath } from "./link";

/** Links to a task and its ancestors, from the root down. */
export function Crumbs({ tasks, className }: { tasks: { id: string; name: string }[]; className?: string }) {
  return (
    <span className={clsx("flex min-w-0 items-center gap-1 text-muted", className)}>
      {tasks.map(({ id, name }, index) => (
        <Fragment key={id}>
          {index > 0 && <ChevronRight className="size-3!" />}
          <Link href={taskPath(id)} title={name} className="min-w-6 truncate hover:underline">
            {name}
          </Link>
        </Fragment>
      ))}
    </span>
  );
}
