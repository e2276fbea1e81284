import { useMutation, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { z } from "zod";
import type { Log } from "@/server/core/entries";
import type { MessageEdit } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { LineComment } from "@/server/core/line-comments";
import { saysTheSame, type MessageContent } from "@/server/core/message-content";
import type { Message } from "@/server/core/shapes";
import { byteLength } from "@/server/core/text";
import { Timing } from "@/server/core/vocabulary";
import { ApiError, newRequestId, request, UnreachableError } from "./http";
import { outboxStorage, useOutbox, useOutgoing, type Outgoing } from "./outbox";
import { useData } from "./provider";
import { DraftFile, whenUploaded } from "./uploads";

/** How a text is to reach one task. An earlier release stored a failed send without these, so each has a default. */
const MessageOptions = z.object({
  when: Timing.default("next_step"),
  /** It starts an ended task again. Without this, a task that has ended refuses it. */
  continues: z.boolean().default(false),
  /** The id of the queued message whose text it replaces. */
  replaces: z.string().optional(),
  comments: z.array(LineComment).optional(),
  files: z.array(DraftFile).optional(),
  standing: z.boolean().optional(),
});
export type MessageOptions = z.infer<typeof MessageOptions>;

const storage = outboxStorage(MessageOptions);

const editMessage = (taskId: string, id: string, edit: MessageEdit) =>
  request("PATCH /tasks/:id/messages/:message", { params: { id: taskId, message: id }, body: edit });

const messagesIn = (log: Log): Message[] => [...log.messages.values()];

/** Whether the server has this text: as a message, or as the new text of the one that it replaces. */
const isAmong = (messages: Message[], { id, text, replaces }: Outgoing<MessageOptions>): boolean =>
  messages.some((message) => message.id === id || (message.id === replaces && message.text === text));

/** Gives the way to bring one text to a task. It throws if the server has not stored the text. */
function useDeliver(taskId: string) {
  const { actions } = useData();
  return async (item: Outgoing<MessageOptions> & MessageContent): Promise<void> => {
    const { id, text, comments, standing, when, continues, replaces } = item;
    if (byteLength(text) > LIMITS.textBytes) throw new Error("The message is over the limit of 1 MiB.");
    if (replaces) {
      await editMessage(taskId, replaces, { text, when: when === "next_step" ? undefined : when });
      return;
    }
    const body = { id, text, comments, standing, attachments: item.attachments?.map((each) => each.id) };
    const sending = continues ? actions.continueTask(taskId, body) : actions.sendMessage(taskId, { ...body, when });
    const sent = await sending.catch(() => null);
    if (!sent) throw new UnreachableError();
    // An earlier try arrived, with another timing. If it is still queued, it takes this one.
    if (sent.error?.code === "id_conflict") await editMessage(taskId, id, { when }).catch(() => {});
    else if (sent.error) throw new ApiError(sent.error);
  };
}

const outboxNameOf = (taskId: string): string => `composer:${taskId}`;

/** What has left a task's composer, and is not acknowledged yet. */
export const useOutgoingMessages = (taskId: string): Outgoing<MessageOptions>[] =>
  useOutgoing(outboxNameOf(taskId), storage)[0];

/** What this browser is writing and sending in a task's composer. */
export function useTaskOutbox(taskId: string) {
  const { live } = useData();
  const deliver = useDeliver(taskId);
  const log = live.log(taskId);
  const { data: messages } = useQuery({ ...log, enabled: false, select: messagesIn });

  async function deliverUnlessSeen(
    item: Outgoing<MessageOptions>,
    keep: (item: Outgoing<MessageOptions>) => void,
  ): Promise<void> {
    const files = item.files && (await Promise.all(item.files.map(whenUploaded)));
    if (files) keep({ ...item, files });
    try {
      await deliver({ ...item, attachments: files?.map(({ attachment }) => attachment) });
    } catch (error) {
      // If only the reply was lost, the messages behind this one need not stop.
      const latest = live.queries.getQueryData(log.queryKey);
      if (!latest || !isAmong(messagesIn(latest), item)) throw error;
    }
  }

  return useOutbox(outboxNameOf(taskId), storage, deliverUnlessSeen, (item) => isAmong(messages ?? [], item));
}

/** Sends words that are kept somewhere other than the composer. The same message, tried again, arrives once. */
export function useSendMessage(taskId: string) {
  const deliver = useDeliver(taskId);
  const attempt = useRef<MessageContent & { id: string }>({ id: "", text: "" });
  return useMutation({
    mutationFn({ continues, ...content }: MessageContent & { continues: boolean }) {
      if (!saysTheSame(attempt.current, content)) attempt.current = { id: newRequestId(), ...content };
      return deliver({ ...attempt.current, when: "next_step", continues });
    },
  });
}

/** What can be done with a message while it is queued. `onSettled` is called even if the component has gone. */
export function useQueuedMessage(
  { taskId, id }: Message,
  onSettled: (error: Error | null) => void,
  onWithdrawn?: () => void,
) {
  const { mutate, isPending } = useMutation({
    mutationFn: (change: () => Promise<unknown>) => change(),
    onSettled: (_, error) => onSettled(error),
  });
  return {
    busy: isPending,
    withdraw: () =>
      mutate(() =>
        request("DELETE /tasks/:id/messages/:message", { params: { id: taskId, message: id } }).then(onWithdrawn),
      ),
    sendNow: () => mutate(() => editMessage(taskId, id, { when: "now" })),
    answer: (questionId: string) =>
      mutate(() => request("POST /questions/:id/answer", { params: { id: questionId }, body: { messageId: id } })),
  };
}
