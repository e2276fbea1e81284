import { useState } from "react";
import { useBoard } from "@/components/data/tasks";
import type { TaskSummary } from "@/server/core/shapes";

/**
 * A list of tasks that can hold still. While `isFrozen`, no task joins, leaves or changes its place, though each stays up
 * to date. `arrivals` counts those that wait to join, and `show` changes the list all the same, when the person asks.
 */
export function useStillList(wanted: TaskSummary[], isFrozen: boolean) {
  const [shown, setShown] = useState<TaskSummary[] | null>(null);
  const held = isFrozen ? shown : null;
  // One that has left the board stays as it last was.
  const tasks = useBoard((board) => held?.map((task) => board.tasks.get(task.id) ?? task)) ?? wanted;
  const idsOf = (list: TaskSummary[]) => list.map(({ id }) => id).join();
  if (!held && (!shown || idsOf(shown) !== idsOf(wanted))) setShown(wanted);

  const listed = new Set(tasks.map(({ id }) => id));
  return { tasks, arrivals: wanted.filter(({ id }) => !listed.has(id)).length, show: setShown };
}
