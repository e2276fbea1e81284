import { Flag, Pause, Play, X } from "lucide-react";
import { useState } from "react";
import { nameOf } from "@/components/data/board";
import { useControl } from "@/components/data/commands";
import { useSubtree } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ErrorNote } from "@/components/ui/notice";
import { count } from "@/server/core/text";
import type { TaskSummary } from "@/server/core/views";

/** Pause, wrap up and cancel. Each acts on the task and every live one under it. */
export function Controls({ task }: { task: TaskSummary }) {
  const control = useControl(task.id);
  const affected = useSubtree(task.id)?.live ?? 1;
  const [confirming, setConfirming] = useState(false);
  const [reason, setReason] = useState("");
  const reach = affected > 1 ? `this task and the ${count(affected - 1, "live task")} under it` : "this task";
  const tally = affected > 1 && <span className="font-normal text-muted">{affected}</span>;

  return (
    <div className="flex shrink-0 items-center gap-1.5 max-md:grid max-md:w-full max-md:grid-cols-3">
      <ErrorNote error={confirming ? null : control.error} className="max-w-64 max-md:col-span-3" />
      {task.paused ? (
        <Button look="tinted" title={`Resumes ${reach}`} onClick={() => control.mutate({ verb: "resume" })}>
          <Play /> Resume
        </Button>
      ) : (
        <Button title={`Holds ${reach} before the next step`} onClick={() => control.mutate({ verb: "pause" })}>
          <Pause /> Pause
        </Button>
      )}
      <Button title={`Has ${reach} write up the work so far`} onClick={() => control.mutate({ verb: "wrap-up" })}>
        <Flag /> {task.wrappingUp ? "Wrapping up" : "Wrap up"}
      </Button>
      <Button title={`Stops ${reach} at once`} onClick={() => setConfirming(true)}>
        <X /> Cancel {tally}
      </Button>
      {confirming && (
        <Dialog title={`Cancel ${nameOf(task)}?`} onClose={() => setConfirming(false)}>
          <form
            className="flex flex-col gap-3"
            onSubmit={(event) => {
              event.preventDefault();
              control.mutate(
                { verb: "cancel", reason: reason.trim() || undefined },
                { onSuccess: () => setConfirming(false) },
              );
            }}
          >
            <p className="text-secondary">
              This stops {reach} at once. The work so far is kept, and you can continue it later.
            </p>
            <input
              aria-label="Reason"
              placeholder={task.parentId ? "Why? Its parent is told (optional)" : "Why? (optional)"}
              value={reason}
              onChange={(event) => setReason(event.target.value)}
              className="field"
            />
            <ErrorNote error={control.error} />
            <div className="flex justify-end gap-2">
              <Button size="form" onClick={() => setConfirming(false)}>
                Keep it running
              </Button>
              <Button size="form" look="primary" type="submit">
                Cancel {count(affected, "task")}
              </Button>
            </div>
          </form>
        </Dialog>
      )}
    </div>
  );
}
