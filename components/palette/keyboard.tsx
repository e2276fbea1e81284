import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { allCommands, canRun, defineCommand, describeKeys, runCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { hasMod, Hint, modKey } from "@/components/ui/keys";
import { KeySheet } from "./key-sheet";
import { Palette } from "./palette";

const OPEN_PALETTE = defineCommand({
  group: "Anywhere",
  label: "Search, or run a command",
  keys: ["/"],
  keyOnly: true,
});
describeKeys("Anywhere", { "Search, even while typing": "ModK", "Leave a text box": "Esc" });
const SHOW_KEYS = defineCommand({ group: "Anywhere", label: "These keys", keys: ["?"], keyOnly: true });

function onKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.defaultPrevented || event.isComposing || !(target instanceof HTMLElement)) return;
  if (document.querySelector("dialog[open]")) return;
  // The event of a box in a shadow root, such as the diff's search, has that root's host as its target.
  const typing = (target.shadowRoot?.activeElement ?? target).matches("input:not([type=checkbox]), textarea, select");
  if (hasMod(event) && key === "k") {
    runCommand(OPEN_PALETTE);
  } else if (typing && key === "Escape") {
    // The focus goes to the card or pane around the box, so that commands still apply to that one.
    (target.parentElement?.closest<HTMLElement>("[tabindex]") ?? document.querySelector("main"))?.focus();
  } else {
    if (typing || hasMod(event) || event.altKey) return;
    const command = allCommands().find((each) => each.keys?.includes(key) && canRun(each));
    if (!command) return;
    runCommand(command, event);
  }
  event.preventDefault();
}

/** Runs commands by their keys, and shows the palette, its button and the key sheet. */
export function Keyboard() {
  const [open, setOpen] = useState<"palette" | "keys" | null>(null);
  useCommand(OPEN_PALETTE, () => setOpen("palette"));
  useCommand(SHOW_KEYS, () => setOpen("keys"));
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  function close(action?: () => void): void {
    // The dialog must close first, since an action cannot move the focus to the page behind an open one.
    flushSync(() => setOpen(null));
    action?.();
  }

  return (
    <>
      <button
        type="button"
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
