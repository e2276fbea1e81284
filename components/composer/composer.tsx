import { clsx } from "clsx";
import { PencilLine } from "lucide-react";
import { useRef, type KeyboardEvent } from "react";
import { OutgoingFiles } from "@/components/attachments/draft-files";
import { defineCommand, describeKeys } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { CommentList } from "@/components/comments/comment-list";
import { isEnding, isLive } from "@/components/data/board";
import { useMe } from "@/components/data/me";
import { useDriver } from "@/components/data/setup";
import { useStanding } from "@/components/data/standing";
import { usePendingMessages } from "@/components/data/transcript";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { Hint } from "@/components/ui/keys";
import { takesNoAttachments } from "@/server/core/attachments";
import type { Message, TaskSummary } from "@/server/core/shapes";
import { isBy } from "@/server/core/team";
import { nameOf } from "@/server/core/views";
import { CommentsChip } from "./comments-chip";
import { CHIP, MessageBox } from "./message-box";
import { OutgoingList } from "./outgoing";
import { hasOpenWords } from "./standing-receipts";
import { StandingSwitch } from "./standing-switch";
import { TaskTray } from "./task-tray";
import { blockingQuestions, landing, whyClosed } from "./timings";
import { Tray, TrayRow } from "./tray";
import { useComposer } from "./use-composer";

const ENDINGS: Partial<Record<TaskSummary["status"], string>> = {
  completed: "It finished",
  failed: "It failed",
  cancelled: "It was cancelled",
};

const WRITE_STANDING = defineCommand({ group: "This task", label: "Write a standing message", forOperators: true });
describeKeys("In the composer", { "Edit the last queued message": "↑" }, { forOperators: true });

