"use server";

import { headers } from "next/headers";
import type { MessageEdit, NewMessage } from "@/server/core/inputs";
import type { Refusal, Result } from "@/server/core/refusal";
import { RUNTIME, type Runtime } from "@/server/core/runtime";
import type { Message, Question, Task } from "@/server/core/views";
import type { Answer } from "@/server/core/vocabulary";

/** Hands an action to the API in this process with the caller's own credentials, so the two share every check. */
async function perform<T>(method: string, path: string[], body: object = {}): Promise<Result<T>> {
  const { api } = (globalThis as unknown as Record<typeof RUNTIME, Runtime>)[RUNTIME];
  const caller = [...(await headers())].filter(([name]) =>
    ["authorization", "cookie", "host", "origin"].includes(name),
  );
  const url = `http://localhost/api/${path.map(encodeURIComponent).join("/")}`;
  const response = await api(new Request(url, { method, headers: caller, body: JSON.stringify(body) }));
  const reply: unknown = await response.json();
  return response.ok ? { value: reply as T } : (reply as Refusal);
}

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
