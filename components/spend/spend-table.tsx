import { compact, plain } from "@/components/ui/format";
import { cachedShareOf, totalOf, type SpendFigures, type SpendRow } from "@/server/core/spend";
import { dollars } from "@/server/core/text";

const CELL = "px-3 py-2 text-right whitespace-nowrap tabular-nums @max-xl:px-2 last:pr-3";

/** A narrow table has no room for these columns. */
const WIDE_CELL = `${CELL} @max-xl:hidden`;

export function SpendTable({ heading, rows }: { heading: string; rows: SpendRow[] }) {
  return (
    <table aria-label={`Spend by ${heading.toLowerCase()}`} className="w-full">
      <thead className="text-meta text-muted [&_th]:font-medium">
        <tr>
          <th scope="col" className="w-full px-3 py-2 text-left">
            {heading}
          </th>
          <th scope="col" className={CELL}>
            Cost
          </th>
          <th scope="col" className={CELL}>
            Estimated
          </th>
          <th scope="col" className={WIDE_CELL}>
            Input tokens
          </th>
          <th scope="col" className={CELL}>
            Cached
          </th>
          <th scope="col" className={WIDE_CELL}>
            Output tokens
          </th>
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
  const { costUsd, estimatedCostUsd, inputTokens, outputTokens, unpricedTokens } = figures;
  const hasNoPrice = unpricedTokens > 0 && costUsd === 0;
  return (
    <tr className="border-t align-baseline">
      <th scope="row" className="px-3 py-2 text-left wrap-anywhere">
        {plain(label)}
        {unpricedTokens > 0 && (
          <span className="block text-meta font-normal text-muted">{compact(unpricedTokens)} tokens have no price</span>
        )}
      </th>
      <td className={CELL}>{hasNoPrice ? "–" : dollars(costUsd)}</td>
      <td className={CELL}>{estimatedCostUsd > 0 ? dollars(estimatedCostUsd) : "–"}</td>
      <td className={WIDE_CELL}>{compact(inputTokens)}</td>
      <td className={CELL}>{cachedShareOf(figures) ?? "–"}</td>
      <td className={WIDE_CELL}>{compact(outputTokens)}</td>
    </tr>
  );
}
