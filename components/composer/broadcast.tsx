import { clsx } from "clsx";
import { X } from "lucide-react";
import { useEffect } from "react";
import { useBroadcastOutbox } from "@/components/data/broadcasts";
import { select, setSelection, useSelection } from "@/components/data/selection";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";
import { BroadcastTallies } from "./broadcast-tally";
import { CHIP, MessageBox } from "./message-box";
import { OutgoingList } from "./outgoing";
import { Tray } from "./tray";

const MOST_CHIPS = 5;

/** The broadcasts that have been sent, and while `selecting`, the composer for another. */
export function Broadcasts({ selecting }: { selecting: boolean }) {
  const taskIds = [...useSelection()];
  const chips = useBoard(({ tasks }) =>
    taskIds.slice(0, MOST_CHIPS).flatMap((id) => {
      const task = tasks.get(id);
      return task ? { id, name: plain(nameOf(task)) } : [];
    }),
  );
  const outbox = useBroadcastOutbox();
  const { text } = outbox;
  const allEnded = selecting && taskIds.length === 0;

  // Once all the selected tasks have ended, the box stays only while it contains text.
  useEffect(() => {
    if (allEnded && text === "") setSelection([]);
  }, [allEnded, text]);

  function send(when: Timing): void {
    // A broadcast that fails stays in the outgoing list, since by then the box may be gone or be for other tasks.
    if (text.trim() && !allEnded) void outbox.send(outbox.takeText({ when, taskIds }));
  }

  const sent = (
    <>
      <BroadcastTallies showLatest={selecting} />
      <OutgoingList
        outbox={outbox}
        again={(item) => `Send again to ${count(item.taskIds.length, "task")}`}
        onEdit={selecting ? outbox.takeBack : undefined}
        onSendAgain={(item) => void outbox.send(item)}
      />
    </>
  );
  if (!selecting)
    return (
      <div className="mx-auto w-full max-w-240 shrink-0 px-3 @max-xl:px-0">
        <Tray>{sent}</Tray>
      </div>
    );
  return (
    <MessageBox
      label={`Message ${count(taskIds.length, "selected task")}`}
      placeholder="Send one message to all of them."
      text={text}
      whyNoFiles="A message to several tasks takes no attachments. Send them to each task by itself."
      error={allEnded ? null : outbox.error}
      blockedBecause={
        allEnded ? "The selected tasks have ended, so this was not sent. Select others for it." : undefined
      }
      above={sent}
      onChange={outbox.setText}
      onSend={send}
    >
      To {count(taskIds.length, "task")}
      {chips?.map(({ id, name }) => (
        <button
          key={id}
          type="button"
          aria-label={`Leave out ${name}`}
          onClick={() => select(id, false)}
          className={clsx(CHIP, "flex max-w-32 items-center gap-1")}
        >
          <span className="truncate">{name}</span>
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
