import { useState, type ComponentProps, type ReactNode } from "react";
import { useChangesToConfirm, useMerge, useResolve } from "@/components/data/merging";
import { Field } from "@/components/ui/field";
import { hasMod, isEnter } from "@/components/ui/keys";
import type { Changes, MergePreview } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { Target } from "./branch-line";
import { ConfirmDialog, fileRows, Name, PathList, pathRows, skippedRows } from "./confirm-dialog";
import { shownPath } from "./files";
import { SourceInTheWay } from "./fork-source";
import { RevertDialog } from "./revert-dialog";

type Props = {
  task: TaskSummary;
  /** The preview that the tab has. */
  reviewed: MergePreview | null;
  onClose: () => void;
};

export function MergeDialog({ task, reviewed, onClose }: Props) {
  const [atOpening] = useState(reviewed);
  const facts = useChangesToConfirm(task.id);
  const merging = useMerge(task.id);
  const resolving = useResolve(task.id);
  const [sourceToRevert, setSourceToRevert] = useState<TaskSummary | null>(null);
  const changes = facts.data;
  const merge = changes ? changes.merge : atOpening;
  const conflicts = Boolean(merge?.conflicts.length);
  const offersResolving = conflicts && task.can.resume;

  function submit(value: (name: string) => string): void {
    if (!merge || facts.isFetching || merging.isPending) return;
    if (conflicts) return resolving.mutate(undefined, { onSuccess: onClose });
    const message = value("message").trim();
    const request = {
      version: merge.version,
      message: message && message !== merge.message.trim() ? message : undefined,
      squash: merge.mustSquash || value("squash") !== "",
      deleteIgnored: merge.keepsCheckout || value("keep") ? [] : merge.ignored,
    };
    merging.mutate(request, { onSuccess: onClose });
  }

  return (
    <>
      <ConfirmDialog
        title={
          conflicts
            ? `The work of ${shownPath(nameOf(task))} has conflicts`
            : `Merge the work of ${shownPath(nameOf(task))}?`
        }
        confirm={offersResolving ? "Have it resolve the conflicts" : "Merge"}
        decline="Not now"
        disabled={!merge || (conflicts && !offersResolving)}
        facts={facts}
        sending={conflicts ? resolving : merging}
        onSubmit={submit}
        onClose={onClose}
      >
        {!merge && <p className="text-secondary">It has no unmerged work any more.</p>}
        {merge && conflicts && <Conflicts task={task} merge={merge} />}
        {merge && !conflicts && changes && (
          <>
            {merge.version !== atOpening?.version && (
              <p role="alert" className="rounded-md bg-amber-tint px-3 py-2 text-meta text-amber">
                Its changes are no longer the ones that you were looking at. This is what would be merged now.
              </p>
            )}
            {task.forkedFrom && <SourceInTheWay sourceId={task.forkedFrom.taskId} onRevert={setSourceToRevert} />}
            <CleanMerge task={task} changes={changes} merge={merge} />
          </>
        )}
      </ConfirmDialog>
      {sourceToRevert && (
        <RevertDialog
          task={sourceToRevert}
          path={null}
          onClose={() => {
            setSourceToRevert(null);
            merging.reset();
          }}
        />
      )}
    </>
  );
}

function Conflicts({ task, merge }: { task: TaskSummary; merge: MergePreview }) {
  return (
    <>
      <p className="text-secondary">
        It cannot be merged yet, since <Target merge={merge} /> has changed in the same places.
      </p>
      <PathList title={`${count(merge.conflicts.length, "file")} in conflict`} rows={pathRows(merge.conflicts)} />
      <p className="text-secondary">
        {task.can.resume
          ? "The task can resolve them in its checkout. Nothing is merged until you have reviewed its work again."
          : "This task cannot be continued, so merge its branch with git."}
      </p>
    </>
  );
}

function CleanMerge({ task, changes, merge }: { task: TaskSummary; changes: Changes; merge: MergePreview }) {
  return (
    <>
      <p className="text-secondary">
        {task.branch ? <Name>{task.branch}</Name> : "Its work"} merges cleanly into <Target merge={merge} />.
        {merge.intoTask && " It becomes part of that task’s work, and your own files stay as they are."}
      </p>
      <PathList title={`${count(changes.files.length, "file")} to merge`} rows={fileRows(changes.files)} />
      {!merge.intoTask && <CommitFields merge={merge} />}
      {merge.keepsCheckout ? (
        <PathList
          title="A branch cannot hold these. They are not merged, so its checkout is kept."
          rows={skippedRows(changes.skipped)}
        />
      ) : (
        <CheckoutFate ignored={merge.ignored} />
      )}
    </>
  );
}

function CommitFields({ merge: { message, commits, mustSquash, into } }: { merge: MergePreview }) {
  const [wantsSquash, setWantsSquash] = useState(false);
  const squashes = mustSquash || wantsSquash;
  const ifNotSquashed = `Its ${commits === 1 ? "commit is" : `${count(commits, "commit")} are`} kept. A merge commit with this message is added if you edit the message, or if ${shownPath(into)} has moved.`;
  return (
    <>
      <Field label="Commit message">
        {(id) => (
          <textarea
            id={id}
            name="message"
            required
            defaultValue={message}
            onKeyDown={(event) => isEnter(event) && hasMod(event) && event.currentTarget.form?.requestSubmit()}
            className="field block field-sizing-content max-h-40 min-h-14 py-1.5"
          />
        )}
      </Field>
      <Checkbox
        name="squash"
        label="Squash into one commit"
        checked={squashes}
        disabled={mustSquash}
        onChange={({ target }) => setWantsSquash(target.checked)}
      >
        {mustSquash
          ? `Its history does not follow from that of ${shownPath(into)}, so it can only land as one commit.`
          : squashes
            ? "Its work lands as one commit, with this message."
            : ifNotSquashed}
      </Checkbox>
    </>
  );
}

function CheckoutFate({ ignored }: { ignored: string[] }) {
  const [keeps, setKeeps] = useState(false);
  if (ignored.length === 0)
    return <p className="text-meta text-muted">Its checkout and its branch are removed afterwards.</p>;
  return (
    <>
      <PathList
        title={`Git ignores these, so they ${keeps ? "stay in" : "are deleted with"} its checkout`}
        rows={pathRows(ignored)}
      />
      <Checkbox
        name="keep"
        label="Keep the checkout"
        checked={keeps}
        onChange={({ target }) => setKeeps(target.checked)}
      >
        You can remove it later.
      </Checkbox>
    </>
  );
}

function Checkbox({
  label,
  children,
  ...input
}: Omit<ComponentProps<"input">, "children"> & { label: string; children: ReactNode }) {
  return (
    <div>
      <label className="flex w-fit items-center gap-2 font-medium max-md:min-h-9">
        <input type="checkbox" className="size-3.5 accent-accent-solid" {...input} />
        {label}
      </label>
      <p className="pl-5.5 text-meta wrap-anywhere text-muted">{children}</p>
    </div>
  );
}
