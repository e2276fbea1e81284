"use server";

import type { NewMessage } from "@/server/core/inputs";
import type { Message, Task } from "@/server/core/shapes";
import { perform } from "./api";

// Next runs a tab's actions one at a time. That suits messages, which keep their order.
// Whatever must not wait behind one, such as an answer or a cancel, calls the API directly.

export async function sendMessage(taskId: string, message: NewMessage) {
  return perform<Message>("POST", ["tasks", taskId, "messages"], message);
}

export async function continueTask(taskId: string, message: Omit<NewMessage, "when">) {
  return perform<Task>("POST", ["tasks", taskId, "continue"], message);
}
