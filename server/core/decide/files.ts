import type { CommandOf } from "@/server/core/commands";
import { isOver } from "@/server/core/state";
import { defuse } from "@/server/core/text";
import { automation } from "@/server/core/vocabulary";
import { tillerLine } from "@/server/core/wording";
import type { Decision } from "./decision";
import { sendMessage } from "./mail";

/** Tells a task's model what has happened to its files, in its next request. */
export function tellOfFiles(decision: Decision, { text }: Pick<CommandOf<"tellOfFiles">, "text">): void {
  const { task } = decision;
  const note = `${tillerLine("about your files")}\n${defuse(text)}`;
  if (!task.external) return decision.emit({ type: "note.queued", text: note });
  // An external agent takes no notes, so it gets a message: now, or else when it is started again.
  const message = { id: `files-${task.seq}`, text, when: "next_step", author: automation("workspace") } as const;
  if (isOver(task) || sendMessage(decision, message)) decision.emit({ type: "note.queued", text });
}

/** Sends an external agent that is started again what it could not be told before. */
export function sendUnsentNotes(decision: Decision, notes: string[]): void {
  for (const text of notes) tellOfFiles(decision, { text });
}
