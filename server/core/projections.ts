import type { EventOf, TaskEvent } from "./events";
import type { Message, Question } from "./shapes";

// How events shape messages and questions. The stored rows and the browser's transcript both follow these.

export function newMessage(
  taskId: string,
  { id, text, when, author, at }: Omit<EventOf<"message.queued">, "type" | "seq">,
): Message {
  const untouched = { step: null, reason: null, withdrawnBy: null, hurriedBy: null, answerTo: null };
  return { id, taskId, text, when, status: "queued", ...untouched, author, at };
}

export type MessageChange = Partial<Omit<Message, "id" | "taskId" | "author" | "at">>;

export function messageChange(event: TaskEvent): { ids: string[]; change: MessageChange } | null {
  if (event.type === "message.edited") {
    const { id, text, when, by = null } = event;
    return {
      ids: [id],
      change: { ...(text && { text }), ...(when && { when, hurriedBy: when === "now" ? by : null }) },
    };
  }
  if (event.type === "message.withdrawn") {
    const { id, by = null, answerTo = null } = event;
    return { ids: [id], change: { status: "withdrawn", withdrawnBy: by, answerTo } };
  }
  if (event.type === "message.delivered") return { ids: event.ids, change: { status: "delivered" } };
  if (event.type === "message.handed") return { ids: event.ids, change: { status: "sent" } };
  if (event.type === "message.unconfirmed")
    return { ids: event.ids, change: { status: "unconfirmed", reason: event.reason } };
  if (event.type === "message.undelivered")
    return { ids: event.ids, change: { status: "undelivered", reason: event.reason } };
  if (event.type !== "step.opened" || event.messageIds.length === 0) return null;
  return { ids: event.messageIds, change: { status: "sent", step: event.step } };
}

function newQuestion(taskId: string, { question, at }: EventOf<"question.opened">): Question {
  return { ...question, at, taskId, status: "open", answer: null, answeredBy: null };
}

export type QuestionChange = Partial<Pick<Question, "to" | "status" | "answer" | "answeredBy">>;

export function questionChange(event: TaskEvent): { id: string; change: QuestionChange } | null {
  if (event.type === "question.escalated") return { id: event.id, change: { to: "people" } };
  if (event.type === "question.expired") return { id: event.id, change: { status: "expired" } };
  if (event.type === "question.cancelled") return { id: event.id, change: { status: "cancelled" } };
  if (event.type !== "question.answered") return null;
  return { id: event.id, change: { status: "answered", answer: event.answer, answeredBy: event.by } };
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
