import pRetry from "p-retry";
import type { TaskEvent } from "@/server/core/events";
import { ClaimLost } from "@/server/core/ports";
import { isAdopted, rootOf, type TaskState } from "@/server/core/state";
import { Outage } from "@/server/store/outage";
import type { Tries } from "@/server/tasks/ledger";
import type { Transaction } from "@/server/tasks/transaction";
import type { RunnerDeps } from "./deps";

/** The right to write a task's work. It follows the task's commits, and refuses writes once the right is lost. */
export class Claim {
  /** The server is stopping, or another has taken the task over. */
  stopping = false;
  /** Called after each commit with its events, and with none when `stopping` becomes true. */
  onChange: (events: TaskEvent[]) => void = () => {};
  private nextChange = Promise.withResolvers<void>();
  private readonly unsubscribe: () => void;

  /**
   * Make it inside `Ledger.betweenCommits`, so that no commit falls between `state` and the subscription.
   * Once `serverStops` aborts, writes no longer wait out an outage.
   */
  constructor(
    public state: TaskState,
    private readonly epoch: number,
    private readonly deps: RunnerDeps,
    private readonly serverStops?: AbortSignal,
  ) {
    this.unsubscribe = deps.bus.subscribe(state.id, (task, events) => this.hear(task, events), state.seq);
  }

  get isValid(): boolean {
    return this.isValidFor(this.state);
  }

  changed(): Promise<void> {
    return this.nextChange.promise;
  }

  /** One commit. It waits out an outage, so that a reply or a result that is already paid for is not thrown away. */
  write<T>(work: (tx: Transaction, task: TaskState) => Promise<T>): Promise<T> {
    const ifStillValid = async (tx: Transaction) => {
      const task = await tx.task(this.state.id);
      if (!task || !this.isValidFor(task)) throw new ClaimLost();
      return work(tx, task);
    };
    const tries: Tries<T> = {};
    return pRetry(() => this.deps.ledger.onRun(rootOf(this.state), ifStillValid, tries), {
      retries: Infinity,
      factor: 1,
      minTimeout: 500,
      shouldRetry: ({ error }) => error instanceof Outage && !this.stopping && !this.serverStops?.aborted,
    });
  }

  stop(): void {
    this.stopping = true;
    this.announce([]);
  }

  dispose(): void {
    this.stop();
    this.unsubscribe();
    this.deps.drafts.prune({ ...this.state, claimed: false });
  }

  /** Any server may write for an adopted task, since its agent's requests may come to any. */
  private isValidFor(task: TaskState): boolean {
    return task.claimed && (task.epoch === this.epoch || isAdopted(task));
  }

  private hear(task: TaskState, events: TaskEvent[]): void {
    this.state = task;
    this.deps.drafts.prune(task);
    // Another server has taken the task over. A driver that only waits on its agent would not learn that from a write.
    this.stopping ||= !task.outcome && !this.isValid;
    this.announce(events);
  }

  private announce(events: TaskEvent[]): void {
    this.onChange(events);
    this.nextChange.resolve();
    this.nextChange = Promise.withResolvers();
  }
}
