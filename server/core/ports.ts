import type { SubtreeControl, TaskCommand, DriverCommand } from "./commands";
import type { TaskEvent } from "./events";
import type { DraftKind } from "./live";
import type { Observation } from "./observations";
import type { AdoptionOrder, Order } from "./orders";
import type { Refusal, Result } from "./refusal";
import type { RestoredFiles } from "./rewinds";
import type { Rules } from "./rules";
import type { ControlResult, Message, Question } from "./shapes";
import type { TaskState } from "./state";
import type { Instant } from "./time";
import type { Agent } from "./vocabulary";

// All that drivers and tools can do to tasks. `server/tasks` and `server/runner` implement these.

/** One transaction, as a task's own tools see it: the task, its parent and its descendants, and nothing else. */
export interface Scope {
  readonly now: Instant;
  self(): TaskState;
  parent(): Promise<TaskState | null>;
  /** The descendant with this id or name. Any other task is as unknown as one that does not exist. */
  find(reference: string): Promise<TaskState | null>;
  /** The descendant that a person has given this name. It is slower than `find`. */
  findRenamed(name: string): Promise<TaskState | null>;
  liveDescendants(): Promise<TaskState[]>;
  /** An id that depends on the task, its step and the key alone, so that a replay finds what it made before. */
  deriveId(key: string): string;
  /** Why these orders could not all be carried out, if they could not. It starts nothing. */
  checkOrders(orders: Order[]): Promise<Refusal | undefined>;
  /** The agents that the operator has defined for this task's workspace. */
  roster(): Agent[];
  /** An agent that this task has made, or else one that the operator has defined. */
  agent(name: string): Promise<Agent | undefined>;
  spawn(id: string, call: number, order: Order): Promise<Result<TaskState>>;
  /** Gives the state after the command. */
  apply(task: TaskState, command: TaskCommand): Promise<Result<TaskState>>;
  /** Controls a task and all the live ones under it, with a result for each. It is refused if none took it. */
  control(task: TaskState, control: SubtreeControl): Promise<Result<ControlResult[]>>;
  outcomeOf(task: TaskState): Promise<string>;
  messagesOf(task: TaskState): Promise<Message[]>;
  latestEvents(task: TaskState, count: number): Promise<TaskEvent[]>;
}

/** A task as its driver has it. Every write is one commit, and throws `ClaimLost` once the claim is lost. */
export interface TaskPort {
  /** The latest committed state. */
  readonly state: TaskState;
  /** The server is stopping, or has lost the claim. The driver returns, and leaves unfinished work to the next claim. */
  readonly stopping: boolean;
  /** Resolves at the task's next commit, or when `stopping` becomes true. */
  changed(): Promise<void>;
  /** Applies each command, even after one is refused, and gives the first refusal. */
  record(...commands: DriverCommand[]): Promise<Refusal | undefined>;
  /** Records what an external agent was seen to do. */
  observe(...seen: Observation[]): Promise<Refusal | undefined>;
  /** Reads and writes in one commit. `work` runs again after a conflict, so it must have no other effect. */
  transact<T>(work: (scope: Scope) => Promise<T>): Promise<T>;
  question(id: string): Promise<Question | null>;
  /** The messages with these ids, or else all, in the order accepted. */
  messages(ids?: string[]): Promise<Message[]>;
  /** Adds to the reply that is streaming. Nothing of it is stored. */
  draft(kind: DraftKind, delta: string): void;
  /** Shows the end of what a running call has printed. */
  showOutput(call: number, tail: string): void;
}

