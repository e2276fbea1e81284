import { Ellipsis } from "lucide-react";
import { useId, useRef, type ReactNode } from "react";
import { Button } from "./button";

export const MENU_ITEM =
  "flex h-control w-full items-center gap-2 rounded-md px-2 text-left text-meta font-medium whitespace-nowrap hover:bg-chip disabled:opacity-50";

/** A button that opens a list of actions at its right edge. */
export function Menu({ label, children }: { label: string; children: ReactNode }) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  return (
    <>
      <Button
        look="quiet"
        aria-label={label}
        popoverTarget={id}
        className="-ml-1.5 px-1.5!"
        onClick={({ currentTarget }) => {
          const { top, bottom, right } = currentTarget.getBoundingClientRect();
          const [above, below] =
            bottom > innerHeight / 2 ? ["auto", `${innerHeight - top + 4}px`] : [`${bottom + 4}px`, "auto"];
          list.current?.style.setProperty("inset", `${above} ${innerWidth - right}px ${below} auto`);
        }}
      >
        <Ellipsis />
      </Button>
      <div
        ref={list}
        id={id}
        popover="auto"
        role="presentation"
        onClick={() => list.current?.togglePopover(false)}
        className="rounded-lg border border-edge bg-card p-1 text-primary"
      >
        {children}
      </div>
    </>
  );
}
