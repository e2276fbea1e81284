import { useBoard } from "@/components/data/tasks";

/** Whether the server has no task at all yet. Undefined until the tasks have loaded. */
export const useFirstRun = (): boolean | undefined => useBoard((board) => board.tasks.size === 0 && !board.others);
