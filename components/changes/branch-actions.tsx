import { GitMerge } from "lucide-react";
import { useId, useState } from "react";
import { CommandButton } from "@/components/commands/command-button";
import { isLive } from "@/components/data/board";
import { useCan } from "@/components/data/me";
import type { Changes, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { BranchLine } from "./branch-line";
import { BranchMenu } from "./branch-menu";
import { DISCARD, MERGE } from "./commands";
import { DiscardDialog, discardsWork } from "./discard-dialog";
import { MergeDialog } from "./merge-dialog";

const STILL_LIVE = "The task is still live. Let it finish, or cancel it, before you merge or discard its work.";

type Props = { task: TaskSummary; range: StepRange; changes: Changes };

/** The end of the toolbar: how the task's branch stands, and what can be done with its changes. */
export function BranchActions({ task, range, changes }: Props) {
  const operates = useCan("operator");
  const [dialog, setDialog] = useState<"merge" | "discard" | null>(null);
  const close = () => setDialog(null);
  const reasonId = useId();
  const { merge } = changes;
  const live = isLive(task);
  const hasWork = discardsWork(task, changes);
  const whileLive = { disabled: live, "aria-describedby": live ? reasonId : undefined };
  return (
    <>
      <div className="flex min-w-0 grow items-center justify-end gap-2 has-[>output]:basis-100">
        <BranchLine task={task} merge={merge} />
        {operates && (hasWork || task.mergeState?.onDisk) && (
          <span title={live ? STILL_LIVE : undefined} className="flex gap-2">
            <CommandButton command={DISCARD} onRun={() => setDialog("discard")} {...whileLive}>
              {hasWork ? "Discard…" : "Remove its checkout…"}
            </CommandButton>
            {merge && (
              <CommandButton
                look={live ? "plain" : "tinted"}
                command={MERGE}
                onRun={() => setDialog("merge")}
                {...whileLive}
              >
                <GitMerge /> Merge…
              </CommandButton>
            )}
            <span id={reasonId} hidden>
              {STILL_LIVE}
            </span>
          </span>
        )}
        <BranchMenu task={task} range={range} changes={changes} />
      </div>
      {dialog === "merge" && <MergeDialog task={task} reviewed={merge} onClose={close} />}
      {dialog === "discard" && <DiscardDialog task={task} onClose={close} />}
    </>
  );
}
