export function LineCounts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="shrink-0 text-meta whitespace-nowrap tabular-nums">
      <span className="text-green">+{additions.toLocaleString("en-US")}</span>{" "}
      <span className="text-red">−{deletions.toLocaleString("en-US")}</span>
    </span>
  );
}
