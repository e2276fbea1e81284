import type { TaskCommand } from "@/server/core/commands";
import type { EventOf } from "@/server/core/events";
import { contentOf, editedContent } from "@/server/core/message-content";
import { newMessage } from "@/server/core/projections";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { Message, StandingMessage } from "@/server/core/shapes";
import { abilitiesOf, parentOf, rootOf, type TaskState } from "@/server/core/state";
import type { MessageAddress, Timing } from "@/server/core/vocabulary";
import type { Store } from "@/server/store/store";
import { derivedId } from "./ids";

// A standing message is in force on the task that it was sent to, and on all under that. Each gets a copy of its own.

/** The part of a `Transaction` that this needs. */
type Run = {
  store: Store;
  ancestorsOf(task: TaskState): Promise<TaskState[]>;
  liveDescendants(id: string): Promise<TaskState[]>;
  exchangesOf(id: string): Promise<{ messages: Message[] }>;
  apply(id: string, command: TaskCommand): Promise<unknown>;
};

/** Whether a message is the one at this address, or a copy of that. */
export function standsFor(message: Message, { taskId, id }: MessageAddress): boolean {
  const original = message.original ?? message;
  return original.taskId === taskId && original.id === id;
}

/** The originals that are in force on the last of these tasks, those from furthest up first. */
export async function standingOn(lineage: TaskState[], messagesOf: (taskId: string) => Promise<Message[]>) {
  const originals: Message[] = [];
  for (const { id, standing } of lineage)
    if (standing.length > 0) originals.push(...(await messagesOf(id)).filter((each) => standing.includes(each.id)));
  return originals;
}

/** A copy never waits for the end of a turn, since by then the subagent has done what the message forbids. */
const timingOfCopy = (when: Timing): Timing => (when === "now" ? "now" : "next_step");

function sendCopy(run: Run, to: TaskState, original: Message, when: Timing): Promise<unknown> {
  const { taskId, id, author } = original;
  const copy = { id: derivedId("standing", taskId, id, to.seq), original: { taskId, id }, when, author };
  return run.apply(to.id, { type: "copyMessage", standing: true, ...copy, ...contentOf(original) });
}

/** Gives a task that has just started, or started again, the standing messages that it has not had. */
export async function sendMissedStanding(run: Run, task: TaskState): Promise<void> {
  const messagesOf = async (id: string) => (await run.exchangesOf(id)).messages;
  const originals = await standingOn([...(await run.ancestorsOf(task)), task], messagesOf);
  if (originals.length === 0) return;
  // One that a person has withdrawn, or dropped in a rewind, is not sent again.
  const had = (await messagesOf(task.id)).filter(
    ({ id, status }) => status !== "undelivered" || task.forgotten.includes(id),
  );
  for (const original of originals)
    if (!had.some((message) => standsFor(message, original))) await sendCopy(run, task, original, "next_step");
}

/** Does to the copies what has just been done to a task's standing message. */
export async function passOnStanding(
  run: Run,
  task: TaskState,
  event: EventOf<"message.queued" | "message.edited" | "standing.ended">,
): Promise<void> {
  const address = { taskId: task.id, id: event.id };
  if (event.type === "message.queued") {
    const original = newMessage(task.id, event);
    for (const below of await run.liveDescendants(task.id))
      await sendCopy(run, below, original, timingOfCopy(event.when));
    return;
  }
  for (const { id: taskId, mail } of [task, ...(await run.liveDescendants(task.id))]) {
    const messages = mail.length > 0 ? (await run.exchangesOf(taskId)).messages : [];
    const queued = messages.filter((each) => each.original && each.status === "queued" && standsFor(each, address));
    for (const { id } of queued) {
      const { by } = event;
      if (event.type === "standing.ended") await run.apply(taskId, { type: "withdrawMessage", id, by });
      else {
        const when = event.when && timingOfCopy(event.when);
        await run.apply(taskId, { type: "editMessage", id, content: editedContent(event), when, by });
      }
    }
  }
}

/** A task's messages, less its copies of the standing ones that its parent has too. */
export async function newsToParent(run: Run, task: TaskState, messages: Message[]): Promise<Message[]> {
  const parentId = parentOf(task);
  if (!parentId || !messages.some(({ original }) => original)) return messages;
  const had = (await run.exchangesOf(parentId)).messages.filter(({ status }) => status !== "withdrawn");
  return messages.filter(({ original }) => !original || !had.some((message) => standsFor(message, original)));
}

/** All who get a standing message get the same words. */
export async function refuseNewWords(store: Store, rootId: string, message: Message): Promise<Refusal | undefined> {
  if (!message.standing) return undefined;
  if (message.original)
    return refuse("invalid_input", "This is a copy of a standing message. Withdraw the original, and send another.");
  const copies = (await store.standingMessagesIn(rootId)).filter((each) => each.original && standsFor(each, message));
  return copies.some(({ step, status }) => step !== null || status === "sent" || status === "unconfirmed")
    ? refuse("already_sent", "A subagent has been sent its copy already. Withdraw the message, and send another.")
    : undefined;
}

/** The standing messages in force on a task, each with the latest receipt of every task that it is for. */
export async function listStanding(store: Store, task: TaskState): Promise<StandingMessage[]> {
  const all = await store.standingMessagesIn(rootOf(task));
  if (all.length === 0) return [];
  const run = await store.runOf(task);
  const byTask = Map.groupBy(all, ({ taskId }) => taskId);
  const lineage = run.filter(({ id }) => id === task.id || task.ancestors.includes(id));
  const originals = await standingOn(lineage, async (id) => byTask.get(id) ?? []);
  return originals.map((message) => ({
    message,
    receipts: run.flatMap((each): StandingMessage["receipts"] => {
      const copy = byTask.get(each.id)?.findLast((other) => standsFor(other, message));
      // A rewind has taken it out of this task's history.
      if (copy && each.forgotten.includes(copy.id)) return [{ taskId: each.id, status: "withdrawn", step: null }];
      if (copy) return [{ taskId: each.id, status: copy.status, step: copy.step }];
      const isSkipped = each.ancestors.includes(message.taskId) && !each.outcome && !abilitiesOf(each).steer;
      return isSkipped ? [{ taskId: each.id, status: null, step: null }] : [];
    }),
  }));
}
