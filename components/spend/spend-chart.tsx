import { clsx } from "clsx";
import type { SpendRow } from "@/server/core/spend";
import { dollars } from "@/server/core/text";
import { dayName } from "./words";

const STRIPES = "bg-[repeating-linear-gradient(135deg,var(--color-card)_0_2px,transparent_2px_5px)]";

const describeDay = ({ key, costUsd, estimatedCostUsd }: SpendRow): string =>
  `${dayName(key)}: ${dollars(costUsd)}${estimatedCostUsd > 0 ? `, of which ${dollars(estimatedCostUsd)} is estimated` : ""}`;

/** `hasScale` adds a line at the height of the highest bar, with its amount. */
type Props = { days: SpendRow[]; hasScale?: boolean; className?: string };

/** A bar for each day, of which the last is today. The estimated part of a bar is striped. */
export function SpendChart({ days, hasScale, className }: Props) {
  const [highest] = days.toSorted((a, b) => b.costUsd - a.costUsd);
  const most = highest?.costUsd ?? 0;
  return (
    <div
      // oxlint-disable-next-line prefer-tag-over-role -- The picture is made of elements
      role="img"
      aria-label={`Spend by day. ${highest && most > 0 ? `The most was on ${describeDay(highest)}` : "There is none"}.`}
      className={clsx("flex min-w-0 flex-col gap-1", className)}
    >
      {hasScale && <div className="-mb-1 border-b border-dashed text-meta text-muted">{dollars(most)}</div>}
      <div className={clsx("flex min-h-0 grow", days.length > 31 ? "gap-px" : "gap-0.5 @lg:gap-1.5")}>
        {days.map((day, index) => (
          <div key={day.key} title={describeDay(day)} className="group relative min-w-0 flex-1">
            <div
              style={{ height: `${most > 0 ? (100 * day.costUsd) / most : 0}%` }}
              className={clsx(
                "absolute inset-x-0 bottom-0 overflow-hidden rounded-t-xs",
                day.costUsd > 0 ? "min-h-0.5" : "min-h-px",
                index === days.length - 1 ? "bg-accent-solid" : "bg-edge group-hover:bg-field",
              )}
            >
              {day.estimatedCostUsd > 0 && (
                <div className={STRIPES} style={{ height: `${(100 * day.estimatedCostUsd) / day.costUsd}%` }} />
              )}
            </div>
          </div>
        ))}
      </div>
      <div className="flex justify-between text-meta text-muted">
        <span>{days[0] && dayName(days[0].key)}</span>
        <span>Today</span>
      </div>
    </div>
  );
}
