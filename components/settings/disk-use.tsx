import type { ReactNode } from "react";
import { useCheckoutUsage } from "@/components/data/merging";
import { TaskLink } from "@/components/navigation/task-link";
import { byteSize, plain } from "@/components/ui/format";
import { MergeLabel } from "@/components/ui/merge-label";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";

function Total({ title, bytes, children }: { title: string; bytes: number; children: ReactNode }) {
  return (
    <div className="px-3 py-2">
      <p className="flex justify-between gap-3 font-medium">
        {title} <span className="tabular-nums">{byteSize(bytes)}</span>
      </p>
      <p className="text-meta text-muted">{children}</p>
    </div>
  );
}

export function DiskUse() {
  const { data: usage, error } = useCheckoutUsage();
  return (
    <Section title="On disk" className="divide-y">
      {!usage && !error && <p className="px-3 py-2 text-muted">Measuring…</p>}
      <ErrorNote error={error} className="p-3" />
      {usage && (
        <>
          <div>
            <Total
              title={count(usage.checkouts.length, "checkout")}
              bytes={usage.checkouts.reduce((sum, { bytes }) => sum + bytes, 0)}
            >
              A checkout stays until its work is merged or discarded, or its run is deleted.
            </Total>
            <ul className="max-h-80 overflow-y-auto px-3 pb-2 empty:hidden">
              {usage.checkouts.map(({ taskId, task, folder, bytes }) => (
                <li key={folder} title={folder} className="flex min-h-control items-center gap-2 text-meta">
                  <TaskLink
                    taskId={taskId}
                    tab="changes"
                    className="truncate py-1 font-medium text-accent hover:underline"
                  >
                    {task ? plain(nameOf(task)) : taskId}
                  </TaskLink>
                  <span className="flex min-w-0 gap-1 text-muted">{task && <MergeLabel task={task} />}</span>
                  <span className="ml-auto shrink-0 text-secondary tabular-nums">{byteSize(bytes)}</span>
                </li>
              ))}
            </ul>
          </div>
          <Total title="Checkpoints" bytes={usage.checkpointBytes}>
            What diffs and reverts are made from. They are deleted with their runs.
          </Total>
          <Total title="Package cache" bytes={usage.packageCacheBytes}>
            What commands have downloaded, so that the next checkout installs sooner.
          </Total>
        </>
      )}
    </Section>
  );
}
