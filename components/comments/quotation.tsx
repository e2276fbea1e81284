import { clsx } from "clsx";
import { withInvisiblesShown } from "@/components/ui/format";
import type { LineComment, LinePlace } from "@/server/core/line-comments";

export const lineName = ({ line, side }: Omit<LinePlace, "path">): string =>
  `${side === "old" ? "old " : ""}line ${line}`;

/** A comment's file and line, as in “src/total.ts, line 22”. */
export function PlaceName({ place }: { place: LinePlace }) {
  return (
    <>
      <bdi>{withInvisiblesShown(place.path)}</bdi>, {lineName(place)}
    </>
  );
}

/** The line that a comment is about, as it was when the comment was written. */
export function Quotation({ quote, className }: Pick<LineComment, "quote"> & { className?: string }) {
  if (quote === null) return <p className="text-meta text-muted">That line was not found.</p>;
  return (
    <blockquote
      className={clsx(
        "min-h-lh border-l-2 border-field pl-2 font-mono text-code text-secondary",
        className ?? "wrap-anywhere whitespace-pre-wrap",
      )}
    >
      {withInvisiblesShown(quote).trim()}
    </blockquote>
  );
}
