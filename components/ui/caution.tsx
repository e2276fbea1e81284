import type { ReactNode } from "react";

/** Something that a person should read before they allow or choose. */
export const Caution = ({ children }: { children: ReactNode }) => (
  <p className="rounded-md bg-amber-tint px-2 py-1.5 text-meta wrap-anywhere text-amber">{children}</p>
);
