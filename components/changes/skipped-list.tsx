import type { Skipped } from "@/server/core/changes";
import { shownPath } from "./files";

const MOST_PATHS = 100;

/** What the diff leaves out, grouped by the reason. */
export function SkippedList({ skipped }: { skipped: Skipped[] }) {
  if (skipped.length === 0) return null;
  return (
    <section aria-label="Not covered" className="flex flex-col gap-1.5 text-meta wrap-anywhere">
      <p className="font-medium text-secondary">Not covered</p>
      {[...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, entries]) => {
        const paths = [...new Set(entries.map(({ path }) => path))].filter((path) => path !== ".");
        return (
          <div key={reason}>
            {paths.slice(0, MOST_PATHS).map((path) => (
              <p key={path} className="font-mono">
                {shownPath(path)}
              </p>
            ))}
            {paths.length > MOST_PATHS && <p>and {paths.length - MOST_PATHS} more</p>}
            <p className="text-muted">{shownPath(reason)}</p>
          </div>
        );
      })}
    </section>
  );
}
