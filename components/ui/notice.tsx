import { clsx } from "clsx";
import { CircleX } from "lucide-react";
import { createContext, use, type ReactNode } from "react";
import { Button } from "./button";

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

/** When the page last got its connection, by `performance.now()`. */
export const LiveSince = createContext(0);

type ErrorProps = {
  error: (Error & { unavailableAt?: number }) | null | undefined;
  className?: string;
  onDismiss?: () => void;
};

/** Shows an error. One that says the server is unavailable, as when it is stopping, disappears once it is back. */
export function ErrorNote({ error, className, onDismiss }: ErrorProps) {
  const liveSince = use(LiveSince);
  if (!error || (error.unavailableAt ?? Infinity) < liveSince) return null;
  return (
    <p role="alert" className={clsx("flex gap-1.5 text-meta wrap-anywhere whitespace-pre-line text-red", className)}>
      <CircleX className="mt-px" />
      {error.message}
      {onDismiss && (
        <Button look="quiet" size="small" className="-my-1 ml-auto" onClick={onDismiss}>
          Dismiss
        </Button>
      )}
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
