import type { Attachment } from "./attachments";
import type { NewEvent } from "./events";
import type { FileView } from "./file-view";
import type { FolderInstructions } from "./instructions";
import type { MessageContent } from "./message-content";
import type { Observation } from "./observations";
import type { Answer, Asked, Repetition } from "./questions";
import type { RewindOrder } from "./rewind-events";
import type { Role } from "./team";
import type {
  Agent,
  Checked,
  Author,
  CallOutcome,
  LimitName,
  Limits,
  ModelChoice,
  ReplyPart,
  Timing,
  Wait,
  Approvals,
  Plan,
} from "./vocabulary";

export type CallResult = {
  outcome: CallOutcome;
  output: string;
  /** The notices of subagents that `output` tells, so that the next request does not tell them again. */
  announced?: number[];
  /** The whole result, for people to load, where `output` is only an excerpt. */
  whole?: string;
  file?: FileView;
  /** Images for the model, beside the output. */
  attachments?: Attachment[];
  /** How long the call took, where the times of its events do not show that. */
  seconds?: number;
};

/** A new message with the words of one that was left undelivered. */
export type MessageCopy = MessageContent & { id: string; copyOf: string; when: Timing; author: Author };

/** `step` is null for an undo. `copies` and `message` are what the rewind itself sends. */
type RewindCommand = {
  type: "rewind";
  by: Author;
  step: number | null;
  order: RewindOrder;
  modelBefore?: string;
  copies: MessageCopy[];
  message?: MessageContent & { id: string };
  limits?: Limits;
};

type FieldsOf<T extends NewEvent["type"]> = Omit<Extract<NewEvent, { type: T }>, "type">;

/** What a request cost, and the model that it went to. */
type Charged = FieldsOf<"request.charged">;

/** A command for a task and all the live ones under it. Only `Transaction.control` applies one. */
export type SubtreeControl =
  | { type: "cancel"; by: Author; reason: string | null }
  | { type: "wrapUp"; by: Author }
  | { type: "pause"; by: Author }
  | { type: "resume"; by: Author };

/** What people, agents and Tiller's automation ask of one task. */
type Requested =
  | ({ type: "sendMessage"; id: string; when: Timing; author: Author; standing?: boolean } & MessageContent)
  | { type: "editMessage"; id: string; content?: MessageContent; when?: Timing; by?: Author }
  | { type: "withdrawMessage"; id: string; by?: Author; answerTo?: string }
  | { type: "answerQuestion"; id: string; answer: Answer; by: Author }
  | { type: "escalateQuestion"; id: string }
  | { type: "archive"; archived: boolean }
  | { type: "dismissFailure"; by: Author }
  | ({ type: "continue"; id: string; author: Author; limits?: Limits; standing?: boolean } & MessageContent)
  | RewindCommand
  | { type: "retry"; by: Author; copies: MessageCopy[]; limits?: Limits }
  | { type: "changeApprovals"; by: Author; approvals: Approvals }
  | { type: "revokeRule"; by: Author; rule: string }
  | { type: "chooseOptions"; by: Author; role: Role; model?: string; values?: Record<string, string> }
  | { type: "rename"; by: Author; name: string | null }
  | ({ type: "changeModel"; by: Author } & ModelChoice);

/** The events that tell of a task's files. `server/workspace` decides on them, and the core only stores them. */
export type FileEvent = Extract<NewEvent, { type: `worktree.${string}` | `files.${string}` }>;

/** What a driver reports of the task that it has claimed. */
export type DriverCommand =
  | { type: "recordFiles"; event: FileEvent }
  | { type: "tellOfFiles"; text: string }
  | ({ type: "startProcess" } & Omit<FieldsOf<"process.started">, "id">)
  /** `isKnown` says that a call's result tells the model of the end, so that it needs no note. */
  | ({ type: "endProcess"; isKnown?: boolean } & Omit<FieldsOf<"process.ended">, "command">)
  | { type: "noteReached"; host: string }
  | ({ type: "brief" } & FieldsOf<"task.briefed">)
  | { type: "tellInstructions"; text: string; instructions: FolderInstructions }
  | { type: "openStep" }
  | ({ type: "recordReply"; parts: ReplyPart[]; ordered: number[]; checked?: Checked; fault?: string } & Charged)
  | ({ type: "chargeRequest" } & Charged)
  | { type: "startCompaction" }
  | ({ type: "compact"; summary: string; keepsUnread: boolean } & Charged)
  | { type: "createAgent"; agent: Agent }
  | { type: "interruptReply"; text: string }
  | { type: "retryRequest"; error: string; delaySeconds: number; busy?: boolean }
  /** `allowedIn` is the mode that the call was checked under. */
  | { type: "startCall"; call: number; allowedIn?: Approvals }
  | { type: "awaitTasks"; call: number; wait: Wait }
  | { type: "ask"; question: Omit<Asked, "id"> & { id?: string } }
  | ({ type: "finishCall"; call: number } & CallResult)
  | { type: "reportProgress"; text: string }
  | { type: "reportPlan"; entries: Plan }
  | ({ type: "reportWarning" } & FieldsOf<"warning.reported">)
  | ({ type: "limitAttachments" } & FieldsOf<"attachments.refused">)
  | { type: "shortenResults"; bytes: number }
  | { type: "fail"; error: string }
  | { type: "release" }
  | { type: "markMailSent"; early?: boolean; again?: boolean }
  | { type: "observe"; seen: Observation };

/** The command that records what an external agent was seen to do. */
export const observed = (seen: Observation): DriverCommand => ({ type: "observe", seen });

/** What the runner, a watcher or another task of the run causes. */
type Internal =
  | { type: "claim"; host: string }
  | { type: "noteHost"; gone: boolean }
  | { type: "reopen"; by: Author }
  | { type: "recover"; cause: string }
  | { type: "passTime" }
  | { type: "queueNote"; text: string }
  | ({ type: "addRules" } & FieldsOf<"rules.added">)
  | { type: "settleApproval"; id: string; decision: "allow" | "deny"; text?: string; by: Author }
  | { type: "warnOfLimit"; limit: LimitName }
  | { type: "reachLimit"; limit: NonNullable<Asked["limit"]> }
  | { type: "askAboutDailyLimit" }
  | { type: "reportStuck"; repetition: Repetition }
  | ({ type: "copyMessage" } & FieldsOf<"message.queued">)
  | ({ type: "finishRewind" } & Omit<FieldsOf<"task.rewound">, "by" | "step" | "keepsUpTo">)
  | { type: "markUndone"; undoneBy: string | null }
  | ({ type: "inherit" } & FieldsOf<"history.inherited">)
  | { type: "hold"; holderId: string }
  | { type: "unhold" }
  | { type: "noteChild"; childId: string; call: number | null }
  | { type: "noteQuestion"; childId: string; questionId: string; notice: string }
  | { type: "forgetQuestion"; questionId: string }
  | { type: "noteOutcome"; childId: string; notice: string; undone?: boolean }
  | { type: "noteDescendant"; taskId: string };

/** A command for one task. */
export type TaskCommand = Requested | DriverCommand | Internal;

export type Command = SubtreeControl | TaskCommand;

export type CommandOf<T extends Command["type"]> = Extract<Command, { type: T }>;
