import { createContext, use, useLayoutEffect, useRef } from "react";
import { addOffer, type Command, type Offer } from "./registry";

/** Wraps a task's pane. Pinned tasks offer the same commands side by side, and this tells their offers apart. */
export const CommandScope = createContext<Offer["scope"]>(null);

/**
 * Offers to carry out a command for as long as the component is mounted, and not in a hidden `Activity`.
 * Give `available` as a function if it depends on something that causes no render, such as the focus.
 */
export function useCommand(command: Command, run: Offer["run"], available: boolean | (() => boolean) = true): void {
  const scope = use(CommandScope);
  const latest = useRef({ run, available });
  useLayoutEffect(() => {
    latest.current = { run, available };
  });
  useLayoutEffect(() => {
    function isAvailable(): boolean {
      const now = latest.current.available;
      return typeof now === "function" ? now() : now;
    }
    return addOffer(command, { run: (event) => latest.current.run(event), isAvailable, scope });
  }, [command, scope]);
}
