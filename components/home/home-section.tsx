import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";

type Props = {
  title: string;
  figure: string;
  /** How many tasks wait to join the list, while it holds still under the pointer. */
  arrivals: number;
  onShowArrivals: () => void;
  action?: ReactNode;
  children: ReactNode;
};

export function HomeSection({ title, figure, arrivals, onShowArrivals, action, children }: Props) {
  return (
    <section aria-label={title}>
      <div className="mb-1.5 flex h-control items-center gap-2">
        <h2 className="shrink-0 text-body font-semibold">{title}</h2>
        <span className="truncate text-muted tabular-nums">{figure}</span>
        {arrivals > 0 && (
          <Button look="tinted" size="small" onClick={onShowArrivals}>
            Show {arrivals} new
          </Button>
        )}
        <span className="-mr-2.5 ml-auto">{action}</span>
      </div>
      {children}
    </section>
  );
}

export function EmptyList({ children }: { children: string }) {
  return <p className="rounded-lg border border-dashed border-edge px-4 py-3 text-muted">{children}</p>;
}

/** The button under a list that shows only its first few. */
export function ShowAll({ hidden, isOpen, onToggle }: { hidden: number; isOpen: boolean; onToggle: () => void }) {
  if (hidden <= 0) return null;
  return (
    <Button look="quiet" aria-expanded={isOpen} className="mt-1 w-full" onClick={onToggle}>
      {isOpen ? "Show fewer" : `Show ${hidden.toLocaleString("en-US")} more`}
    </Button>
  );
}