export function Composer({ task }: { task: TaskSummary }) {
  const pending = usePendingMessages(task.id);
  const queued = pending?.filter(({ status }) => status === "queued");
  const composer = useComposer(task, queued);
  const { outbox, editing, editCameLate } = composer;
  const standing = useStanding(task);
  const me = useMe();
  const driver = useDriver(task.driver);
  const box = useRef<HTMLTextAreaElement>(null);
  const name = plain(nameOf(task));
  const live = isLive(task);

  // An edit changes a queued message's words, and not whom it is for.
  const choosesStanding = !isEnding(task) && (!editing || editCameLate);
  useCommand(
    WRITE_STANDING,
    () => setStanding(true),
    () => choosesStanding && box.current !== null,
  );

  function setStanding(isOn: boolean): void {
    composer.setStanding(isOn);
    box.current?.focus();
  }

  function canEdit(message: Message): boolean {
    return (
      !editing &&
      me.role !== "viewer" &&
      message.status === "queued" &&
      isBy(message.author, me.id) &&
      hasOpenWords(message, standing.items)
    );
  }

  function edit(message: Message): void {
    composer.startEditing(message);
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const last = queued?.findLast(canEdit);
    if (event.key === "ArrowUp" && composer.text === "" && last) edit(last);
    else if (event.key === "Escape" && editing) composer.stopEditing();
    else return;
    event.preventDefault();
  }

  const aside = editCameLate
    ? "That message has left the queue. This will be a new one."
    : blockingQuestions(task).length > 0 && !editing
      ? "A message waits behind its open question, and does not answer it."
      : null;
  const closed = whyClosed(task, live, driver);
  // The box stays while the task ends, so that it keeps the focus and whatever is being typed.
  const ending = isEnding(task) && (task.failing ? "It is failing" : "It is being cancelled");
  const blockedBecause = whyBlocked();

  function whyBlocked(): string | undefined {
    if (ending && (composer.text || composer.sendsFiles)) return `${ending}, so this was not sent.`;
    if (!composer.endedWhileTyping) return undefined;
    const wayOn = closed ?? `Choose Continue to start it again with ${composer.text ? "this text" : "these files"}.`;
    return `${ENDINGS[task.status]} while you were writing, so this was not sent. ${wayOn}`;
  }

  function whyNoFiles(): string | undefined {
    if (editing) return "An edit changes only the words. Send the files with a new message.";
    return task.takesAttachments ? undefined : takesNoAttachments(task.agent);
  }

  function placeholder(): string {
    if (ending) return `${ending}, and takes no more messages.`;
    if (composer.sendsComments) return "Add a note, or send the comments as they are.";
    if (composer.sendsFiles) return "Add a note, or send the attachments as they are.";
    if (composer.standing) return "Say it once. Every subagent gets it, also those that start later.";
    return live ? "Redirect it. It keeps its work." : "It has ended. Write to continue it, with its whole history.";
  }

  const waiting = <TaskTray task={task} standing={standing} pending={pending ?? []} canEdit={canEdit} onEdit={edit} />;
  const hasNothingUnsent = !composer.text && !composer.sendsFiles && !editing && outbox.items.length === 0;
  if (me.role === "viewer" || (closed && hasNothingUnsent))
    return (
      <div className="mx-auto w-full max-w-240 shrink-0 px-5 pb-4 @max-xl:px-3">
        <Tray>{waiting}</Tray>
        <p className="rounded-lg border bg-side px-3 py-2 text-center text-meta text-muted">
          {me.role === "viewer" ? "You are a viewer, so you can watch but not steer." : closed}
        </p>
      </div>
    );
  return (
    <MessageBox
      ref={box}
      label={`Message ${name}`}
      placeholder={placeholder()}
      text={composer.text}
      folder={{ taskId: task.id }}
      files={editing ? undefined : composer.draftFiles}
      whyNoFiles={whyNoFiles()}
      takesNoImages={task.takesImages || !task.takesAttachments ? undefined : task.external ? task.agent : task.model}
      hasExtras={composer.sendsComments || composer.sendsFiles || editing}
      error={editing || blockedBecause ? null : outbox.error}
      blockedBecause={blockedBecause}
      onlyButton={editing && !editCameLate ? "Save" : live ? undefined : "Continue"}
      noButtons={isEnding(task)}
      interrupts={task.can.interrupt}
      below={live && !ending && landing(task, driver)}
      onChange={composer.setText}
      onSend={composer.submit}
      onKeyDown={onKeyDown}
      above={
        <>
          {waiting}
          <OutgoingList
            outbox={outbox}
            again={() => (live ? "Send again" : "Continue with it")}
            renderExtras={(item) => (
              <>
                <CommentList taskId={task.id} message={item} compact />
                <OutgoingFiles files={item.files} />
                {item.standing && <p className="font-medium text-secondary">Standing</p>}
              </>
            )}
            onEdit={editing ? undefined : composer.editUnsent}
            onSendAgain={composer.sendAgain}
          />
          {editing && (outbox.text || composer.draftFiles.files.length > 0) && (
            <ul aria-label="Draft">
              <TrayRow
                Icon={PencilLine}
                text={outbox.text}
                extras={<OutgoingFiles files={composer.draftFiles.files} />}
                choices={[]}
              >
                Your draft. It comes back to the box after this edit.
              </TrayRow>
            </ul>
          )}
        </>
      }
      actions={
        editing && (
          <Button look="quiet" onClick={composer.stopEditing}>
            Discard the edit <Hint>Esc</Hint>
          </Button>
        )
      }
    >
      <span className="shrink-0">{editing && !editCameLate ? "Editing a message to" : "To"}</span>
      <span className={clsx(CHIP, "max-w-1/2 shrink-0 truncate")}>{name}</span>
      {composer.standing && <span className="shrink-0 @max-xl:hidden">and all its subagents</span>}
      <CommentsChip
        taskId={task.id}
        comments={composer.comments}
        areSent={composer.sendsComments}
        onToggle={composer.toggleComments}
      />
      <span className="min-w-0 flex-1 truncate text-right">{aside}</span>
      {choosesStanding && <StandingSwitch isOn={composer.standing} onToggle={() => setStanding(!composer.standing)} />}
    </MessageBox>
  );
}
