import { Files } from "lucide-react";
import { overlapsOf, useOverlaps } from "@/components/data/overlaps";
import { NamedLink } from "@/components/navigation/named-link";
import { ShortList } from "@/components/ui/short-list";
import { fileNameOf, shownPath } from "./files";

/** The other live tasks that are changing this task's files. Each links to its own Changes tab. */
export function OverlapList({ taskId }: { taskId: string }) {
  const overlaps = overlapsOf(useOverlaps(), taskId);
  return overlaps.map(({ tasks, paths }) => (
    <p key={paths[0]} className="flex gap-1.5 text-meta wrap-anywhere text-muted">
      <Files className="mt-px" />
      <span>
        <ShortList items={tasks} most={5} render={({ id }) => <NamedLink taskId={id} tab="changes" />} />
        {tasks.length > 1 ? " are" : " is"} also changing{" "}
        <ShortList
          items={paths}
          most={10}
          render={(path) => <bdi title={shownPath(path)}>{shownPath(fileNameOf(path))}</bdi>}
        />
        .
      </span>
    </p>
  ));
}
