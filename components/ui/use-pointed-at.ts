import { useEffect, useRef, useState, type DOMAttributes, type PointerEvent } from "react";

/** A finger does not hover, so a touch counts for this long. */
const TOUCH_MS = 1500;

/**
 * Whether someone is pointing at an element, which should then hold still. Spread `handlers` on that element.
 * With `parkedMs`, a mouse that has not moved for so long no longer counts.
 */
export function usePointedAt(parkedMs?: number): { isPointedAt: boolean; handlers: DOMAttributes<HTMLElement> } {
  const [isPointedAt, setIsPointedAt] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const element = useRef<Element>(null);

  // If what is under the mouse is removed, as a pressed button may be, nothing tells the element that the mouse has left.
  useEffect(() => {
    const onOver = ({ pointerType, target }: globalThis.PointerEvent) => {
      if (pointerType === "mouse" && target instanceof Node && !element.current?.contains(target))
        setIsPointedAt(false);
    };
    document.addEventListener("pointerover", onOver);
    return () => document.removeEventListener("pointerover", onOver);
  }, []);

  function onPointer({ pointerType, currentTarget }: PointerEvent): void {
    element.current = currentTarget;
    clearTimeout(timer.current);
    const lastsMs = pointerType === "mouse" ? parkedMs : TOUCH_MS;
    if (lastsMs) timer.current = setTimeout(() => setIsPointedAt(false), lastsMs);
    setIsPointedAt(true);
  }
  const handlers = {
    onPointerMove: onPointer,
    onPointerDown: onPointer,
    onPointerLeave: ({ pointerType }: PointerEvent) => void (pointerType === "mouse" && setIsPointedAt(false)),
  };
  return { isPointedAt, handlers };
}
