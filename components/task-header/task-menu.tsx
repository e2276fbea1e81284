import { Archive, ArchiveRestore, Cpu, Download, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { useState } from "react";
import { useArchive, useDeleteRun } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { prepare } from "@/components/data/requests";
import { useSubtree, useTask } from "@/components/data/tasks";
import { MOST_PINS, usePins } from "@/components/data/view";
import { FormDialog } from "@/components/ui/form-dialog";
import { navigate } from "@/components/ui/link";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { ModelDialog } from "./model-dialog";
import { RenameDialog } from "./rename-dialog";

const EXPORTS = [
  { format: "markdown", name: "Markdown" },
  { format: "json", name: "JSON" },
] as const;

export function TaskMenu({ task }: { task: TaskSummary }) {
  const { pins, togglePin } = usePins();
  const root = useTask(task.rootId);
  const run = useSubtree(task.rootId);
  const archive = useArchive(task.rootId);
  const deletion = useDeleteRun(task.rootId);
  const [dialog, setDialog] = useState<"rename" | "model" | "delete" | null>(null);
  const close = () => setDialog(null);
  const operates = useCan("operator");
  const pinned = pins.includes(task.id);
  const full = !pinned && pins.length >= MOST_PINS;
  const canClear = operates && run?.live === 0;

  return (
    <>
      <ErrorNote error={archive.error} />
      <Menu label="More actions">
        {operates && (
          <button type="button" data-command="rename" className={MENU_ITEM} onClick={() => setDialog("rename")}>
            <Pencil /> Rename…
          </button>
        )}
        {operates && !task.external && (
          <button type="button" data-command="change-model" className={MENU_ITEM} onClick={() => setDialog("model")}>
            <Cpu /> Change the model…
          </button>
        )}
        <button
          type="button"
          data-command="pin"
          disabled={full}
          className={MENU_ITEM}
          onClick={() => togglePin(task.id)}
        >
          {pinned ? <PinOff /> : <Pin />}{" "}
          {pinned ? "Unpin" : full ? `${MOST_PINS} tasks are pinned already` : "Pin side by side"}
        </button>
        {EXPORTS.map(({ format, name }) => (
          <a
            key={format}
            download
            data-command={`export-${format}`}
            href={prepare("GET /tasks/:id/export", { params: { id: task.rootId }, query: { format } }).url}
            className={MENU_ITEM}
          >
            <Download /> Export the run as {name}
          </a>
        ))}
        {canClear && (
          <>
            <button
              type="button"
              data-command="archive"
              className={MENU_ITEM}
              onClick={() => archive.mutate(root?.archived ? "unarchive" : "archive")}
            >
              {root?.archived ? <ArchiveRestore /> : <Archive />} {root?.archived ? "Restore" : "Archive"} the run
            </button>
            <button type="button" data-command="delete" className={MENU_ITEM} onClick={() => setDialog("delete")}>
              <Trash2 /> Delete the run…
            </button>
          </>
        )}
      </Menu>
      {dialog === "rename" && <RenameDialog task={task} onClose={close} />}
      {dialog === "model" && <ModelDialog task={task} onClose={close} />}
      {dialog === "delete" && root && (
        <FormDialog
          title={`Delete ${nameOf(root)}?`}
          confirm="Delete the run"
          decline="Keep it"
          busy={deletion.isPending}
          error={deletion.error}
          // By the time of the reply this component may have gone with its task, and would get no callback.
          onSubmit={() =>
            void deletion.mutateAsync().then(
              () => navigate("/runs"),
              () => {},
            )
          }
          onClose={close}
        >
          <p className="text-secondary">
            This deletes the transcripts of the whole run, and cannot be undone. Its files and git branches stay.
          </p>
        </FormDialog>
      )}
    </>
  );
}
