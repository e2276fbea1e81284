import { useRouter } from "next/navigation";
import { useDeleteRun } from "@/components/data/commands";
import { useUnmergedTasks } from "@/components/data/merging";
import { TaskLink } from "@/components/navigation/task-link";
import { FormDialog } from "@/components/ui/form-dialog";
import { plain, withInvisiblesShown } from "@/components/ui/format";
import type { TaskSummary } from "@/server/core/shapes";
import { awaitsMerge } from "@/server/core/state";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";

export function DeleteDialog({ root, onClose }: { root: TaskSummary; onClose: () => void }) {
  const router = useRouter();
  const deletion = useDeleteRun(root.id);
  const check = useUnmergedTasks(root.id);
  const unmerged = check.data ?? [];
  return (
    <FormDialog
      title={`Delete ${nameOf(root)}?`}
      confirm={unmerged.length > 0 || check.error ? "Delete it anyway" : "Delete the run"}
      decline="Keep it"
      busy={check.isPending || deletion.isPending}
      error={deletion.error}
      // By the time of the reply this component may have gone with its task, and would get no callback.
      onSubmit={() =>
        void deletion.mutateAsync().then(
          () => router.push("/runs"),
          () => {},
        )
      }
      onClose={onClose}
    >
      <p className="text-secondary">
        This deletes the transcripts, checkpoints and checkouts of the whole run, and cannot be undone. The files in
        your workspace and the git branches stay.
      </p>
      {check.error && (
        <p role="alert" className="rounded-md bg-amber-tint px-3 py-2 text-amber">
          It is not known whether the run has unmerged work. {check.error.message}
        </p>
      )}
      {unmerged.length > 0 && (
        <div role="alert" className="rounded-md bg-amber-tint px-3 py-2">
          <p className="font-semibold text-amber">{count(unmerged.length, "task has", "tasks have")} unmerged work</p>
          <ul className="mt-1 flex max-h-48 flex-col gap-1 overflow-y-auto wrap-anywhere">
            {unmerged.map((task) => (
              <li key={task.id}>
                <TaskLink taskId={task.id} tab="changes" onClick={onClose} className="font-medium underline">
                  {plain(nameOf(task))}
                </TaskLink>
                <p className="text-meta text-secondary">{withInvisiblesShown(fateOf(task))}</p>
              </li>
            ))}
          </ul>
        </div>
      )}
    </FormDialog>
  );
}

/** What deleting its run does to a task's unmerged work. */
function fateOf({ branch, mergeState }: TaskSummary): string {
  const skipped = mergeState?.skipped ?? 0;
  const onBranch = branch
    ? `Its branch ${branch} is kept, for you to merge with git.`
    : "It has no branch, so that work is lost.";
  return [
    awaitsMerge(mergeState) && onBranch,
    skipped > 0 && `Only its checkout has ${count(skipped, "piece")} of its work, which will be lost.`,
  ]
    .filter(Boolean)
    .join(" ");
}
