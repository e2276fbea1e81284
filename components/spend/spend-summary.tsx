import Link from "next/link";
import { useSpend, USUAL_DAYS } from "@/components/data/spend";
import { cachedShareOf, markedCost, totalsByDay } from "@/server/core/spend";
import { SpendChart } from "./spend-chart";
import { todayAgainst } from "./words";

/** Today's spend beside a chart of the last days. Its height is fixed, so that nothing moves when the figures come. */
export function SpendSummary() {
  const { data: spend, error } = useSpend();
  const days = spend && totalsByDay(spend);
  const today = days?.at(-1);
  const cached = today && cachedShareOf(today);
  return (
    <section aria-label="Spend" className="@container">
      <div className="mb-1.5 flex h-control items-center gap-2 whitespace-nowrap">
        <h2 className="text-body font-semibold">Spend</h2>
        <span className="mr-auto text-muted">last {USUAL_DAYS} days</span>
        <Link href="/spend" className="flex h-full items-center text-meta text-accent hover:underline">
          <span className="@max-md:hidden">By model, agent and person</span>
          <span className="@md:hidden">Details</span>
        </Link>
      </div>
      <div className="flex h-25.5 gap-4 rounded-lg border bg-card p-3">
        {spend && days && today ? (
          <>
            <div className="flex w-40 shrink-0 flex-col justify-end gap-0.5 text-meta text-muted *:truncate">
              <p className="text-title font-semibold tracking-tight text-primary tabular-nums">{markedCost(today)}</p>
              <p>{todayAgainst(spend)}</p>
              {today.unpricedTokens > 0 ? (
                <p title="A model with no price is not counted">Some use has no price</p>
              ) : (
                <p>{cached ? `${cached} of input was cached` : "No requests yet"}</p>
              )}
            </div>
            <SpendChart days={days} className="grow" />
          </>
        ) : (
          error && <p className="m-auto text-muted">Spend could not be loaded.</p>
        )}
      </div>
    </section>
  );
}
