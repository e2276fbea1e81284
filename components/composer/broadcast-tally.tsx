import { clsx } from "clsx";
import { ChevronRight, Megaphone, X } from "lucide-react";
import { useState } from "react";
import { useSentBroadcasts, type SentBroadcast } from "@/components/data/broadcasts";
import { useQueuedMessage } from "@/components/data/messages";
import { useTask } from "@/components/data/tasks";
import { useReceipts } from "@/components/data/transcript";
import { TaskLink } from "@/components/navigation/task-link";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { Receipt } from "@/components/ui/receipt";
import type { Message } from "@/server/core/shapes";
import { waitsOn } from "./timings";

/** A line for each broadcast that has been sent, which unfolds into its receipts. */
export function BroadcastTallies({ showLatest }: { showLatest: boolean }) {
  const { broadcasts, dismiss } = useSentBroadcasts();
  return broadcasts.map((broadcast) => (
    <Tally
      key={broadcast.id}
      broadcast={broadcast}
      startsOpen={showLatest && broadcast === broadcasts.at(-1)}
      onDismiss={() => dismiss(broadcast.id)}
    />
  ));
}

type Props = { broadcast: SentBroadcast; startsOpen: boolean; onDismiss: () => void };

function Tally({ broadcast: { id, text, recipients }, startsOpen, onDismiss }: Props) {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? startsOpen;
  const receipts = useReceipts(
    id,
    recipients.filter(({ refusal }) => !refusal).map(({ taskId }) => taskId),
  );
  const having = (...statuses: Message["status"][]) =>
    [...receipts.values()].filter((message) => message && statuses.includes(message.status)).length;
  const delivered = having("delivered");
  const waiting = having("queued", "sent") + [...receipts.values()].filter((each) => each === undefined).length;
  const unconfirmed = having("unconfirmed");
  const others = { waiting, unconfirmed, "not delivered": recipients.length - delivered - waiting - unconfirmed };
  const tally = [["delivered", delivered], ...Object.entries(others).filter(([, number]) => number > 0)];

  return (
    <section aria-label={`Broadcast: ${plain(text)}`}>
      <div className="flex items-center pr-1">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setToggled(!open)}
          className="flex h-field min-w-0 grow items-center gap-2 pr-1 pl-3"
        >
          <Megaphone className="text-muted" />
          <span className="mr-auto truncate text-ui">{plain(text)}</span>
          <span aria-live="polite" className="shrink-0 font-semibold">
            {tally.map(([word, number]) => `${number} ${word}`).join(", ")}
          </span>
          <ChevronRight className={clsx("size-3! text-muted", open && "rotate-90")} />
        </button>
        <Button look="quiet" size="small" aria-label="Dismiss this tally" onClick={onDismiss}>
          <X />
        </Button>
      </div>
      {open && (
        <ul className="max-h-[22vh] overflow-y-auto border-t py-1">
          {recipients.map(({ taskId, name, refusal }) => {
            const message = receipts.get(taskId);
            return (
              <li key={taskId} className="flex min-h-6 items-center gap-1 py-px pr-2 pl-8.5 @max-xl:pl-3">
                <TaskLink taskId={taskId} className="w-28 shrink-0 truncate font-medium hover:underline">
                  {plain(name)}
                </TaskLink>
                {message && <Progress message={message} />}
                {message === null && <span className="text-muted">Its run has been deleted.</span>}
                {refusal && <span className="text-red">{refusal}</span>}
              </li>
            );
          })}
        </ul>
      )}
    </section>
  );
}

function Progress({ message }: { message: Message }) {
  const [error, setError] = useState<Error | null>(null);
  const queued = useQueuedMessage(message, setError);
  const task = useTask(message.taskId);
  const waits = message.status === "queued" && task;
  return (
    <>
      <Receipt message={message} />
      <span className="mr-auto truncate text-muted">{waits && `· ${waitsOn(task, message.when)}`}</span>
      <ErrorNote error={error} />
      {waits && (
        <>
          <Button look="quiet" size="small" busy={queued.busy} className="@max-xl:hidden" onClick={queued.withdraw}>
            Withdraw
          </Button>
          <Button size="small" busy={queued.busy} onClick={queued.sendNow}>
            Send now
          </Button>
        </>
      )}
    </>
  );
}
