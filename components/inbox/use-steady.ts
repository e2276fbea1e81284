import { useLayoutEffect, useRef, useState, type MouseEvent } from "react";

const SETTLE_MS = 500;

/** Ignores a double click on a card, and a tap just after the card has moved. Also gives its last height while `open`. */
export function useSteady(open: boolean) {
  const card = useRef<HTMLElement>(null);
  const last = useRef({ top: 0, movedAt: 0 });
  const [height, setHeight] = useState<number>();
  useLayoutEffect(() => {
    const element = card.current;
    if (!element) return;
    if (last.current.top > 0 && element.offsetTop !== last.current.top) last.current.movedAt = performance.now();
    last.current.top = element.offsetTop;
  });
  useLayoutEffect(() => {
    if (!open || !card.current) return undefined;
    const element = card.current;
    const observer = new ResizeObserver(() => setHeight(element.offsetHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, [open]);

  function dropStrayClick(event: MouseEvent): void {
    const touched = "pointerType" in event.nativeEvent && event.nativeEvent.pointerType === "touch";
    if (event.detail > 1 || (touched && performance.now() - last.current.movedAt < SETTLE_MS)) event.stopPropagation();
  }
  return { card, height, dropStrayClick };
}
