import { useLayoutEffect, useState, type RefObject } from "react";

/** The elements of a list's items, by id, so that the list can move the focus among them. */
export type Elements = Map<string, HTMLElement>;

export const useElements = (): Elements => useState<Elements>(() => new Map())[0];

/** Keeps an item's element in `elements` while the item is mounted and has an `id`. */
export function useListedElement(elements: Elements, id: string | null, ref: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    if (id === null || !ref.current) return undefined;
    elements.set(id, ref.current);
    return () => void elements.delete(id);
  }, [elements, id, ref]);
}
