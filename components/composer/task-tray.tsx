import { useState } from "react";
import { ErrorNote } from "@/components/ui/notice";
import type { Message, StandingMessage, TaskSummary } from "@/server/core/shapes";
import { OverlapNote } from "./overlap-note";
import { Pending } from "./pending";
import { ReceiptsDialog, WithdrawDialog } from "./standing-dialogs";
import { StandingList } from "./standing-list";
import { entryFor } from "./standing-receipts";

type Props = {
  task: TaskSummary;
  standing: { items: StandingMessage[]; error: Error | null };
  pending: Message[];
  canEdit: (message: Message) => boolean;
  onEdit: (message: Message) => void;
};

/** The parts of a task's tray that everyone sees, whether or not they can write to the task. */
export function TaskTray({ task, standing, pending, canEdit, onEdit }: Props) {
  const [dialog, setDialog] = useState<{ View: typeof ReceiptsDialog; message: Message } | null>(null);
  // The dialog follows the receipts, and goes when its message has ended.
  const entry = dialog && entryFor(standing.items, dialog.message);
  const askToWithdraw = (message: Message) => setDialog({ View: WithdrawDialog, message });
  return (
    <>
      <OverlapNote taskId={task.id} />
      <ErrorNote
        error={standing.error && new Error(`The standing messages cannot be loaded. ${standing.error.message}`)}
        className="px-3 py-1.5"
      />
      <StandingList
        taskId={task.id}
        items={standing.items}
        onShowReceipts={(message) => setDialog({ View: ReceiptsDialog, message })}
        onWithdraw={askToWithdraw}
      />
      <Pending task={task} messages={pending} canEdit={canEdit} onEdit={onEdit} onEndStanding={askToWithdraw} />
      {entry && <dialog.View entry={entry} onClose={() => setDialog(null)} />}
    </>
  );
}
