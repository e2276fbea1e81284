import { clsx } from "clsx";
import type { ReactNode } from "react";

/** A titled card on a page. */
export function Section({
  title,
  action,
  className,
  children,
}: {
  title: string;
  action?: ReactNode;
  className?: string;
  children: ReactNode;
}) {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col">
      <div className="mb-2 flex h-control items-center justify-between">
        <h2 className="text-body font-semibold">{title}</h2>
        {action}
      </div>
      <div className={clsx("grow overflow-hidden rounded-lg border bg-card", className)}>{children}</div>
    </section>
  );
}
