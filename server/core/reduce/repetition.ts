import { inGroups } from "@/server/core/event-groups";
import type { EventOf, TaskEvent } from "@/server/core/events";
import { isWaitingTool, LONGEST_CYCLE, SLOW_STEP_SECONDS } from "@/server/core/repetition";
import { callsOf } from "@/server/core/reply";
import type { TaskState } from "@/server/core/state";
import { secondsBetween } from "@/server/core/time";

const startsAfresh = inGroups("start", "ending", "rewind");

/** Keeps the steps that may be rounds of a cycle. Call it before the event is applied. */
export function trackRepetition(task: TaskState, event: TaskEvent): void {
  if (event.type === "call.finished") noteCall(task, event);
  else if (task.recentSteps && breaksCycle(task, event)) task.recentSteps = null;
}

function breaksCycle(task: TaskState, event: TaskEvent): boolean {
  if (event.type === "reply.recorded") return !task.external && callsOf(event.parts).length === 0;
  if (event.type === "question.answered" || event.type === "question.cancelled")
    return task.questions.some(({ id, kind }) => id === event.id && kind === "stuck");
  return (
    startsAfresh(event) ||
    ["files.changed", "turn.ended", "reply.interrupted", "wrap_up.requested"].includes(event.type)
  );
}

function noteCall(task: TaskState, { call, fingerprint, at }: EventOf<"call.finished">): void {
  if (fingerprint === undefined || secondsBetween(task.phaseSince, at) >= SLOW_STEP_SECONDS) {
    task.recentSteps = null;
    return;
  }
  const { steps, matches, calls: earlier } = task.recentSteps ?? { steps: [], matches: [], calls: [] };
  const waits = isWaitingTool(task.calls.find(({ index }) => index === call)?.tool ?? "");
  const calls = [...earlier, { fingerprint, waits }];
  if (task.calls.length > 1) task.recentSteps = { steps, matches, calls };
  else if (calls.every((each) => each.waits)) task.recentSteps = null;
  else {
    // A sum, because calls that run at once finish in any order.
    const step = calls.reduce((sum, each) => sum + each.fingerprint, 0);
    task.recentSteps = {
      steps: [step, ...steps].slice(0, LONGEST_CYCLE),
      matches: steps.map((before, index) => (before === step ? (matches[index] ?? 0) + 1 : 0)),
      calls: [],
    };
  }
}
