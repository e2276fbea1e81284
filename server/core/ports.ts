import type { Order } from "./assign";
import type { Command, Work } from "./commands";
import type { TaskEvent } from "./events";
import type { DraftKind } from "./live";
import type { Refusal, Result } from "./refusal";
import type { Message, Question } from "./shapes";
import type { TaskState } from "./state";
import type { Instant } from "./time";
import type { Abilities, Agent, Answer, Asked, Author, DriverName, External, JsonObject } from "./vocabulary";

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
  vet(orders: Order[]): Promise<Refusal | undefined>;
  /** An agent that this task has made, or else one that the operator has defined. */
  agent(name: string): Promise<Agent | undefined>;
  spawn(id: string, call: number, order: Order): Promise<Result<TaskState>>;
  /** Gives the state after the command. */
  apply(task: TaskState, command: Command): Promise<Result<TaskState>>;
  outcomeOf(task: TaskState): Promise<string>;
  messagesOf(task: TaskState): Promise<Message[]>;
  latestEvents(task: TaskState, count: number): Promise<TaskEvent[]>;
}

/** A driver's hold on the one task that it works on. Every write is refused once the claim is lost. */
export interface TaskPort {
  /** The latest committed state. */
  readonly state: TaskState;
  /** The events since the last call: at first, the whole log. */
  takeEvents(): TaskEvent[];
  /** Resolves at the task's next commit. */
  changed(): Promise<void>;
  /** Runs work under a signal that aborts when the open request, or else the given call, has to stop. */
  guard<T>(call: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** The server is stopping: the driver returns, and leaves unfinished work to the next start. */
  readonly stopping: boolean;
  /** Takes the due messages into a new request. False when the task has no step to take now. */
  openStep(): Promise<boolean>;
  /** One commit. It gives the first refusal, and still records the rest. It throws once the task has ended. */
  record(...work: Work[]): Promise<Refusal | undefined>;
  /** For an external agent: marks the due messages as handed over, and gives them. `early` takes all that are queued. */
  takeMail(options?: { early: boolean }): Promise<Message[]>;
  /** Puts a question for an external agent's open call, and waits. Null if it closes with no answer. */
  ask(
    ref: string,
    question: Pick<Asked, "kind" | "text" | "choices" | "proposal"> & { timeout: number | null },
  ): Promise<Answer | null>;
  question(id: string): Promise<Question | null>;
  /** The messages with these ids, or else all, in the order accepted. */
  messages(ids?: string[]): Promise<Message[]>;
  transact<T>(work: (scope: Scope) => Promise<T>): Promise<T>;
  /** How long more of its reply may be held back: briefly, if someone is watching. */
  readonly tickMs: number;
  /** Adds to the reply that is streaming. Nothing of it is stored. */
  draft(kind: DraftKind, delta: string): void;
  /** Shows the end of what a running call has printed. */
  showOutput(call: number, tail: string): void;
}

/** What does a task's work. It returns once the task is finished or has to wait. */
export type Driver = (task: TaskPort) => Promise<void>;

/** Thrown at a driver that writes after its task has ended or gone to another worker. */
export class ClaimLost extends Error {}

export type AdoptionOrder = {
  driver: External["driver"];
  can: Abilities;
  session?: JsonObject;
  parentId?: string;
  /** The `ref` of the parent's open call that started it. */
  parentCall?: string;
  agent: string;
  name?: string;
  prompt: string;
  model?: string;
  workspace: string;
  by: Author;
  /** These two count for a root. Any other task has its parent's. */
  account?: string;
  private?: boolean;
};

/**
 * A hold on a task that something else runs. Once cancelled, the task is `cancelling` until the driver records
 * `stopped`. `dispose` only stops listening, and leaves the task as it is.
 */
export type AdoptedTask = Omit<TaskPort, "openStep" | "takeEvents"> & { dispose(): void };

/** How a driver brings in the tasks that Tiller did not start. */
export interface AdoptionPort {
  state(id: string): Promise<TaskState | null>;
  runSize(rootId: string): Promise<number>;
  /** One driver's live tasks, such as those that an earlier process left. */
  live(driver: DriverName): Promise<TaskState[]>;
  /** Creates the task, or makes it live again if it has ended, and holds it. */
  adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>>;
  hold(id: string): Promise<Result<AdoptedTask>>;
}
