import { focusOnArrival } from "@/components/data/view";
import { navigate, taskPath } from "@/components/ui/link";

/** Goes to a task that has just been started, and takes the focus there. */
export function openNewTask(id: string): void {
  focusOnArrival(id);
  navigate(taskPath(id));
}
