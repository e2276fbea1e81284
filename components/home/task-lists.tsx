import { type ReactNode } from "react";
import { usePointedAt } from "@/components/ui/use-pointed-at";
import { ToReview } from "./to-review";
import { Working } from "./working";

/** Someone who has walked away from the mouse must not come back to the lists as they were. */
const PARKED_MS = 30_000;

/** What to review and what is working. They hold still while the pointer is over them, or over the `children` below. */
export function TaskLists({ children }: { children: ReactNode }) {
  const { isPointedAt, handlers } = usePointedAt(PARKED_MS);
  return (
    <div className="flex flex-col gap-4" {...handlers}>
      <ToReview isFrozen={isPointedAt} />
      <Working isFrozen={isPointedAt} />
      {children}
    </div>
  );
}
