import { Pause, Play, Square } from "lucide-react";
import { useState } from "react";
import { flatten, isLive, type Node } from "@/components/data/board";
import { useControlMany } from "@/components/data/commands";
import { setSelection } from "@/components/data/view";
import { Button } from "@/components/ui/button";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { ErrorNote } from "@/components/ui/notice";

/** A pause or a cancel reaches all under the selected tasks too, and says how many. */
export function SelectionBar({ listed, selected }: { listed: string[]; selected: Node[] }) {
  const control = useControlMany();
  const [cancelling, setCancelling] = useState(false);
  const ids = selected.map(({ task }) => task.id);
  const affected = [...new Set(selected.flatMap(flatten).map(({ task }) => task))].filter(isLive);
  const paused = affected.length > 0 && affected.every((task) => task.paused);

  return (
    <div className="flex shrink-0 flex-wrap gap-1.5 border-t bg-card p-2 *:grow">
      <Button look="link" onClick={() => setSelection(listed)}>
        Select all {listed.length}
      </Button>
      <Button
        disabled={affected.length === 0}
        onClick={() => control.mutate({ verb: paused ? "resume" : "pause", ids })}
      >
        {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"} {affected.length}
      </Button>
      <Button disabled={affected.length === 0} onClick={() => setCancelling(true)}>
        <Square /> Cancel {affected.length}
      </Button>
      <ErrorNote error={control.error} className="w-full" />
      {cancelling && (
        <CancelDialog
          title="Cancel the selected tasks?"
          tasks={affected.length}
          error={control.error}
          onCancel={(reason) => control.mutate({ verb: "cancel", ids, reason }, { onSuccess: () => setSelection([]) })}
          onClose={() => setCancelling(false)}
        />
      )}
    </div>
  );
}
