import { clsx } from "clsx";
import Link from "next/link";
import { useSpend } from "@/components/data/spend";
import { markedCost, totalToday } from "@/server/core/spend";

export function SpendToday({ className }: { className?: string }) {
  const { data: spend } = useSpend();
  const today = spend && totalToday(spend);
  if (!today) return null;
  return (
    <Link
      href="/spend"
      className={clsx(
        "flex h-control items-center gap-1 rounded-md px-2 whitespace-nowrap text-secondary hover:bg-chip",
        className,
      )}
    >
      <span className="font-semibold text-primary tabular-nums">{markedCost(today)}</span> today
    </Link>
  );
}
