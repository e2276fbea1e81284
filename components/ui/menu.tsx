import { Ellipsis } from "lucide-react";
import { useId, useRef, type ReactNode } from "react";
import { Button } from "./button";

export const MENU_ITEM =
  "flex h-control w-full items-center gap-2 rounded-md px-2 text-left text-meta font-medium whitespace-nowrap hover:bg-chip disabled:opacity-50";

/** A button that opens a list of actions under its right edge. */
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
          const { bottom, right } = currentTarget.getBoundingClientRect();
          list.current?.style.setProperty("inset", `${bottom + 4}px ${innerWidth - right}px auto auto`);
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
