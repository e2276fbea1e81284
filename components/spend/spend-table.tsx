import { compact, plain } from "@/components/ui/format";
import { cachedShareOf, totalOf, type SpendFigures, type SpendRow } from "@/server/core/spend";
import { dollars } from "@/server/core/text";

const CELL = "px-3 py-2 text-right whitespace-nowrap tabular-nums @max-xl:px-2";

/** A narrow table has no room for these columns. */
const WIDE_CELL = `${CELL} @max-xl:hidden`;

const COLUMNS: { title: string; className: string; show: (figures: SpendFigures) => string }[] = [
  {
    title: "Cost",
    className: CELL,
    show: ({ costUsd, unpricedTokens }) => (costUsd === 0 && unpricedTokens > 0 ? "–" : dollars(costUsd)),
  },
  {
    title: "Estimated",
    className: CELL,
    show: ({ estimatedCostUsd }) => (estimatedCostUsd > 0 ? dollars(estimatedCostUsd) : "–"),
  },
  { title: "Input tokens", className: WIDE_CELL, show: ({ inputTokens }) => compact(inputTokens) },
  { title: "Cached", className: CELL, show: (figures) => cachedShareOf(figures) ?? "–" },
  { title: "Output tokens", className: WIDE_CELL, show: ({ outputTokens }) => compact(outputTokens) },
];

export function SpendTable({ heading, rows }: { heading: string; rows: SpendRow[] }) {
  return (
    <table aria-label={`Spend by ${heading.toLowerCase()}`} className="w-full">
      <thead className="text-meta text-muted [&_th]:font-medium">
        <tr>
          <th scope="col" className="w-full px-3 py-2 text-left">
            {heading}
          </th>
          {COLUMNS.map(({ title, className }) => (
            <th key={title} scope="col" className={className}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody className="[&_th]:font-normal">
        {rows.map((row) => (
          <Row key={row.key} label={row.label} figures={row} />
        ))}
      </tbody>
      <tfoot className="font-semibold [&_th]:font-semibold">
        <Row label="Total" figures={totalOf(rows)} />
      </tfoot>
    </table>
  );
}

function Row({ label, figures }: { label: string; figures: SpendFigures }) {
  const { unpricedTokens } = figures;
  return (
    <tr className="border-t align-baseline">
      <th scope="row" className="px-3 py-2 text-left wrap-anywhere">
        {plain(label)}
        {unpricedTokens > 0 && (
          <span className="block text-meta font-normal text-muted">{compact(unpricedTokens)} tokens have no price</span>
        )}
      </th>
      {COLUMNS.map(({ title, className, show }) => (
        <td key={title} className={className}>
          {show(figures)}
        </td>
      ))}
    </tr>
  );
}
