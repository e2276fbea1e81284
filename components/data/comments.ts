import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Log } from "@/server/core/entries";
import type { LineComment } from "@/server/core/line-comments";
import { wasSentAgain } from "@/server/core/message-content";
import type { Message } from "@/server/core/shapes";
import { Cell } from "./cell";
import { useDraftPlaces } from "./draft-comments";
import { request } from "./http";
import { useOutgoingMessages } from "./messages";
import { useData } from "./provider";

/** A line comment on a task's files: a draft, one in the outbox, or one that the server has. */
export type TaskComment = Omit<LineComment, "text"> & { id: string } & (
    | { stage: "draft" }
    | { stage: "outgoing"; text: string; messageId: string }
    | { stage: "sent"; text: string; message: Message }
  );

/** A message's comments, each with an id that stays the same from the outbox on. */
export const withIds = ({ id, comments = [] }: { id: string; comments?: LineComment[] }) =>
  comments.map((comment, index) => ({ ...comment, id: `${id}:${index}` }));

/** The id of the comment that a link has asked for, until the Changes tab has shown it. */
export const commentToShow = new Cell<string | null>(null);

const withComments = (messages: Message[]): Message[] => messages.filter(({ comments }) => comments.length > 0);

const commentedIn = (log: Log): Message[] => withComments([...log.messages.values()]);

async function fetchCommented(taskId: string, signal: AbortSignal, cursor = "0"): Promise<Message[]> {
  const { items, next } = await request("GET /tasks/:id/messages", {
    params: { id: taskId },
    query: { cursor },
    signal,
  });
  return [...withComments(items), ...(next ? await fetchCommented(taskId, signal, next) : [])];
}

/** The task's messages that have comments, with live receipts. The log in the page has only the recent ones. */
function useCommentedMessages(taskId: string): Message[] {
  const { data: recent } = useQuery({ ...useData().live.log(taskId), select: commentedIn });
  const { data: stored } = useQuery({
    queryKey: ["commented", taskId],
    queryFn: ({ signal }) => fetchCommented(taskId, signal),
    refetchOnMount: "always",
  });
  return useMemo(
    () => [...new Map([...(stored ?? []), ...(recent ?? [])].map((message) => [message.id, message])).values()],
    [stored, recent],
  );
}

/** Every comment on a task's files, oldest first. Withdrawn ones are left out, and one that was sent again counts once. */
export function useTaskComments(taskId: string): TaskComment[] {
  const messages = useCommentedMessages(taskId);
  const outgoing = useOutgoingMessages(taskId);
  const { places } = useDraftPlaces(taskId);
  return useMemo(() => {
    const standing = messages
      .filter(({ status, answerTo }) => status !== "withdrawn" || answerTo)
      .filter((message) => !wasSentAgain(message, messages));
    const onTheirWay = outgoing.filter(({ id }) => !messages.some((message) => message.id === id));
    return [
      ...standing.flatMap((message) =>
        withIds(message).map((each): TaskComment => ({ ...each, stage: "sent", message })),
      ),
      ...onTheirWay.flatMap((item) =>
        withIds(item).map((each): TaskComment => ({ ...each, stage: "outgoing", messageId: item.id })),
      ),
      ...places.map((place): TaskComment => ({ ...place, stage: "draft" })),
    ];
  }, [messages, outgoing, places]);
}
