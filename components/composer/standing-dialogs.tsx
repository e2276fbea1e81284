import { ChevronRight } from "lucide-react";
import { useWithdrawStanding } from "@/components/data/standing";
import { useBoard } from "@/components/data/tasks";
import { NamedLink } from "@/components/navigation/named-link";
import { TaskLink } from "@/components/navigation/task-link";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { FormDialog } from "@/components/ui/form-dialog";
import { plain } from "@/components/ui/format";
import { briefText } from "@/server/core/message-content";
import type { Message, StandingMessage } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { countGiven, countOf, grouped } from "./standing-receipts";

/** With more tasks than this, the groups start folded, so that a long one does not hide the rest. */
const MOST_UNFOLDED = 20;

type Props = { entry: StandingMessage; onClose: () => void };

function Words({ message }: { message: Message }) {
  return (
    <section
      aria-label="The message"
      tabIndex={0}
      className="max-h-32 overflow-y-auto rounded-md bg-accent-tint px-3 py-2 wrap-anywhere whitespace-pre-wrap"
    >
      {plain(briefText(message))}
    </section>
  );
}

/** Every task that a standing message is for, by what has become of it there. */
export function ReceiptsDialog({ entry: { message, receipts }, onClose }: Props) {
  const names = useBoard(({ tasks }) =>
    Object.fromEntries(
      receipts.map(({ taskId }) => {
        const task = tasks.get(taskId);
        return [taskId, task ? plain(nameOf(task)) : taskId];
      }),
    ),
  );
  return (
    <Dialog title="Who has read this standing message" onClose={onClose}>
      <Words message={message} />
      <div className="my-3 max-h-[42vh] overflow-y-auto rounded-md border text-meta">
        {grouped(receipts).map(({ title, members }) => (
          <details key={title} open={receipts.length <= MOST_UNFOLDED} className="group not-first:border-t">
            <summary className="sticky top-0 flex h-control items-center gap-1.5 bg-side px-3 font-medium text-secondary -outline-offset-2 group-open:border-b">
              <ChevronRight className="size-3! text-muted group-open:rotate-90" />
              {title} <span className="font-normal text-muted">{members.length}</span>
            </summary>
            <ul aria-label={title} className="grid p-1 md:grid-cols-2">
              {members.map(({ taskId, step }) => (
                <li key={taskId} className="min-w-0">
                  <TaskLink
                    taskId={taskId}
                    step={step}
                    onClick={onClose}
                    className="flex h-control scroll-mt-11 items-center gap-2 rounded-md px-2 hover:bg-chip"
                  >
                    <span className="truncate font-medium">{names?.[taskId]}</span>{" "}
                    {step !== null && <span className="shrink-0 text-muted">step {step}</span>}
                  </TaskLink>
                </li>
              ))}
            </ul>
          </details>
        ))}
      </div>
      <Button size="form" className="ml-auto flex!" onClick={onClose}>
        Close
      </Button>
    </Dialog>
  );
}

export function WithdrawDialog({ entry: { message, receipts }, onClose }: Props) {
  const withdraw = useWithdrawStanding(message);
  const queued = countOf(receipts, "queued");
  const given = countGiven(receipts);
  return (
    <FormDialog
      title="Withdraw this standing message?"
      confirm="Withdraw it"
      decline="Keep it"
      busy={withdraw.isPending}
      error={withdraw.error}
      onSubmit={() => withdraw.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Words message={message} />
      <p>
        It ends for <NamedLink taskId={message.taskId} /> and every task under it. New subagents will not get it
        {queued > 0 && `, nor will the ${count(queued, "task that has", "tasks that have")} it queued`}.
      </p>
      {given > 0 && (
        <p className="rounded-md bg-amber-tint px-3 py-2 text-amber">
          {count(given, "task has", "tasks have")} been given it already, and will not be told that it has ended. To
          lift it there too, send a message that says so.
        </p>
      )}
    </FormDialog>
  );
}
