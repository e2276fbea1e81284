import type { KeyboardEvent } from "react";

/** The modifier's name on this machine. Only for components that render in the browser alone. */
export const modKey = (): string => (/Mac|iP/.test(navigator.userAgent) ? "⌘" : "Ctrl ");

export const hasMod = (event: { metaKey: boolean; ctrlKey: boolean }): boolean => event.metaKey || event.ctrlKey;

/** Enter, but not the one that ends an input method's composition, which Safari marks only by its key code. */
// oxlint-disable-next-line typescript/no-deprecated
export const isEnter = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.nativeEvent.isComposing && event.keyCode !== 229;

/** A plain Enter sends, except on a touch screen, whose keyboard has no other way to start a line. */
export const sendsOnEnter = (event: KeyboardEvent): boolean =>
  isEnter(event) && (hasMod(event) || (!event.shiftKey && !matchMedia("(pointer: coarse)").matches));

export function Hint({ children }: { children: string }) {
  return (
    <kbd aria-hidden className="font-sans text-badge font-normal max-md:hidden">
      {children}
    </kbd>
  );
}

export function Key({ children }: { children: string }) {
  return (
    <kbd className="inline-block min-w-4.5 shrink-0 rounded-sm border border-edge px-1 text-center font-sans text-badge font-medium text-secondary">
      {children}
    </kbd>
  );
}
