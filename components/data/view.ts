import { Cell, useCell } from "./cell";
import { useStored } from "./stored";

// What this browser has picked out. None of it goes to the server.

export const MOST_PINS = 4;

const selection = new Cell<ReadonlySet<string>>(new Set());

export const useSelection = (): ReadonlySet<string> => useCell(selection, (ids) => ids);

export const setSelection = (ids: Iterable<string>): void => selection.set(new Set(ids));

export const select = (id: string, selected: boolean): void =>
  setSelection([...selection.value, id].filter((each) => selected || each !== id));

export function usePins(): { pins: string[]; togglePin: (id: string) => void } {
  const [pins, setPins] = useStored<string[]>("pins", []);
  return {
    pins,
    togglePin: (id) =>
      setPins((ids) => (ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id].slice(0, MOST_PINS))),
  };
}
