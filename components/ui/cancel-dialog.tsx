import { useState } from "react";
import { count } from "@/server/core/text";
import { Button } from "./button";
import { Dialog } from "./dialog";
import { ErrorNote } from "./notice";

type Props = {
  title: string;
  tasks: number;
  error: Error | null;
  onCancel: (reason: string | undefined) => void;
  onClose: () => void;
};

export function CancelDialog({ title, tasks, error, onCancel, onClose }: Props) {
  const [reason, setReason] = useState("");
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="flex flex-col gap-3"
        onSubmit={(event) => {
          event.preventDefault();
          onCancel(reason.trim() || undefined);
        }}
      >
        <p className="text-secondary">
          This stops {count(tasks, "task")} at once{tasks > 1 && ", subagents included"}. The work so far is kept, and
          you can continue it later.
        </p>
        <input
          aria-label="Reason"
          placeholder="Why? A parent agent is told (optional)"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
          className="field"
        />
        <ErrorNote error={error} />
        <div className="flex justify-end gap-2">
          <Button size="form" onClick={onClose}>
            Keep running
          </Button>
          <Button size="form" look="primary" type="submit">
            Cancel {count(tasks, "task")}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
