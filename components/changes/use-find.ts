import { useEffect, useEffectEvent, useState } from "react";
import { useCommand } from "@/components/commands/use-command";
import { hasMod } from "@/components/ui/keys";
import { FIND_IN_DIFF } from "./commands";
import type { DiffLoader } from "./diff-loader";

/** Puts the diff library's search in place of the browser's, which would find only the lines that are drawn. */
export function useFind(loader: DiffLoader, openSearch: () => void) {
  const [isFinding, setIsFinding] = useState(false);
  useCommand(FIND_IN_DIFF, openSearch);
  useEffect(() => loader.setWantsAll(isFinding), [loader, isFinding]);

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || !hasMod(event) || event.key !== "f" || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    openSearch();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => {
      removeEventListener("keydown", onKeyDown);
      // The library drops its search when the tab is hidden.
      setIsFinding(false);
    };
  }, []);
  return { isFinding, setIsFinding };
}
