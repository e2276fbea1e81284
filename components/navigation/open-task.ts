import { Cell, useCell } from "@/components/data/cell";
import { taskHref, type TaskAddress } from "./task-address";

const timesOpened = new Cell(new Map<string, number>());

/**
 * Shows a task with no page request, so at once, and also while the server is down. Next's `router.push` would ask the
 * server for each new id. This changes only the address, by the History API, which Next follows. The layout then shows
 * that task in place of the current page.
 */
export function openTask(address: TaskAddress): void {
  const href = taskHref(address);
  if (href !== location.pathname + location.search) history.pushState(null, "", href);
  timesOpened.set(timesOpened.value.set(href, (timesOpened.value.get(href) ?? 0) + 1));
}

/** How often an address has been opened, so that a second click on a link can be seen. Back and Forward do not count. */
export const useTimesOpened = (address: TaskAddress): number =>
  useCell(timesOpened, (counts) => counts.get(taskHref(address)) ?? 0);

let taskToFocus: string | null = null;

/** Opens a task, whose pane then takes the focus as soon as the task has loaded. */
export function openAndFocusTask(taskId: string): void {
  taskToFocus = taskId;
  openTask({ taskId });
}

/** True the first time that it is called after `openAndFocusTask` for this task. */
export function takeFocusRequest(taskId: string): boolean {
  if (taskToFocus !== taskId) return false;
  taskToFocus = null;
  return true;
}
