import type { UndoneWork } from "@/server/core/changes";
import type { Moment } from "@/server/core/moments";
import { folderOf, type TaskState } from "@/server/core/state";
import { sharersOf } from "@/server/core/subtree";
import type { CallChanges } from "@/server/workspace/checkpoints/file-change";
import { isBetweenSteps } from "@/server/workspace/checkpoints/histories";
import { keyOf } from "@/server/workspace/data-files";
import type { Parts } from "@/server/workspace/parts";

// Which recorded changes come before a moment of a task's, and which after it.

const callsOf = ({ checkpoints }: Parts, task: TaskState): CallChanges[] =>
  checkpoints.storeOf(task.workspace).changesOf(keyOf(task));

/** The place in a task's own calls of the first one after the moment. */
function placeOf(calls: CallChanges[], { step, at }: Moment): number {
  const place = calls.findIndex((call) => call.step >= step || (isBetweenSteps(call) && call.at >= at));
  return place < 0 ? calls.length : place;
}

/** Merges the lists of several tasks by time. Each list keeps its own order, even if the clock was set back. */
function inOrder(lists: CallChanges[][]): CallChanges[] {
  const timed = lists.flatMap((calls) => {
    let latest = "";
    return calls.map((call) => ({ call, at: (latest = call.at > latest ? call.at : latest) }));
  });
  return timed.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at)).map(({ call }) => call);
}

/** What a rewind takes back. `from` is the place of the first of the task's `own` calls among all that it has made. */
export async function undoneCalls(parts: Parts, task: TaskState, { moment, startedSince }: Omit<UndoneWork, "taskId">) {
  const writers = sharersOf(task, await parts.deps.ledger.store.subtree(task), startedSince);
  const all = callsOf(parts, task);
  const from = placeOf(all, moment);
  const calls = inOrder([all.slice(from), ...writers.slice(1).map((other) => callsOf(parts, other))]);
  return { calls, from, writers };
}

/** All that a task's run did to the task's folder, before a moment and after it. */
export async function callsAround(parts: Parts, task: TaskState, moment: Moment) {
  const run = await parts.deps.ledger.store.runOf(task);
  const own = callsOf(parts, task);
  const place = placeOf(own, moment);
  const others = run
    .filter((other) => other.id !== task.id && folderOf(other) === folderOf(task))
    .map((other) => callsOf(parts, other));
  return {
    before: inOrder([own.slice(0, place), ...others.map((calls) => calls.filter(({ at }) => at <= moment.at))]),
    after: inOrder([own.slice(place), ...others.map((calls) => calls.filter(({ at }) => at > moment.at))]),
  };
}
