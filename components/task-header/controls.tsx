import { Flag, Pause, Play, Square } from "lucide-react";
import { useState } from "react";
import { CommandButton } from "@/components/commands/command-button";
import { isEnding, isLive, type Board } from "@/components/data/board";
import { useControl, type ControlVerb } from "@/components/data/controls";
import { liveTasksFrom, useBoard } from "@/components/data/tasks";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { CANCEL, PAUSE, RESUME, WRAP_UP } from "./commands";

/** A button's label. It is hidden in a narrow pane on a wide screen, which leaves the icon. */
const ButtonLabel = ({ children }: { children: string }) => <span className="md:@max-xl:sr-only">{children}</span>;

/** What the controls can do to a task and those under it. Null if nothing there is left to control. */
function reachOf(board: Board, task: TaskSummary) {
  const live = liveTasksFrom(board, task.id);
  const reached = live.filter((each) => !isEnding(each));
  if (reached.length === 0) return null;
  const pausable = reached.filter(({ can }) => can.pause);
  return {
    affected: live.length,
    paused:
      isLive(task) && task.can.pause ? task.paused : pausable.length > 0 && pausable.every(({ paused }) => paused),
    canPause: pausable.length > 0,
    canWrapUp: reached.some(({ can }) => can.steer),
    canCancel: reached.some(({ can }) => can.stop !== false),
  };
}

/** Pause, wrap up and cancel. Each acts on the task and every live one under it, also when it has ended itself. */
export function Controls({ task }: { task: TaskSummary }) {
  const reach = useBoard((board) => reachOf(board, task));
  return reach && <ControlButtons task={task} {...reach} />;
}

type Props = { task: TaskSummary } & NonNullable<ReturnType<typeof reachOf>>;

function ControlButtons({ task, affected, paused, canPause, canWrapUp, canCancel }: Props) {
  const control = useControl([task.id]);
  const [confirming, setConfirming] = useState(false);
  const below = affected - Number(isLive(task));
  const others = `the ${count(below, "live task")} under`;
  const reach = !isLive(task) ? `${others} this one` : below > 0 ? `this task and ${others} it` : "this task";
  const tally = below > 0 && <span className="font-normal text-muted md:@max-xl:sr-only">{affected}</span>;
  const isSending = (verb: ControlVerb) => control.isPending && control.variables.verb === verb;
  const sends = (verb: ControlVerb) => ({
    busy: isSending(verb),
    onRun: () => control.mutate({ verb }),
  });

  return (
    <div className="flex shrink-0 items-center gap-1.5 max-md:grid max-md:grow max-md:grid-flow-col max-[28rem]:[&>button>svg]:hidden">
      <ErrorNote error={confirming ? null : control.error} className="max-w-64" />
      {paused ? (
        <CommandButton look="tinted" title={`Resumes ${reach}`} command={RESUME} {...sends("resume")}>
          <Play /> <ButtonLabel>Resume</ButtonLabel>
        </CommandButton>
      ) : (
        canPause && (
          <CommandButton title={`Pauses ${reach} before the next step`} command={PAUSE} {...sends("pause")}>
            <Pause /> <ButtonLabel>Pause</ButtonLabel> {tally}
          </CommandButton>
        )
      )}
      {canWrapUp && (
        <CommandButton title={`Has ${reach} write up the work so far`} command={WRAP_UP} {...sends("wrap-up")}>
          <Flag /> <ButtonLabel>{task.wrappingUp ? "Wrapping up" : "Wrap up"}</ButtonLabel> {tally}
        </CommandButton>
      )}
      {canCancel && (
        <CommandButton command={CANCEL} title={`Stops ${reach} at once`} onRun={() => setConfirming(true)}>
          <Square /> <ButtonLabel>Cancel</ButtonLabel> {tally}
        </CommandButton>
      )}
      {confirming && (
        <CancelDialog
          title={isLive(task) ? `Cancel ${nameOf(task)}?` : `Cancel the tasks under ${nameOf(task)}?`}
          tasks={affected}
          busy={isSending("cancel")}
          error={control.error}
          onCancel={(reason) => control.mutate({ verb: "cancel", reason }, { onSuccess: () => setConfirming(false) })}
          onClose={() => setConfirming(false)}
        />
      )}
    </div>
  );
}
