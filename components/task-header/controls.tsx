import { Flag, Pause, Play, Square } from "lucide-react";
import { useState } from "react";
import { useControl } from "@/components/data/commands";
import { useSubtree } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { ErrorNote } from "@/components/ui/notice";
import { count } from "@/server/core/text";
import { nameOf, type TaskSummary } from "@/server/core/views";

/** In a narrow pane on a wide screen, the icon stands alone. */
const Word = ({ children }: { children: string }) => <span className="md:@max-xl:sr-only">{children}</span>;

/** Pause, wrap up and cancel. Each acts on the task and every live one under it. */
export function Controls({ task }: { task: TaskSummary }) {
  const control = useControl(task.id);
  const affected = useSubtree(task.id)?.live ?? 1;
  const [confirming, setConfirming] = useState(false);
  const reach = affected > 1 ? `this task and the ${count(affected - 1, "live task")} under it` : "this task";
  const tally = affected > 1 && <span className="font-normal text-muted md:@max-xl:sr-only">{affected}</span>;

  return (
    <div className="flex shrink-0 items-center gap-1.5 max-md:order-last max-md:grid max-md:w-full max-md:auto-cols-fr max-md:grid-flow-col">
      <ErrorNote error={confirming ? null : control.error} className="max-w-64" />
      {task.paused ? (
        <Button
          data-command="resume"
          look="tinted"
          title={`Resumes ${reach}`}
          onClick={() => control.mutate({ verb: "resume" })}
        >
          <Play /> <Word>Resume</Word>
        </Button>
      ) : (
        task.can.pause && (
          <Button
            data-command="pause"
            title={`Holds ${reach} before the next step`}
            onClick={() => control.mutate({ verb: "pause" })}
          >
            <Pause /> <Word>Pause</Word> {tally}
          </Button>
        )
      )}
      {task.can.steer && (
        <Button
          data-command="wrap-up"
          title={`Has ${reach} write up the work so far`}
          onClick={() => control.mutate({ verb: "wrap-up" })}
        >
          <Flag /> <Word>{task.wrappingUp ? "Wrapping up" : "Wrap up"}</Word> {tally}
        </Button>
      )}
      {task.can.stop !== false && (
        <Button data-command="cancel" title={`Stops ${reach} at once`} onClick={() => setConfirming(true)}>
          <Square /> <Word>Cancel</Word> {tally}
        </Button>
      )}
      {confirming && (
        <CancelDialog
          title={`Cancel ${nameOf(task)}?`}
          tasks={affected}
          error={control.error}
          onCancel={(reason) => control.mutate({ verb: "cancel", reason }, { onSuccess: () => setConfirming(false) })}
          onClose={() => setConfirming(false)}
        />
      )}
    </div>
  );
}
