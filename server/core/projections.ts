import { inGroups } from "./event-groups";
import type { EventOf, TaskEvent } from "./events";
import { editedContent } from "./message-content";
import type { Message, Question } from "./shapes";

// How events make and change messages and questions. The database's rows and the browser's copies both use this.

export function newMessage(taskId: string, queued: Omit<EventOf<"message.queued">, "type" | "seq">): Message {
  const { id, text, comments = [], attachments = [], when, author, standing = false, original = null, at } = queued;
  const untouched = { step: null, reason: null, withdrawnBy: null, hurriedBy: null, answerTo: null };
  return {
    id,
    taskId,
    text,
    comments,
    attachments,
    when,
    status: "queued",
    ...untouched,
    author,
    standing,
    original,
    at,
  };
}

export type MessageChange = Partial<
  Omit<Message, "id" | "taskId" | "attachments" | "author" | "standing" | "original" | "at">
>;

const concernsMessages = inGroups("message", "receipt", "step");

/** How an event changes messages that are already there. */
export function messageChange(event: TaskEvent): { ids: string[]; change: MessageChange } | null {
  if (event.type === "warning.reported" && event.messageIds)
    return { ids: event.messageIds, change: { reason: event.text } };
  if (!concernsMessages(event)) return null;
  switch (event.type) {
    case "message.edited": {
      const { id, when, by = null } = event;
      return {
        ids: [id],
        change: { ...editedContent(event), ...(when && { when, hurriedBy: when === "now" ? by : null }) },
      };
    }
    case "message.withdrawn": {
      const { id, by = null, answerTo = null } = event;
      return { ids: [id], change: { status: "withdrawn", withdrawnBy: by, answerTo } };
    }
    case "message.handed":
      return { ids: event.ids, change: { status: "sent" } };
    case "step.opened":
      if (event.messageIds.length === 0) return null;
      return { ids: event.messageIds, change: { status: "sent", step: event.step } };
    case "message.delivered":
      return { ids: event.ids, change: { status: "delivered" } };
    case "message.unconfirmed":
      return { ids: event.ids, change: { status: "unconfirmed", reason: event.reason } };
    case "message.undelivered":
      return { ids: event.ids, change: { status: "undelivered", reason: event.reason } };
    case "message.queued":
    case "standing.ended":
    case "input.observed":
    case "request.failed":
    case "turn.ended":
      return null;
  }
}

function newQuestion(taskId: string, { question, at }: EventOf<"question.opened">): Question {
  return { ...question, at, taskId, status: "open", answer: null, answeredBy: null };
}

export type QuestionChange = Partial<Pick<Question, "to" | "status" | "answer" | "answeredBy">>;

const concernsQuestions = inGroups("question");

/** How an event changes a question that is already there. */
export function questionChange(event: TaskEvent): { id: string; change: QuestionChange } | null {
  if (!concernsQuestions(event)) return null;
  switch (event.type) {
    case "question.escalated":
      return { id: event.id, change: { to: "people" } };
    case "question.answered":
      return { id: event.id, change: { status: "answered", answer: event.answer, answeredBy: event.by } };
    case "question.expired":
      return { id: event.id, change: { status: "expired" } };
    case "question.cancelled":
      return { id: event.id, change: { status: "cancelled" } };
    case "question.opened":
      return null;
  }
}

/** Brings messages and questions, each keyed by id, up to date with one event of their task. */
export function project(
  taskId: string,
  into: { messages: Map<string, Message>; questions: Map<string, Question> },
  event: TaskEvent,
): void {
  if (event.type === "message.queued") into.messages.set(event.id, newMessage(taskId, event));
  if (event.type === "question.opened") into.questions.set(event.question.id, newQuestion(taskId, event));
  const messages = messageChange(event);
  if (messages) for (const id of messages.ids) patch(into.messages, id, messages.change);
  const question = questionChange(event);
  if (question) patch(into.questions, question.id, question.change);
}

function patch<T>(items: Map<string, T>, id: string, change: NoInfer<Partial<T>>): void {
  const item = items.get(id);
  if (item) items.set(id, { ...item, ...change });
}

export const isFinal = (message: Message): boolean => message.status !== "queued" && message.status !== "sent";
