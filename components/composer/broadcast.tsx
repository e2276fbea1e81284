import { clsx } from "clsx";
import { Megaphone, X } from "lucide-react";
import { useState } from "react";
import { useAction, useBroadcast, type BroadcastItem } from "@/components/data/commands";
import { useBoard } from "@/components/data/tasks";
import { useReceipts } from "@/components/data/transcript";
import { select, setSelection } from "@/components/data/view";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { Link, taskPath } from "@/components/ui/link";
import { ErrorNote } from "@/components/ui/notice";
import { Receipt } from "@/components/ui/receipt";
import { count } from "@/server/core/text";
import { nameOf, type Message } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";
import { CHIP, MessageBox } from "./message-box";
import { waitsOn } from "./timings";
import { useOutbox } from "./use-outbox";

const MOST_CHIPS = 5;

/** A conflict means that an earlier try arrived, with another timing. */
const isAccepted = ({ error }: BroadcastItem): boolean => !error || error.code === "id_conflict";

const useNames = (ids: string[]) =>
  useBoard(({ tasks }) =>
    ids.map((id) => tasks.get(id)).map((task) => (task ? plain(nameOf(task)) : "A deleted task")),
  ) ?? [];

/** Stands in for the composer while tasks are selected. */
export function BroadcastComposer({ taskIds }: { taskIds: string[] }) {
  const names = useNames(taskIds);
  const broadcast = useBroadcast();
  const { text, setText, begin, settle } = useOutbox("broadcast");
  const [sent, setSent] = useState<{ text: string; items: BroadcastItem[] }>();

  function send(when: Timing): void {
    if (!text.trim() || broadcast.isPending) return;
    const onSuccess = ({ items }: { items: BroadcastItem[] }) => {
      setSent({ text, items });
      settle(items.some(isAccepted) ? text : null);
    };
    broadcast.mutate({ id: begin(), text, when, taskIds }, { onSuccess });
  }

  return (
    <MessageBox
      label={`Message ${count(taskIds.length, "selected task")}`}
      placeholder="Send one message to all of them."
      text={text}
      error={broadcast.error}
      above={sent && <Tally {...sent} />}
      onChange={setText}
      onSend={send}
    >
      To {count(taskIds.length, "task")}
      {taskIds.slice(0, MOST_CHIPS).map((id, index) => (
        <button
          key={id}
          type="button"
          aria-label={`Leave out ${names[index]}`}
          onClick={() => select(id, false)}
          className={clsx(CHIP, "flex max-w-32 items-center gap-1")}
        >
          <span className="truncate">{names[index]}</span>
          <X className="size-3! text-muted" />
        </button>
      ))}
      {taskIds.length > MOST_CHIPS && <span>and {taskIds.length - MOST_CHIPS} more</span>}
      <Button look="quiet" size="small" className="-mr-1 ml-auto" onClick={() => setSelection([])}>
        Clear selection
      </Button>
    </MessageBox>
  );
}

function Tally({ text, items }: { text: string; items: BroadcastItem[] }) {
  const names = useNames(items.map(({ taskId }) => taskId));
  const messages = useReceipts(items.flatMap((item) => (item.error ? [] : [item.message])));
  const delivered = messages.filter(({ status }) => status === "delivered").length;
  const waiting = messages.filter(({ status }) => status === "queued" || status === "sent").length;
  const tally = Object.entries({ delivered, waiting, "not delivered": items.length - delivered - waiting }).filter(
    ([word, number]) => number > 0 || word === "delivered",
  );
  return (
    <section aria-label="Broadcast" className="mx-2 rounded-t-lg border border-b-0 bg-side text-meta">
      <div className="flex h-8 items-center gap-2 border-b px-3">
        <Megaphone className="text-muted" />
        <span className="mr-auto truncate text-ui">{text.slice(0, 300)}</span>
        <output className="shrink-0 font-semibold">
          {tally.map(([word, number]) => `${number} ${word}`).join(", ")}
        </output>
      </div>
      <ul className="max-h-[22vh] overflow-y-auto py-1">
        {items.map(({ taskId, error }, index) => {
          const message = messages.find((each) => each.taskId === taskId);
          return (
            <li key={taskId} className="flex min-h-6 items-center gap-1 pr-2 pl-8.5 @max-xl:pl-3">
              <Link href={taskPath(taskId)} className="w-28 shrink-0 truncate font-medium hover:underline">
                {names[index]}
              </Link>
              {message ? (
                <Progress message={message} />
              ) : (
                <span className="text-red">
                  {error?.code === "id_conflict" ? "It already has this, from your earlier try." : error?.message}
                </span>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}

function Progress({ message }: { message: Message }) {
  const { taskId, id, status, when } = message;
  const action = useAction();
  const reason = useBoard(({ tasks }) => [tasks.get(taskId)].map((task) => task && waitsOn(task, when))[0] ?? "");
  return (
    <>
      <Receipt message={message} />
      <span className="mr-auto truncate text-muted">{status === "queued" && `· ${reason}`}</span>
      <ErrorNote error={action.error} />
      {status === "queued" && (
        <>
          <Button
            look="quiet"
            size="small"
            className="@max-xl:hidden"
            onClick={() => action.mutate((actions) => actions.withdrawMessage(taskId, id))}
          >
            Withdraw
          </Button>
          <Button
            size="small"
            onClick={() => action.mutate((actions) => actions.editMessage(taskId, id, { when: "now" }))}
          >
            Send now
          </Button>
        </>
      )}
    </>
  );
}
