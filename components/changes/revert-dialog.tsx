import { useState } from "react";
import { useCommand } from "@/components/commands/use-command";
import { isLive } from "@/components/data/board";
import { useCan } from "@/components/data/me";
import { useChangesToConfirm, useRevert } from "@/components/data/merging";
import type { ChangedFile } from "@/server/core/changes";
import { filesAt } from "@/server/core/files-at";
import type { TaskSummary } from "@/server/core/shapes";
import { awaitsMerge } from "@/server/core/state";
import { count } from "@/server/core/text";
import { REVERT_FILE } from "./commands";
import { ConfirmDialog, PathList } from "./confirm-dialog";
import { shownPath } from "./files";

/** The most paths that a request can name. */
const MOST_PATHS = 10_000;

/** Work that has been merged or discarded is no longer the task's to take back. */
export function useCanRevert(task: TaskSummary): boolean {
  const operates = useCan("operator");
  const { isolated, mergeState } = task;
  return operates && (!isolated || isLive(task) || (awaitsMerge(mergeState) && Boolean(mergeState?.onDisk)));
}

/** Reverts one file. The dialog is kept apart from the file's header, which unmounts when it scrolls away. */
export function useFileRevert(task: TaskSummary, current: ChangedFile | undefined) {
  const canRevert = useCanRevert(task);
  const [path, setPath] = useState<string | null>(null);
  useCommand(REVERT_FILE, () => setPath(current?.path ?? null), canRevert);
  return {
    askToRevert: canRevert ? setPath : null,
    revertDialog: path !== null && <RevertDialog task={task} path={path} onClose={() => setPath(null)} />,
  };
}

function effectOn({ status, oldPath = "", uncertain, subagents }: ChangedFile) {
  const aside = { added: "is deleted", deleted: "comes back", modified: "is changed back", renamed: "is moved back" }[
    status
  ];
  const cautions = [
    status === "renamed" && `To ${oldPath}.`,
    uncertain && "Some of this change may be someone else’s.",
    subagents.length > 0 && "Its subagents’ work on this file goes too.",
  ];
  return { aside, below: cautions.filter(Boolean).join(" ") };
}

/** With no `path`, it reverts every file. */
export function RevertDialog({ task, path, onClose }: { task: TaskSummary; path: string | null; onClose: () => void }) {
  const facts = useChangesToConfirm(task.id);
  const reverting = useRevert(task.id);
  const changed = facts.data?.files ?? [];
  const files = path === null ? changed : filesAt(path, changed);
  // The files are named, so that one which the task changes while this is open is not reverted unseen.
  const paths = files.length > MOST_PATHS ? undefined : files.map((file) => file.path);
  const these = path === null || files.length > 1 ? "these files" : "this file";
  return (
    <ConfirmDialog
      title={path === null ? "Revert all files?" : `Revert ${shownPath(path)}?`}
      confirm={files.length > 1 ? `Revert ${count(files.length, "file")}` : "Revert"}
      decline="Keep the changes"
      disabled={facts.isSuccess && files.length === 0}
      facts={facts}
      sending={reverting}
      onSubmit={() => reverting.mutate({ paths }, { onSuccess: onClose })}
      onClose={onClose}
    >
      {facts.isSuccess && files.length === 0 && (
        <p className="text-secondary">Taken together, the task’s steps leave nothing to revert in {these}.</p>
      )}
      {files.length > 0 && (
        <p className="text-secondary">
          This takes back all of the task’s changes to {these}, whichever steps are shown, and the task is told.{" "}
          {task.isolated
            ? `Only its checkout changes. Any edits that you made there to ${these} go too.`
            : "Edits that others made stay, but for any saved while one of its commands ran."}
        </p>
      )}
      <PathList
        title={`${count(files.length, "file")} to revert`}
        rows={files.map((file) => ({ path: file.path, ...effectOn(file) }))}
      />
    </ConfirmDialog>
  );
}
