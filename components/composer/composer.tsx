import { useRef, type KeyboardEvent } from "react";
import { isLive, nameOf } from "@/components/data/board";
import { useQueuedMessages } from "@/components/data/transcript";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { hasMod, Hint, isEnter, modKey } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import type { Message, TaskSummary } from "@/server/core/views";
import { Pending } from "./pending";
import { TIMINGS } from "./timings";
import { useComposer } from "./use-composer";

export function Composer({ task }: { task: TaskSummary }) {
  const queued = useQueuedMessages(task.id);
  const composer = useComposer(task, queued);
  const box = useRef<HTMLTextAreaElement>(null);
  const name = plain(nameOf(task));
  const live = isLive(task);

  function edit(message: Message): void {
    composer.startEditing(message);
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const last = queued.findLast(({ author }) => author.kind === "person");
    if (isEnter(event) && (hasMod(event) || !event.shiftKey))
      composer.submit(hasMod(event) ? (event.shiftKey ? "now" : "after_turn") : "next_step");
    else if (event.key === "ArrowUp" && composer.text === "" && last) edit(last);
    else if (event.key === "Escape" && (composer.editing || composer.editCameLate)) composer.stopEditing();
    else return;
    event.preventDefault();
  }

  const aside = composer.editCameLate
    ? "That message has left the queue. This will be a new one."
    : task.questions.length > 0 && !composer.editing
      ? "A message waits behind its open question, and does not answer it."
      : null;
  return (
    <div className="mx-auto w-full max-w-240 shrink-0 px-5 pb-4 max-md:px-2 max-md:pb-2">
      <Pending task={task} messages={queued} onEdit={edit} />
      <div className="rounded-lg border border-field bg-card p-2 focus-within:border-accent">
        <p className="flex items-center gap-2 px-1 text-meta text-muted">
          <span className="shrink-0">{composer.editing ? "Editing a message to" : "To"}</span>
          <span className="max-w-1/2 shrink-0 truncate rounded-sm bg-chip px-1.5 py-0.5 font-medium text-primary">
            {name}
          </span>
          <span className="ml-auto truncate">{aside}</span>
        </p>
        <textarea
          ref={box}
          aria-label={`Message ${name}`}
          placeholder={
            live ? "Redirect it. It keeps its work." : "It has ended. Write to continue it, with its whole history."
          }
          rows={1}
          value={composer.text}
          onChange={(event) => composer.setText(event.target.value)}
          onKeyDown={onKeyDown}
          className="my-1.5 block field-sizing-content max-h-[30vh] w-full resize-none px-1 text-body outline-none"
        />
        <ErrorNote error={composer.error} className="px-1 pb-1" />
        <div className="flex justify-end gap-1">
          {composer.editing && (
            <Button look="quiet" onClick={composer.stopEditing}>
              Discard the edit <Hint>Esc</Hint>
            </Button>
          )}
          {live &&
            !composer.editing &&
            (["now", "after_turn"] as const).map((timing) => (
              <Button key={timing} look="quiet" title={TIMINGS[timing].help} onClick={() => composer.submit(timing)}>
                {TIMINGS[timing].label} <Hint>{`${modKey()}${timing === "now" ? "⇧" : ""}↵`}</Hint>
              </Button>
            ))}
          <Button
            look="primary"
            title={live ? TIMINGS.next_step.help : undefined}
            onClick={() => composer.submit("next_step")}
          >
            {composer.editing ? "Save" : live ? TIMINGS.next_step.label : "Continue"} <Hint>↵</Hint>
          </Button>
        </div>
      </div>
    </div>
  );
}
