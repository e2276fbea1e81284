import type { TaskEvent } from "@/server/core/events";
import type { Repetition } from "@/server/core/questions";
import { cycleOf, isReminder, reminderId, REPETITION_AUTHOR, ROUNDS, takesReminders } from "@/server/core/repetition";
import { callsOf, parseInput } from "@/server/core/reply";
import { abilitiesOf, isAdopted, type TaskState } from "@/server/core/state";
import { cutMiddle } from "@/server/core/text";
import type { Watcher } from "./watcher";

const SHOWN_CALLS = 5;
const SHOWN_CHARACTERS = 500;

/** Reminds a task that makes the same calls with the same results, and then asks a person about it. */
export const watchRepetition: Watcher = async ({ task, eventsFrom }) => {
  const { length, steps, rounds } = cycleOf(task.recentSteps);
  if (rounds < ROUNDS.reminder) return [];
  const fromStep = task.step - steps + 1;

  if (rounds >= ROUNDS.question) {
    if (task.questions.some(({ kind }) => kind === "stuck")) return [];
    const calls = finishedCalls(await eventsFrom(task.step - length + 1)).slice(0, SHOWN_CALLS);
    const repetition = { rounds, fromStep, calls, held: canBeHeld(task) };
    return [{ taskId: task.id, command: { type: "reportStuck", repetition } }];
  }
  if (!takesReminders(abilitiesOf(task))) return [];
  if ((await eventsFrom(fromStep)).some((event) => event.type === "message.queued" && isReminder(event))) return [];
  const text = `You have made the same ${length > 1 ? `${length} steps of calls` : "calls"} ${rounds} times in a row, with the same results, and no file has changed. Another round will not help. Try another way, or say what blocks you. If you are waiting for something, make a call that waits ten seconds or more.`;
  return [{ taskId: task.id, reminder: { id: reminderId(task.seq), text, author: REPETITION_AUTHOR } }];
};

/** An external agent is held by an interruption, and it is never interrupted while it has subagents at work. */
const canBeHeld = (task: TaskState): boolean =>
  !task.external || (!isAdopted(task) && task.external.can.interrupt && task.liveChildren.length === 0);

function finishedCalls(events: TaskEvent[]): Repetition["calls"] {
  const made = new Map<number, { tool: string; input: string }>();
  return events.flatMap((event) => {
    if (event.type === "reply.recorded")
      for (const [index, call] of callsOf(event.parts).entries()) made.set(index, call);
    if (event.type === "call.observed") made.set(event.call, event);
    if (event.type !== "call.finished") return [];
    const { tool = "", input = "" } = made.get(event.call) ?? {};
    const output = cutMiddle(event.output, SHOWN_CHARACTERS);
    return { tool, input: shortInput(input), outcome: event.outcome, output };
  });
}

/** It cuts inside the values where that is enough, so that the input can still be parsed. */
function shortInput(input: string): string {
  const parsed = input.length > SHOWN_CHARACTERS && parseInput(input);
  const cut = (_: string, value: unknown) => (typeof value === "string" ? cutMiddle(value, SHOWN_CHARACTERS) : value);
  const short = parsed && JSON.stringify(parsed, cut);
  return short && short.length <= SHOWN_CHARACTERS * 4 ? short : cutMiddle(input, SHOWN_CHARACTERS);
}
