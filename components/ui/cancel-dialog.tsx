import { count } from "@/server/core/text";
import { FormDialog } from "./form-dialog";

type Props = {
  title: string;
  tasks: number;
  busy: boolean;
  error: Error | null;
  onCancel: (reason: string | undefined) => void;
  onClose: () => void;
};

export function CancelDialog({ tasks, onCancel, ...dialog }: Props) {
  return (
    <FormDialog
      confirm={`Cancel ${count(tasks, "task")}`}
      decline="Keep running"
      onSubmit={(value) => onCancel(value("reason").trim() || undefined)}
      {...dialog}
    >
      <p className="text-secondary">
        This stops {count(tasks, "task")} at once{tasks > 1 && ", subagents included"}. The work so far is kept, and you
        can continue it later.
      </p>
      <input
        aria-label="Reason"
        name="reason"
        autoComplete="off"
        placeholder="Why? A parent agent is told (optional)"
        className="field"
      />
    </FormDialog>
  );
}
