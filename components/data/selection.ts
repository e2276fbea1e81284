import { useMemo } from "react";
import { isLive } from "./board";
import { Cell, useCell } from "./cell";
import { useBoard } from "./tasks";

/** The ids of the tasks that are selected for a broadcast or a control. The server does not know of them. */
const selection = new Cell<ReadonlySet<string>>(new Set());

/** The selected tasks. One that ends, or is deleted, drops out. */
export function useSelection(): ReadonlySet<string> {
  const ids = useCell(selection, (all) => all);
  const live = useBoard(({ tasks }) =>
    [...ids].filter((id) => {
      const task = tasks.get(id);
      return task && isLive(task);
    }),
  );
  return useMemo(() => new Set(live), [live]);
}

/** Whether a selection has been made and not cleared, even if all of its tasks have ended since. */
export const useSelecting = (): boolean => useCell(selection, (ids) => ids.size > 0);

export const setSelection = (ids: Iterable<string>): void => selection.set(new Set(ids));

export const select = (id: string, selected: boolean): void =>
  setSelection([...selection.value, id].filter((each) => selected || each !== id));
