"use server";

import type { BodyOf } from "@/components/data/requests";
import { perform } from "./api";

// Next runs a tab's actions one at a time. That suits messages, which keep their order.
// Whatever must not wait behind one, such as an answer or a cancel, calls the API directly.

export async function sendMessage(id: string, body: BodyOf<"POST /tasks/:id/messages">) {
  return perform("POST /tasks/:id/messages", { params: { id }, body });
}

export async function continueTask(id: string, body: BodyOf<"POST /tasks/:id/continue">) {
  return perform("POST /tasks/:id/continue", { params: { id }, body });
}
