import { TriangleAlert } from "lucide-react";
import { isLive } from "@/components/data/board";
import { dismissUnaffected, useUnaffected, type ControlVerb } from "@/components/data/controls";
import { useBoard } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";

const OUTCOMES: Record<ControlVerb, string> = {
  cancel: "could not be cancelled, and will go on",
  pause: "could not be paused, and will go on",
  "wrap-up": "could not be asked to wrap up, and will go on",
  resume: "could not be resumed",
};

/** Names the tasks that the latest control could not change, for as long as they are live. */
export function UnaffectedBanner() {
  const unaffected = useUnaffected();
  const tasks = useBoard((board) =>
    [...(unaffected?.reasons ?? [])].flatMap(([id, reason]) => {
      const task = board.tasks.get(id);
      return task && isLive(task) ? { id, name: plain(nameOf(task)), reason } : [];
    }),
  );
  if (!unaffected || !tasks?.length) return null;
  return (
    <div
      role="alert"
      className="flex shrink-0 items-start gap-2 border-b bg-red-tint py-2 pr-3 pl-4 text-meta text-red"
    >
      <TriangleAlert className="mt-px" />
      <div className="min-w-0 grow">
        <p className="font-semibold">
          {count(tasks.length, "task")} {OUTCOMES[unaffected.verb]}
        </p>
        <ul className="max-h-24 overflow-y-auto wrap-anywhere">
          {tasks.map(({ id, name, reason }) => (
            <li key={id} className="pt-1">
              {reason}{" "}
              <TaskLink taskId={id} className="font-medium underline">
                Open {name}
              </TaskLink>
            </li>
          ))}
        </ul>
      </div>
      <Button size="small" className="text-primary" onClick={dismissUnaffected}>
        Dismiss
      </Button>
    </div>
  );
}
