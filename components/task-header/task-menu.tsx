import { Archive, ArchiveRestore, Cpu, Download, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { CommandMenuItem } from "@/components/commands/command-button";
import type { Command } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { useArchive } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { MOST_PINS, usePins } from "@/components/data/pins";
import { prepare } from "@/components/data/requests";
import { useSubtree, useTask } from "@/components/data/tasks";
import { RewindMenuItems } from "@/components/rewinds/menu-items";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { ARCHIVE, CHANGE_MODEL, DELETE_RUN, EXPORT_JSON, EXPORT_MARKDOWN, PIN, RENAME } from "./commands";
import { DeleteDialog } from "./delete-dialog";
import { ModelDialog } from "./model-dialog";
import { RenameDialog } from "./rename-dialog";

function ExportLink({ command, href }: { command: Command; href: string }) {
  const link = useRef<HTMLAnchorElement>(null);
  // A browser starts a download only through a link.
  useCommand(command, () => link.current?.click());
  return (
    <a ref={link} download href={href} className={MENU_ITEM}>
      <Download /> {command.label}
    </a>
  );
}

export function TaskMenu({ task }: { task: TaskSummary }) {
  const { pins, togglePin } = usePins();
  const root = useTask(task.rootId);
  const run = useSubtree(task.rootId);
  const archive = useArchive(task.rootId);
  const [dialog, setDialog] = useState<"rename" | "model" | "delete" | null>(null);
  const close = () => setDialog(null);
  const operates = useCan("operator");
  const pinned = pins.includes(task.id);
  const full = !pinned && pins.length >= MOST_PINS;
  const exportUrl = (format: "markdown" | "json") =>
    prepare("GET /tasks/:id/export", { params: { id: task.rootId }, query: { format } }).url;
  const canClear = operates && run?.live === 0;

  return (
    <>
      <ErrorNote error={archive.error} />
      <Menu label="More actions">
        {operates && (
          <CommandMenuItem command={RENAME} onRun={() => setDialog("rename")}>
            <Pencil /> Rename…
          </CommandMenuItem>
        )}
        {operates && !task.external && (
          <CommandMenuItem command={CHANGE_MODEL} onRun={() => setDialog("model")}>
            <Cpu /> Change the model…
          </CommandMenuItem>
        )}
        {operates && <RewindMenuItems task={task} />}
        <CommandMenuItem command={PIN} disabled={full} onRun={() => togglePin(task.id)}>
          {pinned ? <PinOff /> : <Pin />}{" "}
          {pinned ? "Unpin" : full ? `${MOST_PINS} tasks are pinned already` : "Pin side by side"}
        </CommandMenuItem>
        <ExportLink command={EXPORT_MARKDOWN} href={exportUrl("markdown")} />
        <ExportLink command={EXPORT_JSON} href={exportUrl("json")} />
        {canClear && (
          <>
            <CommandMenuItem command={ARCHIVE} onRun={() => archive.mutate(root?.archived ? "unarchive" : "archive")}>
              {root?.archived ? <ArchiveRestore /> : <Archive />} {root?.archived ? "Restore" : "Archive"} the run
            </CommandMenuItem>
            <CommandMenuItem command={DELETE_RUN} onRun={() => setDialog("delete")}>
              <Trash2 /> Delete the run…
            </CommandMenuItem>
          </>
        )}
      </Menu>
      {dialog === "rename" && <RenameDialog task={task} onClose={close} />}
      {dialog === "model" && <ModelDialog task={task} onClose={close} />}
      {dialog === "delete" && root && <DeleteDialog root={root} onClose={close} />}
    </>
  );
}
