import { useChangesToConfirm, useDiscard } from "@/components/data/merging";
import type { Changes } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { ConfirmDialog, fileRows, Name, PathList, pathRows, skippedRows } from "./confirm-dialog";
import { shownPath } from "./files";

/** Whether a discard would throw the task's work away, and not just tidy up after it. */
export const discardsWork = ({ mergeState }: TaskSummary, changes: Changes | undefined): boolean =>
  Boolean(changes?.merge) || (hasUnmergedWork(mergeState) && mergeState?.status !== "merged");

export function DiscardDialog({ task, onClose }: { task: TaskSummary; onClose: () => void }) {
  const facts = useChangesToConfirm(task.id);
  const discarding = useDiscard(task.id);
  const name = shownPath(nameOf(task));
  const discards = discardsWork(task, facts.data);
  return (
    <ConfirmDialog
      title={discards ? `Discard the work of ${name}?` : `Remove the checkout of ${name}?`}
      confirm={discards ? "Discard its work" : "Remove its checkout"}
      decline="Keep it"
      facts={facts}
      sending={discarding}
      onSubmit={() => discarding.mutate({ version: facts.data?.version }, { onSuccess: onClose })}
      onClose={onClose}
    >
      {facts.data && <Losses task={task} changes={facts.data} />}
    </ConfirmDialog>
  );
}

function Losses({ task: { branch, mergeState }, changes }: { task: TaskSummary; changes: Changes }) {
  const { files, skipped, ignored, merge, checkout } = changes;
  // A merge that a person has undone still has the status "merged".
  const isStillMerged = mergeState?.status === "merged" && !merge;
  return (
    <>
      <p className="text-secondary">
        This deletes {checkout && "its checkout"}
        {checkout && branch && " and "}
        {branch && (
          <>
            its branch <Name>{branch}</Name>
          </>
        )}
        , and cannot be undone. Its transcript stays{isStillMerged && ", and so does its merged work"}.
      </p>
      {merge && (
        <PathList title={`Its unmerged changes to ${count(files.length, "file")} are lost`} rows={fileRows(files)} />
      )}
      <PathList title="Work that only its checkout has is lost" rows={skippedRows(skipped)} />
      <PathList title="These files that git ignores are lost" rows={pathRows(ignored)} />
      {checkout && (
        <p className="text-meta text-muted">
          The checkout is at <Name>{checkout}</Name>
        </p>
      )}
    </>
  );
}
