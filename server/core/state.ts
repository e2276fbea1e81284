import type { EventOf } from "./events";
import { noHighlights, type Highlights } from "./highlights";
import type { StepSpan } from "./moments";
import type { RunningProcess } from "./processes";
import type { OpenQuestion } from "./questions";
import type { RewindOrder } from "./rewind-events";
import { headline } from "./text";
import type { Instant } from "./time";
import type {
  Abilities,
  Assignment,
  Author,
  ChangeSummary,
  LimitName,
  MergeState,
  Outcome,
  RunRules,
  TaskStatus,
  Timing,
  Usage,
  Wait,
  WakeCause,
  Worktree,
  Approvals,
} from "./vocabulary";

/** A call of the current step that has no result yet. */
export type OpenCall = {
  index: number;
  tool: string;
  /** An external agent's own id for it. */
  ref?: string;
  /** The ordered calls of a step run one after another, since one of them changes files that the others use. */
  ordered: boolean;
  /** Only a call that is unsafe to repeat is recorded as `started`. */
  stage: "ready" | "started" | "asking" | "waiting";
  approved?: boolean;
  interrupted?: boolean;
  wait?: Wait;
  woken?: WakeCause;
  /** Of its tool and its input. */
  fingerprint?: number;
};

/**
 * Where a task is in its loop.
 * - `boundary`: between steps, and due another.
 * - `request`: a model request is open. `backoff` and `repeat` wait for, and are due, its next attempt.
 * - `calls`: some of the reply's calls have no result yet.
 * - `idle`: the model has ended its turn.
 * - `resting`: an external agent has ended its turn, and stays for more.
 */
export type Phase = "boundary" | "request" | "backoff" | "repeat" | "calls" | "idle" | "resting";

/**
 * Why a task ends without a result. Such a task stays live, and takes no new work, while its worker
 * records what it has and its checkout is saved.
 */
export type Ending =
  | { outcome: "cancelled"; by: Author; reason: string | null }
  | { outcome: "failed"; reason: string };

/** The latest steps that may be rounds of a cycle. Each is known by the fingerprints of its calls. */
export type RecentSteps = {
  /** As many as the longest cycle has, the latest first. */
  steps: number[];
  /** At `n - 1`: how many of the latest steps in a row were each the same as the step `n` before it. */
  matches: number[];
  /** The finished calls of the current step. */
  calls: { fingerprint: number; waits: boolean }[];
};

