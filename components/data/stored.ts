import { useReducer } from "react";
import { BUILT_IN_OWNER } from "@/server/core/team";
import { Cell, useCell } from "./cell";
import { useMe } from "./me";

const cells = new Map<string, Cell<never>>();

function storedCell<T>(key: string, empty: T): Cell<T> {
  const known = cells.get(key) as Cell<T> | undefined;
  if (known) return known;
  const read = () => (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? empty;
  const cell = new Cell(read());
  // Another tab has changed it. Without this, the next change here would erase that one.
  addEventListener("storage", (event) => event.key === key && cell.set(read()));
  cells.set(key, cell as Cell<never>);
  return cell;
}

/** Only for a change made in this tab. To write back what another tab wrote would undo what it has typed since. */
function store<T>(key: string, value: T, empty: T): void {
  const text = JSON.stringify(value);
  try {
    if (text === JSON.stringify(empty)) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
  } catch {
    // The browser's storage is full. The value is still on the page.
  }
}

/**
 * State that outlasts a reload. A change is stored even after the component has gone, as when a send is
 * acknowledged after a switch of task. A change gives the new value. The component must render only in the browser.
 */
export function useStored<T>(name: string, empty: T): [T, (update: (value: T) => T) => T] {
  // People who share a browser do not get each other's unsent words.
  const { id } = useMe();
  const key = id === BUILT_IN_OWNER.id ? `tiller:${name}` : `tiller:${id}:${name}`;
  const cell = storedCell(key, empty);
  // The cell's subscription starts some time after mounting, and a key typed before then must still show.
  const [, render] = useReducer((count: number) => count + 1, 0);
  const change = (update: (value: T) => T) => {
    cell.set(update(cell.value));
    store(key, cell.value, empty);
    render();
    return cell.value;
  };
  return [useCell(cell, (value) => value), change];
}
