import { useEffect, useEffectEvent, useState } from "react";
import { z } from "zod";
import { useDraftFiles } from "@/components/attachments/use-draft-files";
import { isLive } from "@/components/data/board";
import { useDraftComments } from "@/components/data/draft-comments";
import { newRequestId } from "@/components/data/http";
import { useTaskOutbox, type MessageOptions } from "@/components/data/messages";
import type { Outbox, Outgoing } from "@/components/data/outbox";
import { useReview } from "@/components/data/reviews";
import { StoredValue, useStored } from "@/components/data/stored";
import { LIMITS } from "@/server/core/limits";
import { fullText } from "@/server/core/message-content";
import type { Message, TaskSummary } from "@/server/core/shapes";
import type { Timing } from "@/server/core/vocabulary";

/** A new text for a queued message. It takes the draft's place in the box, and leaves the draft as it is. */
const Edit = z.object({ id: z.string(), text: z.string(), original: z.string(), standing: z.boolean().optional() });

const storedEdit = new StoredValue(Edit.nullable(), null);
const storedFlag = new StoredValue(z.boolean(), false);

const useEdit = (taskId: string) => useStored(`editing:${taskId}`, storedEdit);

/** Whether a message says something besides its text, which is then only a note. */
export const hasExtras = ({ comments, attachments }: Message): boolean => comments.length + attachments.length > 0;

/** Every text for a task that has not reached the server. */
export function useUnsentTexts(taskId: string): string[] {
  const { items, text } = useTaskOutbox(taskId);
  const [edit] = useEdit(taskId);
  const { written } = useDraftComments(taskId);
  return [...items.map(({ item }) => fullText(item)), edit?.text ?? "", fullText({ text, comments: written })].filter(
    Boolean,
  );
}

/**
 * Whether the draft is to be a standing message. The choice is stored only with a text, so that an empty box never
 * opens with it switched on. A text that came back from a failed send keeps the choice that it was sent with.
 */
function useStandingDraft(taskId: string, { text, attempt }: Outbox<MessageOptions>) {
  const [withText, setWithText] = useStored(`standing:${taskId}`, storedFlag);
  const [withoutText, setWithoutText] = useState(false);
  return {
    isOn: text === "" ? withoutText : withText || attempt?.standing === true,
    set(isOn: boolean, typed: string): void {
      setWithText(() => isOn && typed !== "");
      setWithoutText(isOn && typed === "");
    },
  };
}

/** What a person has typed for one task, and what sending it means. `queued` is undefined until it has loaded. */
export function useComposer(task: TaskSummary, queued: Message[] | undefined) {
  const outbox = useTaskOutbox(task.id);
  const [edit, setEdit] = useEdit(task.id);
  const [typedWhileLive, setTypedWhileLive] = useStored(`typed-while-live:${task.id}`, storedFlag);
  const standingDraft = useStandingDraft(task.id, outbox);
  const standing = edit ? (edit.standing ?? false) : standingDraft.isOn;
  const drafts = useDraftComments(task.id);
  const draftFiles = useDraftFiles(`task:${task.id}`);
  const files = edit ? [] : draftFiles.files;
  const review = useReview(task);
  const [keepsComments, setKeepsComments] = useState(false);
  // Any beyond the limit stay as drafts, for the next message.
  const comments = edit ? [] : drafts.written.slice(0, LIMITS.lineComments);
  const sendsComments = comments.length > 0 && !keepsComments;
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

  // Files count as writing, whichever way they came into the box.
  const hasFiles = draftFiles.files.length > 0;
  const noteDraft = (isBegun: boolean) => setTypedWhileLive((before) => isBegun && (before || live));
  const noteFiles = useEffectEvent((areThere: boolean) => void noteDraft(areThere || outbox.text !== ""));
  useEffect(() => noteFiles(hasFiles), [hasFiles]);

  // Only the first of several quick messages to an ended task starts it again.
  const continues = !live && !outbox.items.some(({ item, sending }) => sending && item.continues);
  const optionsFor = (when: Timing, replaces?: string): MessageOptions => ({
    when,
    continues,
    replaces: isQueued(replaces) ? replaces : undefined,
  });

  /** If this send fails, the message stays whole in the outbox, so that a repeat has the same id and the same content. */
  function sendWithExtras(options: MessageOptions): void {
    if (!draftFiles.check()) return;
    const sent = sendsComments ? comments.map(({ id: _id, ...comment }) => comment) : undefined;
    void outbox.send({
      ...options,
      id: newRequestId(),
      text,
      comments: sent,
      files: files.length > 0 ? files : undefined,
    });
    draftFiles.remove(files);
    setText("");
    setTypedWhileLive(() => false);
    standingDraft.set(false, "");
    setKeepsComments(false);
    if (!sendsComments) return;
    drafts.remove(comments.map(({ id }) => id));
    review.finishReview();
  }

  function submit(when: Timing, asStanding = false): void {
    const options = { ...optionsFor(when, edit?.id), standing: standing || asStanding };
    if (sendsComments || files.length > 0) return sendWithExtras(options);
    const edited = queued?.find((message) => message.id === edit?.id);
    if (!text.trim() && !(edited && hasExtras(edited))) return;
    setKeepsComments(false);
    if (edit) {
      stopEditing();
      void outbox.send({ ...options, id: newRequestId(), text });
    } else {
      setTypedWhileLive(() => false);
      draftFiles.setError(null);
      if (options.standing !== standing) outbox.forgetAttempt();
      standingDraft.set(false, "");
      void outbox.sendText(options);
    }
  }

  function setText(typed: string): void {
    if (edit) return void setEdit(() => ({ ...edit, text: typed }));
    noteDraft(typed !== "" || hasFiles);
    standingDraft.set(standing, typed);
    outbox.setText(typed);
  }

  function setStanding(isOn: boolean): void {
    if (edit) return void setEdit(() => ({ ...edit, standing: isOn }));
    // Under the id of the send that failed, the server could take it for a repeat, and keep the earlier choice.
    if (isOn !== standing) outbox.forgetAttempt();
    standingDraft.set(isOn, text);
  }

  function editUnsent(item: Outgoing<MessageOptions>): void {
    const { replaces } = item;
    if (!replaces) standingDraft.set(item.standing ?? false, item.text);
    if (!replaces && !item.comments && !item.files) return outbox.takeBack(item);
    // An unsent edit becomes an edit again. As a draft, it would be sent in addition to the message that it replaces.
    if (replaces) setEdit(() => ({ id: replaces, text: item.text, original: "", standing: item.standing }));
    else outbox.setText(item.text);
    drafts.restore(item.comments);
    draftFiles.restore(item.files);
    outbox.discard(item.id);
  }

  return {
    outbox,
    text,
    /** The draft comments that the next message can take. */
    comments,
    sendsComments,
    draftFiles,
    sendsFiles: files.length > 0,
    toggleComments: () => setKeepsComments(!keepsComments),
    editing: edit !== null,
    /** The message that is being edited has left the queue, so the edit will be sent as a new message. */
    editCameLate,
    /** The task ended after the draft was begun, so to send it would start the task again unasked. */
    endedWhileTyping: continues && (text !== "" || files.length > 0) && meantForLive,
    standing,
    setStanding,
    submit,
    setText,
    editUnsent,
    sendAgain: (item: Outgoing<MessageOptions>) =>
      void outbox.send({ ...item, ...optionsFor(item.when, item.replaces) }),
    startEditing: (message: Message) =>
      setEdit(() => ({ id: message.id, text: message.text, original: message.text, standing: message.standing })),
    stopEditing,
  };
}