/** All that `decide` needs to know of a task. It has only open matters and results, so it does not grow with the log. */
export type TaskState = Omit<Assignment, "prompt" | "attachments" | "agent" | "by" | "context" | "outputSchema"> & {
  id: string;
  agent: string;
  title: string;
  seq: number;
  createdAt: Instant;
  updatedAt: Instant;

  /** How the task has ended. Null while it is live. */
  outcome: Outcome | null;
  /** Set from the moment that the task is cancelled or fails, which can be before it has its `outcome`. */
  ending: Ending | null;
  /** It has changed since it first ended. A page that hears of such a task may first have to load its run. */
  revived: boolean;
  continuedByPersonAt: Instant | null;
  archived: boolean;
  /** A person has taken its present failure out of the inbox. */
  failureDismissed: boolean;
  /** The text of the latest reply: the result, once the task is completed. */
  lastText: string;
  /**
   * Set while the latest reply has ended the turn. It is a `result` if it would complete the task,
   * were there no message to read, and `empty` if it has no text.
   */
  lastReply: "result" | "empty" | null;
  /** How often in a row the model has been asked again after an empty reply. */
  emptyReplies: number;
  /** The replies that would have been the result had no message come. */
  earlierResults: string[];
  /** Its result is an earlier one, since only empty replies followed. */
  resultRestored: boolean;
  /** Why the latest reply does not fit the output schema, if it does not. */
  schemaError: string | null;
  /** How many replies have been sent back for not fitting the output schema. */
  rejections: number;
  progress: string | null;
  highlights: Highlights;
  /**
   * Its checkout. While that is `open`, the task cannot end, since its work has yet to be saved. `kept` says that its
   * branch exists, and `note` what has become of its work, in words. `merge` is null until that is known.
   */
  worktree:
    | (Worktree & { open: boolean; preparing: boolean; kept: boolean; note: string; merge: MergeState | null })
    | null;
  /** Null until it has changed a file. */
  changes: ChangeSummary | null;
  /** The background processes that are running, with the starts of their commands. It cannot end before they have. */
  processes?: RunningProcess[];
  processesStarted?: number;
  /** Only its background processes tie it to its `host`. */
  tiedByProcesses?: boolean;
  /** What an external agent could not be told, and is sent when it is started again. */
  unsentNotes: string[];
  /** The agents that it has made, each with the number of the event that defines it. */
  agents: { name: string; seq: number }[];
  /** When its work was last merged, and last discarded. */
  mergedAt: Instant | null;
  discardedAt: Instant | null;

  /** Set while a rewind waits for the task's calls to stop, and for its files to be restored. */
  rewinding: (RewindOrder & { by: Author; step: number | null }) | null;
  /** `step` is null if it took back the rewind before it. */
  lastRewind: { by: Author; step: number | null; at: Instant } | null;
  undoneSteps: StepSpan[];
  /** The ids of the messages and answers that rewinds have taken out of its history. */
  forgotten: string[];
  /** The task above whose rewind has undone this one's start. The tasks above no longer know of it. */
  undoneBy: string | null;

  /** Only a root has any. */
  runRules?: RunRules;
  /** The sequence numbers of the events that list the project's instruction files and skills. */
  instructionsAt?: number[];

  pausedBy: Author | null;
  /** `told` is set once the model has been told to wrap up. */
  wrapUp: { by: Author; told: boolean } | null;

  /** Counts the claims. A worker's writes are refused once this is higher than at its own claim. */
  epoch: number;
  claimed: boolean;
  /** How many workers in a row have ended without releasing it or finishing a step. */
  crashes: number;
  /** It is tied to a host, and that host's server is down. */
  hostGone: boolean;

  step: number;
  attempt: number;
  phase: Phase;
  phaseSince: Instant;
  /** A `now` message wants the open request aborted. */
  interrupted: boolean;
  compacting: boolean;
  /** `waitedSeconds` adds up the waits between this step's attempts. A pause or a stopped server is no such wait. */
  retry: { failures: number; at: Instant; error: string; waitedSeconds: number } | null;
  calls: OpenCall[];
  recentSteps: RecentSteps | null;

  /**
   * The messages whose receipt is not final, in the order accepted. A `sent` one can no longer be changed.
   * A `handed` one has been sent to an external agent, which is not yet known to have put it in a request.
   */
  mail: { id: string; when: Timing; sent: boolean; handed?: boolean; bytes: number }[];
  /** The ids of the standing messages that were sent to this task, and have not been withdrawn. */
  standing: string[];
  questions: OpenQuestion[];
  questionsAsked: number;

  liveChildren: string[];
  /** Children's open questions that are put to this task. */
  childQuestions: { childId: string; questionId: string }[];
  /** Children's questions and outcomes that the model has not been told yet. */
  notices: { seq: number; childId: string; questionId: string | null }[];

  usage: Usage;
  /** The size of the latest request and its reply. */
  contextTokens: number;
  /** The provider has said that the present model takes no images. */
  refusesImages?: boolean;
  /** A crash has cut off its latest request, whose cost a worker has yet to count. */
  lostRequest?: true;
  /** The limits that it has been warned of. */
  warned: LimitName[];
  /** The ancestor whose limit keeps this task from its next step, or `DAILY_LIMIT`. */
  heldBy: string | null;
  /** Time counted against `maxSeconds`. It stands while the task is paused, or waits for an answer with no child at work. */
  clock: { seconds: number; runningSince: Instant | null };
};

