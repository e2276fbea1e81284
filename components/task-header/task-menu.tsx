import { Archive, ArchiveRestore, Download, Pin, PinOff, Trash2 } from "lucide-react";
import { useState } from "react";
import { useControl, useDeleteRun } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useSubtree, useTask } from "@/components/data/tasks";
import { MOST_PINS, usePins } from "@/components/data/view";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { navigate } from "@/components/ui/link";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import { nameOf, type TaskSummary } from "@/server/core/views";

export function TaskMenu({ task }: { task: TaskSummary }) {
  const { pins, togglePin } = usePins();
  const [root, run] = [useTask(task.rootId), useSubtree(task.rootId)];
  const [control, deletion] = [useControl(task.rootId), useDeleteRun(task.rootId)];
  const [deleting, setDeleting] = useState(false);
  const pinned = pins.includes(task.id);
  const full = !pinned && pins.length >= MOST_PINS;
  const canClear = useCan("operator") && run?.live === 0;

  return (
    <>
      <ErrorNote error={control.error} />
      <Menu label="More actions">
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
        {Object.entries({ markdown: "Markdown", json: "JSON" }).map(([format, name]) => (
          <a
            key={format}
            download
            data-command={`export-${format}`}
            href={`/api/tasks/${task.rootId}/export?format=${format}`}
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
              onClick={() => control.mutate({ verb: root?.archived ? "unarchive" : "archive" })}
            >
              {root?.archived ? <ArchiveRestore /> : <Archive />} {root?.archived ? "Restore" : "Archive"} the run
            </button>
            <button type="button" data-command="delete" className={MENU_ITEM} onClick={() => setDeleting(true)}>
              <Trash2 /> Delete the run…
            </button>
          </>
        )}
      </Menu>
      {deleting && root && (
        <Dialog title={`Delete ${nameOf(root)}?`} onClose={() => setDeleting(false)}>
          <p className="text-secondary">
            This deletes the transcripts of the whole run, and cannot be undone. Its files and git branches stay.
          </p>
          <ErrorNote error={deletion.error} className="mt-2" />
          <div className="mt-3 flex justify-end gap-2">
            <Button size="form" onClick={() => setDeleting(false)}>
              Keep it
            </Button>
            <Button
              size="form"
              look="primary"
              onClick={() =>
                void deletion.mutateAsync().then(
                  () => navigate("/runs"),
                  () => {},
                )
              }
            >
              Delete the run
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
