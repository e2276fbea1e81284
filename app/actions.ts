"use server";

import type { MessageEdit, NewMessage } from "@/server/core/inputs";
import type { Message, Question, Task } from "@/server/core/views";
import type { Answer } from "@/server/core/vocabulary";
import { perform } from "./api";

export async function sendMessage(taskId: string, message: NewMessage) {
  return perform<Message>("POST", ["tasks", taskId, "messages"], message);
}

export async function editMessage(taskId: string, id: string, edit: MessageEdit) {
  return perform<Message>("PATCH", ["tasks", taskId, "messages", id], edit);
}

export async function withdrawMessage(taskId: string, id: string) {
  return perform<Message>("DELETE", ["tasks", taskId, "messages", id]);
}

export async function continueTask(taskId: string, message: Omit<NewMessage, "when">) {
  return perform<Task>("POST", ["tasks", taskId, "continue"], message);
}

export async function answerQuestion(id: string, answer: Answer) {
  return perform<Question>("POST", ["questions", id, "answer"], answer);
}
