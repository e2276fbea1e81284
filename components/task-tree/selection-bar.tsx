import { Pause, Play, Square } from "lucide-react";
import { useState } from "react";
import { flatten, isEnding, isLive, type Node } from "@/components/data/board";
import { useControl } from "@/components/data/controls";
import { setSelection } from "@/components/data/selection";
import { Button } from "@/components/ui/button";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { ErrorNote } from "@/components/ui/notice";

/** Pauses, resumes or cancels the selected tasks and all their descendants. Each button counts the tasks it affects. */
export function SelectionBar({ listed, selected }: { listed: string[]; selected: Node[] }) {
  const control = useControl(selected.map(({ task }) => task.id));
  const [cancelling, setCancelling] = useState(false);
  const reached = new Set(selected.flatMap(flatten).map(({ task }) => task));
  const affected = [...reached].filter((task) => isLive(task) && !isEnding(task));
  const paused = affected.every((task) => task.paused);

  return (
    <div className="flex shrink-0 flex-wrap gap-1.5 border-t bg-card p-2 *:grow">
      <Button look="link" onClick={() => setSelection(listed)}>
        Select all {listed.length}
      </Button>
      {affected.length > 0 && (
        <>
          <Button busy={control.isPending} onClick={() => control.mutate({ verb: paused ? "resume" : "pause" })}>
            {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"} {affected.length}
          </Button>
          <Button onClick={() => setCancelling(true)}>
            <Square /> Cancel {affected.length}
          </Button>
        </>
      )}
      <ErrorNote error={control.error} className="w-full" />
      {cancelling && (
        <CancelDialog
          title="Cancel the selected tasks?"
          tasks={affected.length}
          busy={control.isPending}
          error={control.error}
          onCancel={(reason) => control.mutate({ verb: "cancel", reason }, { onSuccess: () => setSelection([]) })}
          onClose={() => setCancelling(false)}
        />
      )}
    </div>
  );
}
