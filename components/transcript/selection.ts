import { useEffect, useEffectEvent, useRef, useState, type RefObject } from "react";

function rangeIn(element: HTMLElement | null): Range | null {
  const selection = getSelection();
  const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
  return element && range?.intersectsNode(element) ? range : null;
}

/** Freezes a `changing` value while any text in the element is selected, since rewriting text drops its selection. */
export function useFrozenWhileSelected<T>(element: RefObject<HTMLElement | null>, value: T, changing: boolean): T {
  const [frozen, setFrozen] = useState<T | null>(null);
  const check = useEffectEvent(() => setFrozen(rangeIn(element.current) ? (frozen ?? value) : null));
  const listens = changing || frozen !== null;
  useEffect(() => {
    if (!listens) return undefined;
    const listener = () => check();
    document.addEventListener("selectionchange", listener);
    return () => document.removeEventListener("selectionchange", listener);
  }, [listens]);
  return frozen ?? value;
}

/** Whether text in an element is selected. After a switch to another task and back, it restores the selection. */
export function useSelectionIn(element: RefObject<HTMLElement | null>): boolean {
  const [selected, setSelected] = useState(false);
  const kept = useRef<Range | null>(null);
  useEffect(() => {
    if (kept.current && !kept.current.collapsed) {
      const { startContainer, startOffset, endContainer, endOffset } = kept.current;
      getSelection()?.setBaseAndExtent(startContainer, startOffset, endContainer, endOffset);
    }
    const listener = () => {
      const range = rangeIn(element.current);
      // Clicking another task also ends a selection, so the saved range is forgotten only on a click in this element.
      if (range || element.current?.contains(getSelection()?.anchorNode ?? null))
        kept.current = range?.cloneRange() ?? null;
      setSelected(range !== null);
    };
    document.addEventListener("selectionchange", listener);
    return () => document.removeEventListener("selectionchange", listener);
  }, [element]);
  return selected;
}
