import { Megaphone, Pause, Play, X } from "lucide-react";
import { useState } from "react";
import { isLive, type Node } from "@/components/data/board";
import { useControlMany } from "@/components/data/commands";
import { Button } from "@/components/ui/button";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/views";
import { BroadcastDialog } from "./broadcast-dialog";

const subtreeOf = (node: Node): TaskSummary[] => [node.task, ...node.children.flatMap(subtreeOf)];

type Props = { nodes: Node[]; selection: Set<string>; onChange: (selection: Set<string>) => void };

/** A message goes to the selected tasks alone. A pause or a cancel reaches all under them too, and says how many. */
export function SelectionBar({ nodes, selection, onChange }: Props) {
  const control = useControlMany();
  const [recipients, setRecipients] = useState<TaskSummary[] | null>(null);
  const [cancelling, setCancelling] = useState(false);
  const live = nodes.filter(({ task }) => isLive(task));
  const selected = live.filter(({ task }) => selection.has(task.id));
  const ids = selected.map(({ task }) => task.id);
  const affected = [...new Set(selected.flatMap(subtreeOf))].filter(isLive);
  const paused = affected.length > 0 && affected.every((task) => task.paused);
  const all = selected.length === live.length;

  return (
    <div className="shrink-0 border-t bg-card p-2">
      <p className="mb-1 flex items-center justify-between pl-1 text-meta text-secondary">
        {selected.length} selected
        <Button look="link" size="small" onClick={() => onChange(new Set(all ? [] : live.map(({ task }) => task.id)))}>
          {all ? "Select none" : `Select all ${live.length}`}
        </Button>
      </p>
      <fieldset
        aria-label="Act on the selection"
        disabled={selected.length === 0}
        className="flex gap-1.5 *:grow *:px-1.5"
      >
        <Button look="tinted" onClick={() => setRecipients(selected.map(({ task }) => task))}>
          <Megaphone /> Message {selected.length}
        </Button>
        <Button onClick={() => control.mutate({ verb: paused ? "resume" : "pause", ids })}>
          {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"} {affected.length}
        </Button>
        <Button onClick={() => setCancelling(true)}>
          <X /> Cancel {affected.length}
        </Button>
      </fieldset>
      <ErrorNote error={control.error} className="mt-2" />
      {recipients && <BroadcastDialog tasks={recipients} onClose={() => setRecipients(null)} />}
      {cancelling && (
        <CancelDialog
          title="Cancel the selected tasks?"
          tasks={affected.length}
          error={control.error}
          onCancel={(reason) =>
            control.mutate({ verb: "cancel", ids, reason }, { onSuccess: () => setCancelling(false) })
          }
          onClose={() => setCancelling(false)}
        />
      )}
    </div>
  );
}
