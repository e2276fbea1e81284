import { useRef } from "react";
import { nameOf } from "@/components/data/board";
import { useBroadcast, type BroadcastItem } from "@/components/data/commands";
import { newRequestId } from "@/components/data/http";
import { useStored } from "@/components/data/stored";
import { useReceipts } from "@/components/data/transcript";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import { isEnter } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { Receipt } from "@/components/ui/receipt";
import type { NewMessage } from "@/server/core/inputs";
import { count } from "@/server/core/text";
import type { TaskSummary } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";

export function BroadcastDialog({ tasks, onClose }: { tasks: TaskSummary[]; onClose: () => void }) {
  const broadcast = useBroadcast();
  const [text, setText] = useStored("broadcast", "");
  const attempt = useRef<Required<NewMessage>>({ id: "", text: "", when: "next_step" });

  function send(when: Timing): void {
    if (!text.trim() || broadcast.isPending) return;
    if (attempt.current.text !== text) attempt.current = { id: newRequestId(), text, when };
    const onSuccess = ({ items }: { items: BroadcastItem[] }) => items.some((item) => !item.error) && setText(() => "");
    broadcast.mutate({ ...attempt.current, taskIds: tasks.map(({ id }) => id) }, { onSuccess });
  }

  return (
    <Dialog title={`Broadcast to ${count(tasks.length, "task")}`} onClose={onClose}>
      {broadcast.data ? (
        <Tally tasks={tasks} items={broadcast.data.items} />
      ) : (
        <textarea
          aria-label="Broadcast"
          placeholder="The auth module is frozen. Do not change it."
          rows={3}
          value={text}
          onChange={({ target }) => setText(() => target.value)}
          onKeyDown={(event) => {
            if (!isEnter(event) || event.shiftKey) return;
            event.preventDefault();
            send("next_step");
          }}
          className="field block py-2 text-body"
        />
      )}
      <ErrorNote error={broadcast.error} className="mt-2" />
      <div className="mt-3 flex justify-end gap-1">
        <Button look="quiet" className="mr-auto" onClick={onClose}>
          Close
        </Button>
        {!broadcast.data && (
          <>
            <Button look="quiet" onClick={() => send("now")}>
              Now
            </Button>
            <Button look="quiet" onClick={() => send("after_turn")}>
              After this turn
            </Button>
            <Button look="primary" onClick={() => send("next_step")}>
              Next step
            </Button>
          </>
        )}
      </div>
    </Dialog>
  );
}

function Tally({ tasks, items }: { tasks: TaskSummary[]; items: BroadcastItem[] }) {
  const messages = useReceipts(items.flatMap((item) => (item.error ? [] : [item.message])));
  return (
    <>
      <output className="text-secondary">
        Delivered to {messages.filter(({ status }) => status === "delivered").length} of {items.length}
      </output>
      <ul className="mt-2 divide-y rounded-md border">
        {tasks.map((task) => {
          const message = messages.find(({ taskId }) => taskId === task.id);
          return (
            <li key={task.id} className="flex items-center justify-between gap-3 px-2 py-1">
              <span className="truncate">{plain(nameOf(task))}</span>
              {message ? (
                <Receipt message={message} />
              ) : (
                <span className="text-meta text-red">
                  {items.find(({ taskId }) => taskId === task.id)?.error?.message}
                </span>
              )}
            </li>
          );
        })}
      </ul>
    </>
  );
}
