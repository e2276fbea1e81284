import { isLive, lineageOf } from "@/components/data/board";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { shownPath } from "./files";

/** Offers to revert a fork's source, if that worked in the person's own folder and its changes are still there. */
export function SourceInTheWay({ sourceId, onRevert }: { sourceId: string; onRevert: (source: TaskSummary) => void }) {
  const source = useBoard((board) => {
    const lineage = lineageOf(board, sourceId);
    return lineage.some(({ isolated }) => isolated) ? undefined : lineage.at(-1);
  });
  if (!source?.changes?.files) return null;
  return (
    <div className="flex flex-col items-start gap-2 rounded-md bg-amber-tint px-3 py-2 text-meta">
      <p className="wrap-anywhere text-amber">
        This is a fork of {shownPath(nameOf(source))}, which changed {count(source.changes.files, "file")} in your
        folder
        {isLive(source) && " and is still working"}. Those changes can be in the way of the merge, or stay beside the
        fork’s.
      </p>
      <Button onClick={() => onRevert(source)}>Revert the source first…</Button>
    </div>
  );
}
