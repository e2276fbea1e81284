import { createContext, use, useEffectEvent, useLayoutEffect } from "react";
import { addOffer, type Command, type Offer } from "./registry";

/** Wraps a task's pane. Pinned tasks offer the same commands side by side, and this tells their offers apart. */
export const CommandScope = createContext<Offer["scope"]>(null);

/**
 * Offers to carry out a command for as long as the component is mounted, and not in a hidden `Activity`.
 * Give `available` as a function if it depends on something that causes no render, such as the focus.
 */
export function useCommand(command: Command, run: Offer["run"], available: boolean | (() => boolean) = true): void {
  const scope = use(CommandScope);
  const runLatest = useEffectEvent(run);
  const isAvailable = useEffectEvent(() => (typeof available === "function" ? available() : available));
  useLayoutEffect(
    () => addOffer(command, { run: (event) => runLatest(event), isAvailable: () => isAvailable(), scope }),
    [command, scope],
  );
}
