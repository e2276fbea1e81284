import type { ReactNode } from "react";

/** A titled list in a dialog, which scrolls. */
export function Panel({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="overflow-hidden rounded-md border text-meta">
      <p className="border-b px-3 py-1.5 font-medium wrap-anywhere text-secondary">{title}</p>
      <section aria-label={title} tabIndex={0} className="max-h-36 overflow-y-auto bg-side px-3 py-1.5 wrap-anywhere">
        {children}
      </section>
    </div>
  );
}
