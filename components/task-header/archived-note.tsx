import { Archive } from "lucide-react";
import { useArchive } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";

/** Says that a task's run is archived, and offers to bring it back. */
export function ArchivedNote({ rootId }: { rootId: string }) {
  const isArchived = useBoard(({ tasks }) => tasks.get(rootId)?.archived);
  const archive = useArchive(rootId);
  const operates = useCan("operator");
  if (!isArchived) return null;
  return (
    <div className="flex min-h-9 shrink-0 items-center gap-2 border-b bg-side py-1 pr-3 pl-5 text-meta text-secondary @max-xl:pl-3">
      <Archive />
      <output className="mr-auto">This run is archived. The list of runs shows it under the filter “Archived”.</output>
      <ErrorNote error={archive.error} />
      {operates && (
        <Button size="small" busy={archive.isPending} onClick={() => archive.mutate("unarchive")}>
          Restore
        </Button>
      )}
    </div>
  );
}
