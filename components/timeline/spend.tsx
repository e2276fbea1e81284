import type { Node } from "@/components/data/board";
import { compact } from "@/components/ui/format";
import type { Lane } from "@/server/core/reports";
import { dollars, marked } from "@/server/core/text";
import type { Scale } from "./scale";

/** The run's spend over time, against its budget. It is in tokens if the cost is unknown or only tokens are limited. */
export function Spend({ run, lanes, scale }: { run: Node; lanes: Lane[]; scale: Scale }) {
  const { maxCostUsd, maxTokens } = run.task.limits;
  const inDollars = run.costUsd !== null && (maxCostUsd !== undefined || maxTokens === undefined);
  const [format, budget] = inDollars ? [dollars, maxCostUsd] : [compact, maxTokens];
  const total = (inDollars ? run.costUsd : run.tokens) ?? 0;
  const top = Math.max(budget ?? total * 1.2, total) || 1;
  const y = (value: number) => 100 - (100 * value) / top;

  const points = new Map([[0, 0]]);
  let sum = 0;
  for (const spend of lanes.flatMap((lane) => lane.spends).toSorted((a, b) => (a.at < b.at ? -1 : 1))) {
    points.set(Math.round(scale.x(Date.parse(spend.at)) * 4) / 4, (sum += inDollars ? spend.costUsd : spend.tokens));
  }
  const line = [...points.set(100, sum)].map(([x, value]) => `${x},${y(value)}`).join(" ");

  return (
    <section aria-label="Spend" className="grid h-36 shrink-0 grid-cols-(--columns) border-t px-5 py-5 @max-xl:px-3">
      <div className="tabular-nums">
        <h2 className="text-meta font-medium text-secondary">{inDollars ? "Total spend" : "Total tokens"}</h2>
        <p className="text-[20px]/7 font-semibold">{marked(format(total), run.estimated)}</p>
        <p className="text-meta text-muted">
          {budget === undefined ? "No budget" : `${format(Math.max(0, budget - total))} left`}
        </p>
      </div>
      <div className="relative mt-2 border-b">
        {[0, top / 2, top].map((value) => (
          <span key={value} style={{ top: `${y(value)}%` }} className="absolute w-full border-t">
            <span className="absolute right-full mr-1.5 -translate-y-1/2 text-badge text-muted tabular-nums">
              {format(value).replace(/\.00$/, "")}
            </span>
          </span>
        ))}
        {scale.ticks.map(({ at }) => (
          <span key={at} style={{ left: `${scale.x(at)}%` }} className="absolute inset-y-0 border-l" />
        ))}
        <svg
          aria-hidden
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          className="absolute size-full overflow-visible text-accent"
        >
          <polygon points={`0,100 ${line} 100,100`} className="fill-current opacity-10" />
          <polyline
            points={line}
            vectorEffect="non-scaling-stroke"
            strokeWidth={1.5}
            strokeLinejoin="round"
            className="fill-none stroke-current"
          />
        </svg>
        {budget !== undefined && (
          <p
            style={{ top: `${y(budget)}%` }}
            className="absolute w-full -translate-y-full border-b border-dashed border-secondary text-badge font-medium text-secondary"
          >
            Run budget, {format(budget)}
          </p>
        )}
        <span
          aria-hidden
          style={{ top: `${y(sum)}%` }}
          className="absolute right-1.5 -translate-y-full text-badge font-medium text-accent tabular-nums"
        >
          {marked(format(sum), run.estimated)}
        </span>
        <span
          style={{ top: `${y(sum)}%` }}
          className="absolute right-0 size-1.5 translate-x-1/2 -translate-y-1/2 rounded-full bg-accent"
        />
      </div>
    </section>
  );
}
