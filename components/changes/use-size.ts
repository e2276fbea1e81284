import { useLayoutEffect, useState, type RefObject } from "react";

/** An element's size in pixels. It is 0 by 0 only in the first render, and keeps its last value while hidden. */
export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [width, setWidth] = useState(0);
  const [height, setHeight] = useState(0);
  useLayoutEffect(() => {
    const target = element.current;
    function measure(): void {
      if (!target?.offsetWidth) return;
      setWidth(target.offsetWidth);
      setHeight(target.offsetHeight);
    }
    const observer = new ResizeObserver(measure);
    if (target) observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return { width, height };
}
