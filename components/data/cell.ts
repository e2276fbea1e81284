import { useSyncExternalStore } from "react";

/** A value outside the query cache that components can follow. */
export class Cell<T> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

/** `select` must give the same value while nothing that it reads has changed. */
export function useCell<T, S>(cell: Cell<T>, select: (value: T) => S): S {
  const read = () => select(cell.value);
  return useSyncExternalStore(cell.subscribe, read, read);
}
