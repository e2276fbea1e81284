import { clsx } from "clsx";
import { CircleX } from "lucide-react";
import type { ReactNode } from "react";

/** Fills a pane that has nothing else to show. */
export function Notice({ title, action, children }: { title: string; action?: ReactNode; children?: ReactNode }) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-1 px-6 py-10 text-center">
      <p className="font-medium">{title}</p>
      <p className="wrap-anywhere text-muted">{children}</p>
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

export function ErrorNote({ error, className }: { error: Error | null | undefined; className?: string }) {
  if (!error) return null;
  return (
    <p role="alert" className={clsx("flex gap-1.5 text-meta wrap-anywhere whitespace-pre-line text-red", className)}>
      <CircleX className="mt-px" />
      {error.message}
    </p>
  );
}

export function Skeleton({ label }: { label: string }) {
  return (
    <output aria-label={label} className="flex w-full flex-col gap-3 p-5 motion-safe:animate-pulse">
      {["w-2/3", "w-5/6", "w-1/2"].map((width) => (
        <span key={width} className={clsx("h-3 rounded-sm bg-chip", width)} />
      ))}
    </output>
  );
}
