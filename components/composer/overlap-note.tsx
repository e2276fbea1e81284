import { Files } from "lucide-react";
import { allSharedBy, sameFilesAs, useOverlaps } from "@/components/data/overlaps";
import { NamedLink } from "@/components/navigation/named-link";
import { ShortList } from "@/components/ui/short-list";
import { shownPath } from "@/server/core/plain-text";

/** Says that other live tasks have changed files that this one has. */
export function OverlapNote({ taskId }: { taskId: string }) {
  const shared = allSharedBy(useOverlaps(), taskId);
  if (!shared) return null;
  return (
    <p className="flex items-center gap-2 px-3 py-1.5 text-muted">
      <Files />
      <span className="truncate">
        {sameFilesAs(shared)}{" "}
        <ShortList items={shared.tasks} most={2} render={({ id }) => <NamedLink taskId={id} tab="changes" />} />:{" "}
        <ShortList items={shared.paths} most={2} render={(path) => <bdi>{shownPath(path)}</bdi>} />
      </span>
    </p>
  );
}
