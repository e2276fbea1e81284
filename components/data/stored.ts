import { useReducer } from "react";
import type { z } from "zod";
import { Cell, useCell } from "./cell";
import { useMe } from "./me";
import { storagePrefixOf } from "./stored-privacy";

/** A kind of value that is kept in `localStorage`. Make each kind once, at the top of a module. */
export class StoredValue<T> {
  private readonly cells = new Map<string, Cell<T>>();

  /** `empty` stands in for a value that is missing, or that does not fit the schema. */
  constructor(
    private readonly schema: z.ZodType<T>,
    private readonly empty: NoInfer<T>,
  ) {}

  cellOf(key: string): Cell<T> {
    const known = this.cells.get(key);
    if (known) return known;
    const cell = new Cell(this.read(key));
    // Another tab has changed it. Without this, the next change here would erase that one.
    addEventListener("storage", (event) => event.key === key && cell.set(this.read(key)));
    this.cells.set(key, cell);
    return cell;
  }

  /** Only for a change made in this tab. To write back what another tab wrote would undo what it has typed since. */
  write(key: string, value: T): void {
    const text = JSON.stringify(value);
    try {
      if (text === JSON.stringify(this.empty)) localStorage.removeItem(key);
      else localStorage.setItem(key, text);
    } catch {
      // The browser's storage is full. The value is still on the page.
    }
  }

  private read(key: string): T {
    const text = localStorage.getItem(key);
    if (text === null) return this.empty;
    try {
      return this.schema.parse(JSON.parse(text));
    } catch {
      return this.empty;
    }
  }
}

/**
 * State that outlasts a reload. A change is stored even after the component has gone, as when a send is
 * acknowledged after a switch of task. The setter returns the new value. The component must render only in the browser.
 * Say which task a value is about as `stored-privacy.ts` describes, so that it goes when its task may no longer be seen.
 */
export function useStored<T>(name: string, kind: StoredValue<T>): [T, (update: (value: T) => T) => T] {
  const key = storagePrefixOf(useMe().id) + name;
  const cell = kind.cellOf(key);
  // The cell's subscription starts some time after mounting, and a key typed before then must still show.
  const [, render] = useReducer((count: number) => count + 1, 0);
  const change = (update: (value: T) => T) => {
    cell.set(update(cell.value));
    kind.write(key, cell.value);
    render();
    return cell.value;
  };
  return [useCell(cell, (value) => value), change];
}
