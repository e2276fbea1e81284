/** How many lines were added and removed. */
export const LineCounts = ({ additions, deletions }: { additions: number; deletions: number }) => (
  <span className="shrink-0 whitespace-nowrap tabular-nums">
    <span className="text-green">+{additions.toLocaleString("en-US")}</span>{" "}
    <span className="text-red">−{deletions.toLocaleString("en-US")}</span>
  </span>
);
