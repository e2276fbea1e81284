import { useEffect, useRef, useState } from "react";
import { lineageOf } from "@/components/data/board";
import { useEditTask } from "@/components/data/commands";
import { useSandbox } from "@/components/data/setup";
import { liveTasksFrom, useBoard } from "@/components/data/tasks";
import { cautionAbout, summaryOfMode } from "@/components/ui/approval-words";
import { Caution } from "@/components/ui/caution";
import { FormDialog } from "@/components/ui/form-dialog";
import { APPROVAL_MODES } from "@/server/core/approvals";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { Approvals } from "@/server/core/vocabulary";

type Props = { task: TaskSummary; initially?: Approvals; onClose: () => void };

export function ApprovalsDialog({ task, initially = task.approvals, onClose }: Props) {
  const [chosen, setChosen] = useState(initially);
  const edit = useEditTask(task.id);
  const hasNoSandbox = Boolean(useSandbox().data?.unavailableBecause);
  const inCheckout = useBoard((board) => lineageOf(board, task.id).some(({ isolated }) => isolated)) ?? false;
  const below = useBoard((board) => liveTasksFrom(board, task.id).filter(({ id }) => id !== task.id).length) ?? 0;
  const caution = cautionAbout(chosen, inCheckout);
  const modes = useRef<HTMLFieldSetElement>(null);
  // A dialog gives the focus to its first input, where a space would choose another mode.
  useEffect(() => modes.current?.querySelector<HTMLInputElement>(":checked")?.focus(), []);
  return (
    <FormDialog
      title="Change the approvals"
      confirm={`Use ${APPROVAL_MODES[chosen].label}`}
      decline="Leave it as it is"
      busy={edit.isPending}
      error={edit.error}
      onSubmit={() => edit.mutate({ approvals: chosen }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <fieldset ref={modes} className="flex flex-col gap-1.5">
        <legend className="mb-2 text-secondary">
          The mode applies at once to this task, {below > 0 && `the ${count(below, "live task")} under it, `}and any
          that it starts. It settles the open approvals that it covers.
        </legend>
        {Approvals.options.map((mode) => (
          <label
            key={mode}
            className="grid grid-cols-[auto_1fr] items-center gap-x-2.5 rounded-md border border-edge px-3 py-2 hover:bg-chip has-checked:border-accent-solid"
          >
            <input type="radio" name="approvals" checked={mode === chosen} onChange={() => setChosen(mode)} />
            <span className="font-medium">
              {APPROVAL_MODES[mode].label}
              {mode === task.approvals && <span className="ml-1.5 text-meta font-normal text-muted"> now</span>}
            </span>
            <span className="col-start-2 text-meta text-secondary">{summaryOfMode(mode, hasNoSandbox)}</span>
          </label>
        ))}
      </fieldset>
      <div aria-live="polite" className="empty:-mt-3">
        {caution && <Caution>{caution}</Caution>}
      </div>
    </FormDialog>
  );
}
