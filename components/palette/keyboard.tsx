import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { hasMod, Hint, modKey } from "@/components/ui/keys";
import { COMMANDS, run } from "./commands";
import { KeySheet } from "./key-sheet";
import { Palette } from "./palette";

/** The button that opens the palette, and with it every key that works outside a text box. */
export function Keyboard() {
  const [open, setOpen] = useState<"palette" | "keys" | null>(null);

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const { key, target } = event;
      if (
        event.defaultPrevented ||
        event.isComposing ||
        !(target instanceof HTMLElement) ||
        document.querySelector("dialog[open]")
      )
        return;
      const typing = target.matches("input:not([type=checkbox]), textarea, select");
      const command = Object.values(COMMANDS)
        .flat()
        .find((each) => each.key === key);
      if (hasMod(event) && key === "k") setOpen("palette");
      else if (typing && key === "Escape")
        (target.closest<HTMLElement>("[data-card], [data-pane]") ?? document.querySelector("main"))?.focus();
      else if (typing || hasMod(event) || event.altKey) return;
      else if (key === "?") setOpen("keys");
      // Only a question has choices, and only on a card that the person has moved to.
      else if (/^[1-9]$/.test(key) && !event.repeat)
        target.closest("[data-card]")?.querySelector<HTMLElement>(`[data-choice="${key}"]`)?.click();
      else if (command) run(command);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  function close(action?: () => void): void {
    // The page behind an open dialog takes no focus.
    flushSync(() => setOpen(null));
    action?.();
  }

  return (
    <>
      <button
        type="button"
        data-command="palette"
        onClick={() => setOpen("palette")}
        className="flex h-control min-w-0 items-center gap-2 rounded-md px-2 text-meta text-muted hover:text-primary lg:grow lg:border lg:border-edge lg:bg-centre"
      >
        <Search className="max-md:size-4.5!" />
        <span className="flex grow items-center justify-between gap-1 whitespace-nowrap max-lg:sr-only">
          Search or run… <Hint>{`${modKey()}K`}</Hint>
        </span>
      </button>
      {open === "palette" && <Palette onPick={close} />}
      {open === "keys" && <KeySheet onClose={() => close()} />}
    </>
  );
}
