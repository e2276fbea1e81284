import { useRef } from "react";
import { isLive } from "@/components/data/board";
import { useAction } from "@/components/data/commands";
import { newRequestId } from "@/components/data/http";
import { useStored } from "@/components/data/stored";
import { LIMITS } from "@/server/core/limits";
import { refuse } from "@/server/core/refusal";
import { byteLength } from "@/server/core/text";
import type { Message, TaskSummary } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";

type Typed = {
  text: string;
  /** A send that has not been acknowledged. Sending the same text again repeats it, so that it arrives once. */
  attempt?: { id: string; text: string; when: Timing };
  /** The queued message that the text replaces, and the text that was in the box before. */
  editing?: { id: string; before: string };
};

/** What a person has typed for one task. It leaves the box only once the server has stored it. */
export function useComposer(task: TaskSummary, queued: Message[]) {
  const [typed, setTyped] = useStored<Typed>(`composer:${task.id}`, { text: "" });
  const action = useAction();
  const sending = useRef(false);
  const editing = queued.some(({ id }) => id === typed.editing?.id) ? typed.editing : undefined;

  function submit(timing: Timing): void {
    const { text } = typed;
    if (!text.trim() || sending.current) return;
    const attempt = typed.attempt?.text === text ? typed.attempt : { id: newRequestId(), text, when: timing };
    setTyped((now) => ({ ...now, attempt }));
    sending.current = true;
    action.mutate(async (actions) => {
      try {
        if (byteLength(text) > LIMITS.textBytes) return refuse("too_large", "The message is over the limit of 1 MiB.");
        const result = await (editing
          ? actions.editMessage(task.id, editing.id, { text, when: timing === "next_step" ? undefined : timing })
          : isLive(task)
            ? actions.sendMessage(task.id, attempt)
            : actions.continueTask(task.id, { id: attempt.id, text }));
        // Whatever was typed while the server answered stays.
        if (result.error)
          setTyped((now) => ({ ...now, attempt: result.error.code === "unavailable" ? attempt : undefined }));
        else
          setTyped((now) => ({
            text: (now.editing?.before ?? "") + (now.text.startsWith(text) ? now.text.slice(text.length) : now.text),
          }));
        return result;
      } finally {
        sending.current = false;
      }
    });
  }

  return {
    text: typed.text,
    editing: editing !== undefined,
    /** The message under edit left the queue first. */
    editCameLate: typed.editing !== undefined && !editing && !action.isPending,
    error: action.error,
    submit,
    setText: (text: string): void => {
      if (action.error) action.reset();
      setTyped((now) => ({ ...now, text }));
    },
    startEditing: ({ id, text }: Message) =>
      setTyped((now) => ({ text, editing: { id, before: now.editing?.before ?? now.text } })),
    stopEditing: () => setTyped((now) => (now.editing ? { text: now.editing.before } : now)),
  };
}
