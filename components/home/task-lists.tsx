import { useState, type ReactNode } from "react";
import { useBoard } from "@/components/data/tasks";
import { usePointedAt } from "@/components/ui/use-pointed-at";
import { ToReview } from "./to-review";
import { Working } from "./working";

/** Someone who has walked away from the mouse must not come back to the lists as they were. */
const PARKED_MS = 30_000;

/**
 * What to review and what is working. They hold still while the pointer is over them or over the `children` below, and
 * while a card's composer is open.
 */
export function TaskLists({ children }: { children: ReactNode }) {
  const { isPointedAt, handlers } = usePointedAt(PARKED_MS);
  const [steeredId, setSteeredId] = useState<string | null>(null);
  const isSteering = useBoard(({ tasks }) => steeredId !== null && tasks.has(steeredId)) ?? false;
  const isFrozen = isPointedAt || isSteering;
  return (
    <div className="flex flex-col gap-4" {...handlers}>
      <ToReview isFrozen={isFrozen} />
      <Working isFrozen={isFrozen} steeredId={steeredId} onSteer={setSteeredId} />
      {children}
    </div>
  );
}