export function initialState(id: string, created: EventOf<"task.created">): TaskState {
  const {
    type: _type,
    by: _by,
    attachments: _attachments,
    context: _context,
    outputSchema: _schema,
    seq,
    at,
    prompt,
    agent,
    ...assignment
  } = created;
  return {
    ...assignment,
    id,
    agent: agent.name,
    title: headline(prompt, 120),
    seq,
    createdAt: at,
    updatedAt: at,
    outcome: null,
    ending: null,
    revived: false,
    continuedByPersonAt: null,
    archived: false,
    failureDismissed: false,
    lastText: "",
    lastReply: null,
    emptyReplies: 0,
    earlierResults: [],
    resultRestored: false,
    schemaError: null,
    rejections: 0,
    progress: null,
    highlights: noHighlights(),
    worktree: null,
    changes: null,
    unsentNotes: [],
    agents: [],
    mergedAt: null,
    discardedAt: null,
    rewinding: null,
    lastRewind: null,
    undoneSteps: [],
    forgotten: [],
    undoneBy: null,
    pausedBy: null,
    wrapUp: null,
    epoch: 0,
    claimed: false,
    crashes: 0,
    hostGone: false,
    step: 0,
    attempt: 0,
    phase: "boundary",
    phaseSince: at,
    interrupted: false,
    compacting: false,
    retry: null,
    calls: [],
    recentSteps: null,
    mail: [],
    standing: [],
    questions: [],
    questionsAsked: 0,
    liveChildren: [],
    childQuestions: [],
    notices: [],
    usage: { inputTokens: 0, outputTokens: 0, costUsd: assignment.priced ? 0 : null },
    contextTokens: 0,
    warned: [],
    heldBy: null,
    clock: { seconds: 0, runningSince: null },
  };
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

const BUILT_IN: Abilities = { steer: "step", confirm: true, interrupt: true, pause: true, resume: true };

export const WATCH_ONLY: Abilities = { steer: null, confirm: false, interrupt: false, pause: false, resume: false };

export const abilitiesOf = (task: TaskState): Abilities => task.external?.can ?? BUILT_IN;

/** Whether something other than Tiller runs the task's agent, so that no worker ever takes it. */
export const isAdopted = (task: TaskState): boolean => task.driver.runsOn === "elsewhere";

/** Whether the task's claim ends when its server does. A worker's always does, even if its agent keeps running. */
export const losesClaimWithServer = (task: TaskState): boolean => !isAdopted(task) || !task.driver.survivesRestart;

export const approvalsOf = (task: Pick<TaskState, "approvals">): Approvals => task.approvals ?? "ask";

export const processesOf = (task: TaskState): RunningProcess[] => task.processes ?? [];

/** Whether a worker has to save a checkout, stop background processes or count a lost request before the task can end. */
export const needsCleanUp = (task: TaskState): boolean =>
  task.worktree?.open === true || processesOf(task).length > 0 || task.lostRequest === true;

export const parentOf = (task: TaskState): string | null => task.ancestors.at(-1) ?? null;

export const rootOf = (task: TaskState): string => task.ancestors[0] ?? task.id;

/** Where the task's tools work. */
export const folderOf = (task: TaskState): string => task.worktree?.folder ?? task.folder;

/** Whether the task works in a checkout, its own or that of a task above, and not in a person's folder. */
export const worksInCheckout = ({ isolated, folder, workspace }: TaskState): boolean =>
  isolated || folder !== workspace;

export const authorOf = (task: TaskState): Author => ({ kind: "agent", name: task.name ?? task.agent });

/** Whether a subagent is at work, or has news that the model has not been told. */
export const awaitsSubagents = (task: TaskState): boolean => task.liveChildren.length + task.notices.length > 0;

/** Whether the task has ended or is ending. */
export const isOver = (task: TaskState): boolean => task.outcome !== null || task.ending !== null;

/** Who cancelled the task, and why. Null if nobody has. */
export const cancelOf = ({ ending }: TaskState): { by: Author; reason: string | null } | null =>
  ending?.outcome === "cancelled" ? { by: ending.by, reason: ending.reason } : null;

/** Why the task has failed, or is failing. Null if it is doing neither. */
export const errorOf = ({ ending }: TaskState): string | null => (ending?.outcome === "failed" ? ending.reason : null);

/** Whether the task waits for the answer. It goes on if a background process asks, or if it is stuck and cannot be held. */
export const isAwaited = ({ repetition, background }: OpenQuestion): boolean =>
  repetition?.held !== false && !background;

export function statusOf(task: TaskState): TaskStatus {
  if (task.outcome) return task.outcome;
  // The public statuses have none for a task that is failing, so its activity says that.
  if (task.ending) return task.ending.outcome === "cancelled" ? "cancelling" : "running";
  if (task.questions.some(isAwaited)) return "waiting_for_answer";
  if (task.pausedBy) return "paused";
  return task.epoch === 0 ? "pending" : "running";
}

/** Whether the task has ended with work on its branch that a merge would bring. */
export const awaitsMerge = (merge: MergeState | null | undefined): boolean =>
  merge?.status === "unmerged" || merge?.status === "conflicts";

/** Whether the task has ended with work that only its branch or its checkout has. */
export const hasUnmergedWork = (merge: MergeState | null | undefined): boolean =>
  awaitsMerge(merge) || (merge?.skipped ?? 0) > 0;
