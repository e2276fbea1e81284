import { useEffect } from "react";

/** An element, and then those around it that can hold the focus, from the nearest outwards. */
function withHolders(element: HTMLElement | null | undefined): HTMLElement[] {
  return element ? [element, ...withHolders(element.parentElement?.closest<HTMLElement>("[tabindex]"))] : [];
}

/**
 * Many controls go once they have done their job, and the browser then drops the focus to the page.
 * This gives it to the nearest card, list or pane around the control that is still there.
 */
export function useFocusRescue(): void {
  useEffect(() => {
    let holders: HTMLElement[] = [];
    function remember({ target }: FocusEvent): void {
      // A dialog leaves the focus to whatever opened it.
      if (target instanceof HTMLElement && !target.closest("dialog")) holders = withHolders(target);
    }
    function rescue(): void {
      if (document.activeElement !== document.body || document.querySelector("dialog[open]")) return;
      const [left, ...around] = holders;
      holders = [];
      // If the control is still there, the person has left it.
      if (!left?.checkVisibility()) around.find((holder) => holder.checkVisibility())?.focus({ preventScroll: true });
    }
    // Not at once, since the focus also passes through the page on its way to something that was clicked.
    const rescueSoon = () => holders.length > 0 && document.activeElement === document.body && setTimeout(rescue);
    // A control that is hidden sends an event, and one that is removed may not.
    const removals = new MutationObserver(rescueSoon);
    removals.observe(document.body, { childList: true, subtree: true });
    addEventListener("focusin", remember);
    addEventListener("focusout", rescueSoon);
    return () => {
      removals.disconnect();
      removeEventListener("focusin", remember);
      removeEventListener("focusout", rescueSoon);
    };
  }, []);
}
