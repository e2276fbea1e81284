import { hostOf } from "./approvals";
import type { Asked } from "./questions";
import { awaitsSubagents, isAdopted, isAwaited, isOver, processesOf, type OpenCall, type TaskState } from "./state";
import { secondsAfter, type Instant } from "./time";

/** The queued messages that the next request would carry. `early` adds those meant for after the turn. */
export function dueMail(task: TaskState, early = false): TaskState["mail"] {
  const queued = task.mail.filter((message) => !message.sent);
  const prompt = queued.filter((message) => message.when !== "after_turn");
  const wouldComplete = task.phase === "idle" && !awaitsSubagents(task) && prompt.length === 0;
  return early || wouldComplete || task.phase === "resting" ? queued : prompt;
}

/** Whether a queued message is to be sent now. */
export const hasUrgentMail = (task: TaskState): boolean => dueMail(task).some(({ when }) => when === "now");

/** The messages that a new step takes: the due ones, and those that an external agent was handed and did not take. */
export function mailForStep(task: TaskState): TaskState["mail"] {
  const due = new Set(dueMail(task));
  return task.mail.filter((message) => message.handed || due.has(message));
}

export function readyCalls(task: TaskState): OpenCall[] {
  if (task.rewinding) return [];
  const firstOrdered = task.calls.find((call) => call.ordered);
  return task.calls.filter(
    (call) => call.stage === "ready" && (!call.ordered || call === firstOrdered || call.interrupted),
  );
}

/** Whether the task has a reason for another step, whatever may block that step. */
function wantsStep(task: TaskState): boolean {
  if (task.phase === "boundary" || task.phase === "repeat") return true;
  if (task.phase !== "idle") return false;
  return task.notices.length > 0 || mailForStep(task).length > 0 || task.wrapUp?.told === false;
}

export function canOpenStep(task: TaskState): boolean {
  if (isOver(task) || task.rewinding || task.pausedBy || task.heldBy || task.questions.some(isAwaited)) return false;
  if (task.wrapUp && task.liveChildren.length > 0 && !task.external) return false;
  return wantsStep(task);
}

/** Whether the model has ended its turn with nothing left to hear. */
export const isDone = (task: TaskState): boolean =>
  task.phase === "idle" && !task.rewinding && task.liveChildren.length + task.mail.length === 0 && !wantsStep(task);

/** Whether a rewind needs only a worker, which restores the files. Nothing else is changing them any more. */
export const mustFinishRewind = (task: TaskState): boolean => task.rewinding?.waitsFor.length === 0;

/** Whether only its checkout keeps the task from ending. Its children work there too, so they end first. */
export const mustCloseWorktree = (task: TaskState): boolean =>
  task.worktree?.open === true &&
  !task.rewinding &&
  task.liveChildren.length === 0 &&
  (task.ending !== null || isDone(task));

/** Whether the task's work is over, and its background processes still run. */
export const mustStopProcesses = (task: TaskState): boolean =>
  processesOf(task).length > 0 && (task.ending !== null || isDone(task));

/** Whether a worker would find something to do. Every other task is parked, and costs nothing. */
export const hasWork = (task: TaskState): boolean =>
  !isAdopted(task) &&
  ((!task.ending && readyCalls(task).length > 0) ||
    canOpenStep(task) ||
    task.lostRequest === true ||
    mustCloseWorktree(task) ||
    mustStopProcesses(task) ||
    mustFinishRewind(task));

/** Whether a watcher keeps the task from its next step. An external agent's driver has to stop it for that. */
export const isHeld = (task: TaskState): boolean =>
  task.heldBy !== null || task.questions.some(({ kind, repetition }) => kind === "limit" || repetition?.held);

/**
 * Whether a worker keeps an agent's process, or a command that wants a host, alive only to wait for someone. Such a
 * worker does not count as busy.
 */
export function keepsIdleProcess({ claimed, external, questions, heldBy }: TaskState): boolean {
  const awaited = questions.filter(isAwaited);
  return claimed && (external ? awaited.length > 0 || heldBy !== null : awaited.some(hostOf));
}

/** The earliest time at which the task changes with no outside cause. */
export function deadlineOf(task: TaskState): Instant | null {
  const deadlines = [
    task.phase === "backoff" ? task.retry?.at : null,
    ...task.questions.map((question) => question.expiresAt),
    ...task.calls.map((call) => (call.stage === "waiting" ? call.wait?.until : null)),
  ];
  return deadlines.filter((at) => typeof at === "string").toSorted()[0] ?? null;
}

/** Whether the open request, or else the given call, has to be aborted. */
export function mustStop(task: TaskState, call?: number): boolean {
  if (isOver(task) || task.rewinding) return true;
  if (call === undefined && task.external) return task.external.can.interrupt && hasUrgentMail(task);
  if (call === undefined) return task.interrupted;
  return task.calls.find(({ index }) => index === call)?.interrupted ?? false;
}

/** Whether a parent's model can answer this child, or is unable to take another step until the child ends. */
export function canAnswer(parent: TaskState, childId: string): boolean {
  if (isOver(parent) || parent.wrapUp) return false;
  if (!parent.driver.answersSubagents) return false;
  return !parent.calls.some(({ wait }) => wait && !wait.attentive && wait.taskIds.includes(childId));
}

/** Whom a task's question goes to, and until when. */
export function addressQuestion(
  kind: Asked["kind"],
  task: TaskState,
  parent: TaskState | null,
  timeout: number | null,
  now: Instant,
): Pick<Asked, "to" | "expiresAt"> {
  return {
    to:
      kind === "question" && parent && task.undoneBy !== parent.id && canAnswer(parent, task.id) ? "parent" : "people",
    expiresAt: timeout === null ? undefined : secondsAfter(now, timeout),
  };
}

/** The calls that are at work, or about to be. The others wait for an answer or for other tasks. */
export const runningCalls = (task: TaskState): OpenCall[] =>
  task.calls.filter(({ stage }) => stage === "ready" || stage === "started");
