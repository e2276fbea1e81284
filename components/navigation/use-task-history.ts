import { useEffect } from "react";
import { taskIdIn } from "./task-address";

function onBackOrForward(event: PopStateEvent): void {
  if (!event.state || !taskIdIn(location.pathname)) return;
  event.stopImmediatePropagation();
  // The browser's own method clears what Next has stored in the entry. Next's wrapper then tells it of the address.
  History.prototype.replaceState.call(history, null, "");
  history.replaceState(null, "", location.href);
  // Next ignores this event, since it has no state. An open dialog closes on it.
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * Makes Back and Forward to a task change only the address, as `openTask` does.
 * Next stores the page behind the task in that history entry, and would restore it. After a reload it no longer has that
 * page, so it asks for it at the task's address, and every later move to that page waits for ever for the reply.
 */
export function useTaskHistory(): void {
  useEffect(() => {
    addEventListener("popstate", onBackOrForward, { capture: true });
    return () => removeEventListener("popstate", onBackOrForward, { capture: true });
  }, []);
}
