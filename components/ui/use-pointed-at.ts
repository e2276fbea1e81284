import { useRef, useState, type DOMAttributes, type PointerEvent } from "react";

/** A finger does not hover, so a touch counts for this long. */
const TOUCH_MS = 1500;

/** A mouse that has not moved for this long was left there, and its owner is not about to click. */
const PARKED_MS = 30_000;

/** Whether someone is pointing at an element, which should then hold still. Spread `handlers` on that element. */
export function usePointedAt(): { isPointedAt: boolean; handlers: DOMAttributes<HTMLElement> } {
  const [isPointedAt, setIsPointedAt] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);

  function onPointer({ pointerType }: PointerEvent): void {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setIsPointedAt(false), pointerType === "mouse" ? PARKED_MS : TOUCH_MS);
    setIsPointedAt(true);
  }
  const handlers = {
    onPointerMove: onPointer,
    onPointerDown: onPointer,
    onPointerLeave: ({ pointerType }: PointerEvent) => void (pointerType === "mouse" && setIsPointedAt(false)),
  };
  return { isPointedAt, handlers };
}
