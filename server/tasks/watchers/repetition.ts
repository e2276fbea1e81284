import type { TaskEvent } from "@/server/core/events";
import { cycleOf, ROUNDS } from "@/server/core/repetition";
import { callsOf } from "@/server/core/reply";
import { abilitiesOf, isAdopted, type TaskState } from "@/server/core/state";
import { cutMiddle } from "@/server/core/text";
import { automation, type Repetition } from "@/server/core/vocabulary";
import { derivedId } from "@/server/tasks/ids";
import type { Watcher } from "./watcher";

const SHOWN_CALLS = 5;
const SHOWN_CHARACTERS = 500;

/** Reminds a task that makes the same calls with the same results, and then asks a person about it. */
export const watchRepetition: Watcher = async ({ task, eventsFrom }) => {
  const { length, steps, rounds } = cycleOf(task.recentSteps);
  if (rounds < ROUNDS.reminder || task.wrapUp) return [];
  const fromStep = task.step - steps + 1;

  if (rounds >= ROUNDS.question) {
    const firstOfRound = task.step - length + 1;
    const calls = finishedCalls(await eventsFrom(firstOfRound), firstOfRound).slice(0, SHOWN_CALLS);
    const repetition = { rounds, fromStep, calls, held: canBeHeld(task) };
    return [{ taskId: task.id, command: { type: "reportStuck", repetition } }];
  }
  // An agent that reads messages only after its turn would get this once the loop is over, and start another turn.
  if (abilitiesOf(task).steer !== "step") return [];
  const text = `You have made the same ${length > 1 ? `${length} steps of calls` : "calls"} ${rounds} times in a row, with the same results, and no file has changed. Another round will not help. Try another way, or say what blocks you. If you are waiting for something, wait ten seconds or more in each round.`;
  return [
    { taskId: task.id, reminder: { id: derivedId("repetition", fromStep), text, author: automation("repetition") } },
  ];
};

const canBeHeld = (task: TaskState): boolean => !isAdopted(task) && abilitiesOf(task).interrupt;

function finishedCalls(events: TaskEvent[], fromStep: number): Repetition["calls"] {
  const made = new Map<number, { tool: string; input: string }>();
  return events.flatMap((event) => {
    if (event.type === "reply.recorded")
      for (const [index, call] of callsOf(event.parts).entries()) made.set(index, call);
    if (event.type === "call.observed") made.set(event.call, event);
    if (event.type !== "call.finished" || event.step < fromStep) return [];
    const { tool = "", input = "" } = made.get(event.call) ?? {};
    const output = cutMiddle(event.output, SHOWN_CHARACTERS);
    return { tool, input: cutMiddle(input, SHOWN_CHARACTERS), outcome: event.outcome, output };
  });
}
