import { useEffect, useEffectEvent, useRef, useState, type RefObject } from "react";

function rangeIn(element: HTMLElement | null): Range | null {
  const selection = getSelection();
  const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
  return element && range?.intersectsNode(element) ? range : null;
}

/** Rewriting text drops a selection in it, so a value that is still `changing` stands still while any of it is selected. */
export function useStillWhileSelected<T>(element: RefObject<HTMLElement | null>, value: T, changing: boolean): T {
  const [still, setStill] = useState<T | null>(null);
  const check = useEffectEvent(() => setStill(rangeIn(element.current) ? (still ?? value) : null));
  const listens = changing || still !== null;
  useEffect(() => {
    if (!listens) return undefined;
    const listener = () => check();
    document.addEventListener("selectionchange", listener);
    return () => document.removeEventListener("selectionchange", listener);
  }, [listens]);
  return still ?? value;
}

/** Whether text in an element is selected. A selection comes back when the element does, after a switch of task. */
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
      // Clicking another task also ends a selection, so only a click in here forgets it.
      if (range || element.current?.contains(getSelection()?.anchorNode ?? null))
        kept.current = range?.cloneRange() ?? null;
      setSelected(range !== null);
    };
    document.addEventListener("selectionchange", listener);
    return () => document.removeEventListener("selectionchange", listener);
  }, [element]);
  return selected;
}
