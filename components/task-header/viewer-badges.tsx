import { Eye, Lock } from "lucide-react";
import { useViewers } from "@/components/data/team";
import type { TaskSummary } from "@/server/core/shapes";

const listFormat = new Intl.ListFormat("en-GB");

/** Who can see a task, and who else is looking at it. */
export function ViewerBadges({ task }: { task: TaskSummary }) {
  const names = useViewers(task.id).map(({ name }) => name);
  const looking = `${listFormat.format(names)} ${names.length === 1 ? "is" : "are"} looking`;
  return (
    <>
      {task.private && (
        <span
          title="Only its starter and the owners see this run"
          className="flex shrink-0 items-center gap-1 text-meta text-secondary"
        >
          <Lock /> <span className="@max-3xl:sr-only">Private</span>
        </span>
      )}
      {names.length > 0 && (
        <span
          role="note"
          aria-label={looking}
          title={looking}
          className="flex h-6 shrink-0 items-center gap-1 rounded-md bg-chip px-1.5 text-meta text-secondary @max-xl:-mx-2 @max-xl:bg-transparent"
        >
          <Eye /> <span className="max-w-20 truncate @max-xl:hidden">{names[0]?.split(" ")[0]}</span>
          {names.length > 1 && <span className="@max-xl:hidden">+{names.length - 1}</span>}
          <span className="@xl:hidden">{names.length}</span>
        </span>
      )}
    </>
  );
}
