import { clsx } from "clsx";
import { useRef, type KeyboardEvent } from "react";
import { isLive } from "@/components/data/board";
import { useMe } from "@/components/data/me";
import { usePendingMessages } from "@/components/data/transcript";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { Hint } from "@/components/ui/keys";
import { isBy } from "@/server/core/team";
import { nameOf, type Message, type TaskSummary } from "@/server/core/views";
import { CHIP, MessageBox } from "./message-box";
import { Pending } from "./pending";
import { landing, whyClosed } from "./timings";
import { useComposer } from "./use-composer";

export function Composer({ task }: { task: TaskSummary }) {
  const pending = usePendingMessages(task.id);
  const queued = pending.filter(({ status }) => status === "queued");
  const composer = useComposer(task, queued);
  const me = useMe();
  const box = useRef<HTMLTextAreaElement>(null);
  const name = plain(nameOf(task));
  const live = isLive(task);

  function edit(message: Message): void {
    composer.startEditing(message);
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const last = queued.findLast(({ author }) => isBy(author, me.id));
    if (event.key === "ArrowUp" && composer.text === "" && last) edit(last);
    else if (event.key === "Escape" && composer.editing) composer.stopEditing();
    else return;
    event.preventDefault();
  }

  const aside = composer.editCameLate
    ? "That message has left the queue. This will be a new one."
    : task.questions.length > 0 && !composer.editing
      ? "A message waits behind its open question, and does not answer it."
      : null;
  const closed = whyClosed(task, live);
  const waiting = (
    <Pending
      task={task}
      messages={pending}
      onEdit={composer.editing ? undefined : edit}
      onReturn={(text) => composer.setText([text, composer.text].filter(Boolean).join("\n"))}
    />
  );
  if (me.role === "viewer")
    return (
      <div className="mx-auto w-full max-w-240 shrink-0 px-5 pb-4 @max-xl:px-3">
        {waiting}
        <p className="rounded-lg border bg-side px-3 py-2 text-center text-meta text-muted">
          You are a viewer, so you can watch but not steer.
        </p>
      </div>
    );
  if (closed && !composer.text)
    return <p className="mx-auto w-full max-w-240 shrink-0 px-5 pb-4 text-center text-meta text-muted">{closed}</p>;
  return (
    <MessageBox
      ref={box}
      label={`Message ${name}`}
      placeholder={
        live ? "Redirect it. It keeps its work." : "It has ended. Write to continue it, with its whole history."
      }
      text={composer.text}
      error={composer.error}
      only={composer.editing ? "Save" : live ? undefined : "Continue"}
      interrupts={task.can.interrupt}
      below={live && landing(task)}
      onChange={composer.setText}
      onSend={composer.submit}
      onKeyDown={onKeyDown}
      above={waiting}
      actions={
        composer.editing && (
          <Button look="quiet" onClick={composer.stopEditing}>
            Discard the edit <Hint>Esc</Hint>
          </Button>
        )
      }
    >
      <span className="shrink-0">{composer.editing ? "Editing a message to" : "To"}</span>
      <span className={clsx(CHIP, "max-w-1/2 shrink-0 truncate")}>{name}</span>
      <span className="min-w-0 flex-1 truncate text-right">{aside}</span>
    </MessageBox>
  );
}
