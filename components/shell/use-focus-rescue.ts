import { useEffect } from "react";

/** An element, and then its focusable ancestors, from the nearest outwards. */
function withFocusableAncestors(element: HTMLElement | null | undefined): HTMLElement[] {
  return element ? [element, ...withFocusableAncestors(element.parentElement?.closest<HTMLElement>("[tabindex]"))] : [];
}

/**
 * Many controls disappear once they have done their job, and the browser then drops the focus to the page.
 * This gives it to the nearest card, list or pane around the control that is still there.
 */
export function useFocusRescue(): void {
  useEffect(() => {
    let lastFocused: HTMLElement[] = [];
    function remember({ target }: FocusEvent): void {
      // Dialogs are left out: when one closes, it returns the focus to whatever opened it.
      if (target instanceof HTMLElement && !target.closest("dialog")) lastFocused = withFocusableAncestors(target);
    }
    function rescue(): void {
      if (document.activeElement !== document.body || document.querySelector("dialog[open]")) return;
      const [control, ...ancestors] = lastFocused;
      lastFocused = [];
      // If the control is still visible, the person moved the focus away on purpose.
      if (!control?.checkVisibility())
        ancestors.find((ancestor) => ancestor.checkVisibility())?.focus({ preventScroll: true });
    }
    // The rescue is deferred, since the focus also passes through the body on its way to something that was clicked.
    const rescueSoon = () => lastFocused.length > 0 && document.activeElement === document.body && setTimeout(rescue);
    // Hiding a focused control fires `focusout`, but removing it may not, so removals are observed as well.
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
