import { Activity, useState } from "react";
import { useOpenTaskAddress } from "@/components/navigation/task-address";
import { TaskPane } from "./task-pane";

const KEPT_TASKS = 8;

/** The open task. The ones opened before it stay mounted and hidden, and so keep their reading position. */
export function RecentTasks() {
  const open = useOpenTaskAddress();
  const [recent, setRecent] = useState<string[]>([]);
  if (open && recent[0] !== open.taskId)
    setRecent([open.taskId, ...recent.filter((id) => id !== open.taskId)].slice(0, KEPT_TASKS));

  // In a fixed order, since moving an element drops its scroll position.
  return recent.toSorted().map((id) => {
    const address = id === open?.taskId && !open.beside ? open : null;
    return (
      <Activity key={id} mode={address ? "visible" : "hidden"}>
        <TaskPane id={id} tab={address?.tab || "transcript"} step={address?.step ?? null} />
      </Activity>
    );
  });
}