/** A task that a worker has claimed for its driver. */
export interface WorkerTask extends TaskPort {
  /** The events since the last call: at first, the whole log. */
  takeEvents(): TaskEvent[];
  /**
   * Lets the watchers look, and opens a step, which takes the due messages. False if the task has no step to take now.
   * `after` is a write that comes first in the same commit, and is stored even if no step opens.
   */
  openStep(options?: { after: (scope: Scope) => Promise<unknown> }): Promise<boolean>;
  /**
   * Runs work under a signal that aborts when the open request, or else the given call, has to stop.
   * If the work then rejects with an `AbortError`, this gives undefined.
   */
  guard<T>(call: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined>;
  /** Ends the rewind that the task waits for. Its log is no longer what `takeEvents` has given, so the driver must not run on. */
  finishRewind(files: RestoredFiles | null): Promise<void>;
  /** How long streamed text may be buffered before `draft`: briefly, if someone has the task on screen. */
  readonly tickMs: number;
}

/**
 * Does a claimed task's work. It returns once the task has ended or has to wait, which frees the worker.
 * If it throws, that counts as a crash, and the task is given to a worker again.
 */
export type RunTask = (task: WorkerTask) => Promise<void>;

export type WatchRequest = {
  /** What may change files. `agent` is an external agent, which is watched through its turn. */
  cause: "fileTool" | "command" | "otherTool" | "agent";
  /** The real paths of the only files that it changes. Without them, it may change any file of the task's folder. */
  files?: string[];
  /** Stops the first checkpoint. */
  signal?: AbortSignal;
};

/** Neither function rejects. `step` is the step that made the changes. */
export type CallWatch = {
  /** Why the checkpoint before the call could not be taken, if it could not. */
  failure?: string;
  /** Takes the checkpoint after the call, and records its changes. Calling it again does nothing. */
  end(step?: number): Promise<void>;
  /** Records the changes so far, and goes on watching. */
  split(step: number): Promise<void>;
};

/** Takes the checkpoint before a call that can write. */
export type WatchFiles = (task: TaskState, request: WatchRequest) => Promise<CallWatch>;

/** Thrown at a driver that writes after its task has ended or gone to another worker. */
export class ClaimLost extends Error {}

/** A task whose agent something else runs. Once cancelled, it stays `cancelling` until its driver observes `stopped`. */
export interface AdoptedTask extends TaskPort {
  /** Stops following the task's commits, and leaves the task as it is. */
  dispose(): void;
}

/** How one driver brings in the agents that Tiller did not start. */
export interface AdoptionPort {
  state(id: string): Promise<TaskState | null>;
  runSize(rootId: string): Promise<number>;
  /** Whether a task is this driver's. */
  owns(task: TaskState): boolean;
  /** This driver's live tasks that this host may serve, such as those that an earlier process left. */
  live(): Promise<TaskState[]>;
  /** Creates the task, or makes it live again if it has ended, and then does what `get` does. */
  adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>>;
  /** Starts to follow a task that exists. */
  get(id: string): Promise<Result<AdoptedTask>>;
}

/** By when each agent that reports over the network should next be heard from. Heartbeats would fill the log. */
export interface Presence {
  expect(taskId: string, by: Instant): Promise<void>;
  expectIfNone(taskId: string, by: Instant): Promise<void>;
  /** The live tasks that have a deadline for their next heartbeat, and those of them that have missed it. */
  listDeadlines(now: Instant): Promise<{ tracked: Set<string>; overdue: { taskId: string; by: Instant }[] }>;
}

export type HostRequest = {
  taskId: string;
  /** A name, or an IP address. */
  host: string;
  port: number;
  /** A command may follow a name in `sandbox.allowed_domains` to a private address. A background process holds no task. */
  from: "command" | "background" | "fetch";
  /** Ends the wait. The question stays open, and the model is told the answer. */
  signal: AbortSignal;
};

/** Decides which hosts a task may reach, and asks a person about a new one. */
export interface HostsPort {
  /**
   * Waits for any answer that it needs. It gives the addresses that were checked, and the caller must connect to no
   * other. There are none if this machine cannot resolve the name, which an upstream proxy still may. A refusal's
   * message is for the model.
   */
  reach(request: HostRequest): Promise<Result<string[]>>;
}

export interface RulesPort {
  /** All the permission rules that apply to a task now. */
  of(task: TaskState): Promise<Rules>;
  /** Those of the configuration alone, which take no read of the database. They include every rule that denies. */
  configured(): Rules;
}
