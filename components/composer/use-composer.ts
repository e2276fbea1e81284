import { useRef } from "react";
import { isLive } from "@/components/data/board";
import { useAction } from "@/components/data/commands";
import type { Actions } from "@/components/data/provider";
import { useStored } from "@/components/data/stored";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse } from "@/server/core/refusal";
import { byteLength } from "@/server/core/text";
import type { Message, TaskSummary } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";
import { useOutbox } from "./use-outbox";

/** The queued message that the text replaces, and the text that was in the box before. */
type Edit = { id: string; before: string };

/** What a person has typed for one task, and what sending it means. */
export function useComposer(task: TaskSummary, queued: Message[]) {
  const outbox = useOutbox(`composer:${task.id}`);
  const [edit, setEdit] = useStored<Edit | null>(`edit:${task.id}`, null);
  const action = useAction();
  const sending = useRef(false);
  const { text } = outbox;
  const editing = queued.some(({ id }) => id === edit?.id) ? edit : null;

  async function send(actions: Actions, id: string, when: Timing) {
    if (byteLength(text) > LIMITS.textBytes) return refuse("too_large", "The message is over the limit of 1 MiB.");
    if (editing)
      return actions.editMessage(task.id, editing.id, { text, when: when === "next_step" ? undefined : when });
    const sent = await (isLive(task)
      ? actions.sendMessage(task.id, { id, text, when })
      : actions.continueTask(task.id, { id, text }));
    if (sent.error?.code !== "id_conflict") return sent;
    // An earlier try arrived, with another timing. If it is still queued, it takes this one.
    return accept(await actions.editMessage(task.id, id, { when }));
  }

  function submit(when: Timing): void {
    if (!text.trim() || sending.current) return;
    const id = outbox.begin();
    sending.current = true;
    action.mutate(async (actions) => {
      const result = await send(actions, id, when).finally(() => (sending.current = false));
      if (result.error?.code !== "unavailable") outbox.settle(result.error ? null : text, edit?.before);
      if (!result.error) setEdit(() => null);
      return result;
    });
  }

  return {
    text,
    editing: editing !== null,
    /** The message under edit left the queue first. */
    editCameLate: edit !== null && !editing && !action.isPending,
    error: action.error,
    submit,
    setText: (typed: string): void => {
      if (action.error) action.reset();
      outbox.setText(typed);
    },
    startEditing: (message: Message): void => {
      setEdit(() => ({ id: message.id, before: text }));
      outbox.setText(message.text);
    },
    stopEditing: (): void => {
      if (editing) outbox.setText(editing.before);
      setEdit(() => null);
    },
  };
}
