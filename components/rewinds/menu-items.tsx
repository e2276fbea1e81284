import { CircleHelp, GitFork, History, Undo2 } from "lucide-react";
import { CommandMenuItem } from "@/components/commands/command-button";
import { defineCommand } from "@/components/commands/registry";
import { askToFork, askToRewind, askToUndo } from "@/components/data/rewinds";
import type { TaskSummary } from "@/server/core/shapes";

const group = "This task";

const REWIND = defineCommand({ group, label: "Rewind to a step…", keys: ["B"], forOperators: true });
const FORK = defineCommand({ group, label: "Fork from a step…", keys: ["Y"], forOperators: true });
const UNDO = defineCommand({ group, label: "Undo or redo the rewind…", forOperators: true });
const WHY_NOT = defineCommand({ group, label: "Why no rewind or fork?", forOperators: true });

/** The items of a task's menu that take it back. They are in the palette too. */
export function RewindMenuItems({ task: { id, external, step, lastRewind } }: { task: TaskSummary }) {
  if (external)
    return (
      <CommandMenuItem command={WHY_NOT} onRun={() => askToRewind(id)}>
        <CircleHelp /> {WHY_NOT.label}
      </CommandMenuItem>
    );
  return (
    <>
      <CommandMenuItem command={REWIND} disabled={step === 0} onRun={() => askToRewind(id)}>
        <History /> {REWIND.label}
      </CommandMenuItem>
      {lastRewind && (
        <CommandMenuItem command={UNDO} onRun={() => askToUndo(id)}>
          <Undo2 /> {UNDO.label}
        </CommandMenuItem>
      )}
      <CommandMenuItem command={FORK} disabled={step === 0} onRun={() => askToFork(id)}>
        <GitFork /> {FORK.label}
      </CommandMenuItem>
    </>
  );
}
