import { useEffect, useEffectEvent } from "react";
import { z } from "zod";
import { isLive } from "@/components/data/board";
import { newRequestId } from "@/components/data/http";
import { useTaskOutbox, type MessageOptions } from "@/components/data/messages";
import type { Outgoing } from "@/components/data/outbox";
import { StoredValue, useStored } from "@/components/data/stored";
import type { Message, TaskSummary } from "@/server/core/shapes";
import type { Timing } from "@/server/core/vocabulary";

/** A new text for a queued message. It takes the draft's place in the box, and leaves the draft as it is. */
const Edit = z.object({ id: z.string(), text: z.string(), original: z.string() });

const storedEdit = new StoredValue(Edit.nullable(), null);
const storedFlag = new StoredValue(z.boolean(), false);

const useEdit = (taskId: string) => useStored(`editing:${taskId}`, storedEdit);

/** Every text for a task that has not reached the server. */
export function useUnsentTexts(taskId: string): string[] {
  const { items, text } = useTaskOutbox(taskId);
  const [edit] = useEdit(taskId);
  return [...items.map(({ item }) => item.text), edit?.text ?? "", text].filter(Boolean);
}

/** What a person has typed for one task, and what sending it means. `queued` is undefined until it has loaded. */
export function useComposer(task: TaskSummary, queued: Message[] | undefined) {
  const outbox = useTaskOutbox(task.id);
  const [edit, setEdit] = useEdit(task.id);
  const [typedWhileLive, setTypedWhileLive] = useStored(`typed-while-live:${task.id}`, storedFlag);
  const live = isLive(task);
  const text = edit?.text ?? outbox.text;
  const isQueued = (id: string | undefined) => queued?.some((message) => message.id === id) ?? true;
  const editCameLate = edit !== null && !isQueued(edit.id);
  const meantForLive = edit !== null || typedWhileLive || outbox.attempt?.continues === false;

  // If the message left the queue during the edit, the edit stays in the box only if its text was changed.
  const editIsMoot = editCameLate && edit.text === edit.original;
  const stopEditing = () => setEdit(() => null);
  const dropEdit = useEffectEvent(stopEditing);
  useEffect(() => {
    if (editIsMoot) dropEdit();
  }, [editIsMoot]);

  // Only the first of several quick messages to an ended task starts it again.
  const continues = !live && !outbox.items.some(({ item, sending }) => sending && item.continues);
  const optionsFor = (when: Timing, replaces?: string): MessageOptions => ({
    when,
    continues,
    replaces: isQueued(replaces) ? replaces : undefined,
  });

  function submit(when: Timing): void {
    if (!text.trim()) return;
    if (edit) {
      stopEditing();
      void outbox.send({ ...optionsFor(when, edit.id), id: newRequestId(), text });
    } else {
      setTypedWhileLive(() => false);
      void outbox.sendText(optionsFor(when));
    }
  }

  function setText(typed: string): void {
    if (edit) return void setEdit(() => ({ ...edit, text: typed }));
    setTypedWhileLive((before) => typed !== "" && (before || live));
    outbox.setText(typed);
  }

  function editUnsent(item: Outgoing<MessageOptions>): void {
    const { replaces } = item;
    if (!replaces) return outbox.takeBack(item);
    // An unsent edit becomes an edit again. As a draft, it would be sent in addition to the message that it replaces.
    setEdit(() => ({ id: replaces, text: item.text, original: "" }));
    outbox.discard(item.id);
  }

  return {
    outbox,
    text,
    editing: edit !== null,
    /** The message that is being edited has left the queue, so the edit will be sent as a new message. */
    editCameLate,
    /** The task ended after the text was begun, so to send it would start the task again unasked. */
    endedWhileTyping: continues && text !== "" && meantForLive,
    submit,
    setText,
    editUnsent,
    sendAgain: (item: Outgoing<MessageOptions>) =>
      void outbox.send({ ...item, ...optionsFor(item.when, item.replaces) }),
    startEditing: ({ id, text: original }: Message) => setEdit(() => ({ id, text: original, original })),
    stopEditing,
  };
}
