import { useMemo } from "react";
import { z } from "zod";
import { isLive } from "./board";
import { Cell, useCell } from "./cell";
import { StoredValue, useStored } from "./stored";
import { useBoard } from "./tasks";

// What this browser has picked out. None of it goes to the server.

export const MOST_PINS = 4;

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

const storedPins = new StoredValue(z.array(z.string()), []);

export function usePins(): { pins: string[]; togglePin: (id: string) => void } {
  const [pins, setPins] = useStored("pins", storedPins);
  return {
    pins,
    togglePin: (id) =>
      setPins((ids) => (ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id].slice(0, MOST_PINS))),
  };
}

let awaitedTask: string | null = null;

/** Has a task's pane take the focus when it appears. */
export function focusOnArrival(taskId: string): void {
  awaitedTask = taskId;
}

/** Whether this task's pane is to take the focus. It is true once. */
export function claimFocus(taskId: string): boolean {
  if (awaitedTask !== taskId) return false;
  awaitedTask = null;
  return true;
}
