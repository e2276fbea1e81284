import type { Message } from "@/server/core/shapes";
import { defuse } from "@/server/core/text";
import type { Assignment } from "@/server/core/vocabulary";
import { aboutCheckout, backgroundContext, messageForModel, schemaDemand, tillerLine } from "@/server/core/wording";

/** The first thing that an agent is told. Only a person's prompt can begin with one of its slash commands. */
export function firstPrompt(assignment: Assignment, folder: string): string {
  const { agent, context, prompt, outputSchema, by } = assignment;
  const checkout = aboutCheckout(assignment, folder);
  const jobText =
    by.kind === "person" ? prompt : `${/^\s*[/!]/.test(prompt) ? `${tillerLine("your job")}\n` : ""}${defuse(prompt)}`;
  return [
    agent.instructions.trim(),
    context && backgroundContext(context),
    jobText,
    checkout && `${tillerLine("about your files")}\nYour folder is ${folder}. ${checkout}`,
    outputSchema && schemaDemand(outputSchema),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const RESTARTED = tillerLine(
  "Your session was restarted. Check whether a call that had no result took effect, and carry on.",
);

export const SUBAGENTS_ENDED = tillerLine("your subagents have ended. Carry on, and give your whole answer");

export const CALL_DENIED = tillerLine("your last call was denied. Do not repeat it. Carry on without it");

export const CALL_SKIPPED = tillerLine(
  "your last call was not run, so that you could read this first. Repeat it if it still applies",
);

/** Some agents take one prompt a request, so messages go together. */
export const joinMessages = (messages: Message[]): string => messages.map(messageForModel).join("\n\n");

/** Which of a task's open messages a replayed history has. Equal texts are told apart by counting. */
export function messagesInReplay(replay: string, all: Message[]): Set<string> {
  const seen = new Map<string, number>();
  const found = new Set<string>();
  for (const message of all.filter(({ status }) => ["delivered", "unconfirmed", "sent"].includes(status))) {
    const text = messageForModel(message).trimEnd();
    const count = (seen.get(text) ?? 0) + 1;
    seen.set(text, count);
    if (message.status === "sent" && replay.split(text).length > count) found.add(message.id);
  }
  return found;
}
