import { optionSummaries, optionViews } from "./agent-options";
import { hostOf } from "./approvals";
import { endingToRead, hasOpenFailure } from "./attention";
import { isHeldForToday } from "./daily-limit";
import { firstWordsOf } from "./highlights";
import { canOpenStep, mustCloseWorktree, readyCalls, runningCalls } from "./readiness";
import type { Activity, Task, TaskSummary } from "./shapes";
import { abilitiesOf, approvalsOf, errorOf, parentOf, processesOf, rootOf, statusOf, type TaskState } from "./state";
import { BUILT_IN_OWNER } from "./team";
import { count, headline } from "./text";
import type { ChangeCount } from "./vocabulary";

/** The fields of a task's state that a summary carries as they are. */
const COPIED = [
  "id",
  "ordinal",
  "isolated",
  "seq",
  "agent",
  "name",
  "title",
  "model",
  "workspace",
  "step",
  "revived",
  "archived",
  "usage",
  "limits",
  "contextTokens",
  "contextWindow",
  "priority",
  "questions",
  "undoneSteps",
  "lastRewind",
  "runRules",
  "createdAt",
  "updatedAt",
] as const;

const countOf = ({ files, additions, deletions }: ChangeCount): ChangeCount => ({ files, additions, deletions });

const takesImages = ({ external, maxImages, refusesImages }: TaskState): boolean =>
  external ? external.can.attachments === true && external.can.images !== false : maxImages !== 0 && !refusesImages;

export function summaryOf(task: TaskState): TaskSummary {
  return {
    ...(Object.fromEntries(COPIED.map((field) => [field, task[field]])) as Pick<TaskState, (typeof COPIED)[number]>),
    parentId: parentOf(task),
    rootId: rootOf(task),
    status: statusOf(task),
    activity: activityOf(task),
    progress: task.progress && headline(task.progress, 200),
    processes: processesOf(task),
    external: task.external !== undefined,
    failing: errorOf(task) !== null && !task.outcome,
    wrappingUp: task.wrapUp !== null && !task.outcome,
    paused: task.pausedBy !== null && !task.outcome,
    branch: task.worktree?.open || task.worktree?.kept ? task.worktree.branch : null,
    changes: task.changes && countOf(task.changes),
    changesVersion: task.changes?.version ?? null,
    mergeState: task.worktree?.open ? null : (task.worktree?.merge ?? null),
    queuedMessages: task.mail.filter((message) => !message.sent).length,
    earlierResultCount: task.earlierResults.length,
    standingCount: task.standing.length,
    forkedFrom: task.fork ? { taskId: task.fork.taskId, step: task.fork.step } : null,
    rewinding: task.rewinding !== null,
    undone: task.undoneBy !== null,
    resultStart: task.outcome === "completed" ? firstWordsOf(task.lastText) : "",
    endingToRead: endingToRead(task),
    openFailure: hasOpenFailure(task) ? headline(errorOf(task) ?? "", 400) : null,
    agentOptions: optionSummaries(task.external),
    driver: task.driver.name,
    can: abilitiesOf(task),
    takesAttachments: !task.external || task.external.can.attachments === true,
    takesImages: takesImages(task),
    approvals: approvalsOf(task),
    account: task.account ?? BUILT_IN_OWNER.id,
    private: task.private,
  };
}

export const taskView = (task: TaskState, prompt: string): Task => ({
  ...summaryOf(task),
  agentOptions: optionViews(task.external),
  prompt,
  result: task.outcome === "completed" ? task.lastText : null,
  earlierResults: task.earlierResults,
  error: task.outcome && errorOf(task),
});

export function activityOf(task: TaskState): Activity {
  const is = (kind: Activity["kind"], text: string, since = task.phaseSince): Activity => ({ kind, text, since });
  if (task.outcome === "completed") return is("completed", "Finished");
  const error = headline(errorOf(task) ?? "", 200);
  if (task.outcome === "failed") return is("failed", `Failed: ${error}`);
  if (task.outcome === "cancelled") return is("cancelled", "Cancelled");
  if (task.hostGone) return is("waiting", `Waiting for its host, ${task.host}, which is gone`, task.updatedAt);
  if (task.external?.lost) return is("waiting", "Lost contact with its process", task.updatedAt);
  if (task.ending?.outcome === "cancelled") return is("working", "Cancelling", task.updatedAt);
  if (task.ending?.outcome === "failed") return is("working", `Failing: ${error}`, task.updatedAt);
  if (task.rewinding) {
    const { step } = task.rewinding;
    return is("working", step === null ? "Undoing its rewind" : `Rewinding to step ${step}`, task.updatedAt);
  }

  const question = task.questions.find(({ to }) => to === "people") ?? task.questions[0];
  if (question?.to === "parent") return is("waiting", "Waiting on its parent’s answer", question.at);
  if (question?.daily) return is("needs_you", "Held by the daily spend limit", question.at);
  if (question?.kind === "limit") return is("needs_you", "Stopped at its limit", question.at);
  if (question?.kind === "stuck") return is("needs_you", "Repeating itself", question.at);
  if (question)
    return is(
      "needs_you",
      question.proposal ? `Needs approval for ${hostOf(question) ?? question.proposal.tool}` : "Asks you a question",
      question.at,
    );

  const running = runningCalls(task);
  if (task.pausedBy) {
    const busy = task.phase === "request" || running.length > 0;
    const waits = task.wrapUp ? ", and wraps up once it is resumed" : "";
    return is("paused", busy ? `Pausing after step ${task.step}` : `Paused by ${task.pausedBy.name}${waits}`);
  }
  if (task.worktree?.preparing && task.claimed) return is("working", "Setting up its checkout");
  if (task.compacting) return is("working", "Compacting its context");
  if (mustCloseWorktree(task)) return is("working", "Saving its branch");
  if (task.phase === "request") return is("working", task.wrapUp?.told ? "Wrapping up" : `Writing step ${task.step}`);
  if (task.phase === "backoff")
    return { ...is("waiting", `Will retry: ${headline(task.retry?.error ?? "", 200)}`), until: task.retry?.at };
  if (isHeldForToday(task)) return is("waiting", "Held by the daily spend limit");
  if (task.heldBy) return is("waiting", "Held by a limit above it");
  if (!task.claimed && (canOpenStep(task) || readyCalls(task).length > 0)) return is("waiting", "Waiting for its turn");
  if (running[0])
    return is("working", `Running ${running.length > 1 ? count(running.length, "tool") : running[0].tool}`);
  if (task.phase === "resting" && task.liveChildren.length === 0) return is("waiting", "Waiting to be told more");
  if (!canOpenStep(task) && task.liveChildren.length > 0)
    return is("waiting", `Waiting on ${count(task.liveChildren.length, "subagent")}`);
  if (task.external && task.step > 0) return is("working", "Thinking");
  return is("working", `Starting step ${task.step + 1}`);
}

/** What people call a task. */
export const nameOf = (task: TaskSummary): string => task.name ?? (task.parentId ? task.agent : task.title);
