import { channel } from "node:diagnostics_channel";
import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import pRetry from "p-retry";
import type { Command } from "@/server/core/commands";
import { noSuchTask, type Result } from "@/server/core/refusal";
import { rootOf, type TaskState } from "@/server/core/state";
import type { Bus } from "@/server/live/bus";
import type { Change } from "@/server/store/commit";
import { Outage } from "@/server/store/outage";
import type { Store } from "@/server/store/store";
import { Transaction } from "./transaction";

/** Either side of every commit. Nothing listens but the crash tests, which kill the process there. */
const FAULT_POINTS = { before: channel("tiller:before-commit"), after: channel("tiller:after-commit") };

/** Outlasts a passing lock, of about half a second. Once an outage is known, writes fail at once. */
const BRIEFLY = { retries: 5, minTimeout: 20 };

/** The one write path: decide, commit, publish. */
export class Ledger {
  /** A stale entry is harmless to writers, since its commit conflicts and evicts it. */
  private readonly recent = new LRUCache<string, TaskState>({ max: 1000 });
  private readonly locks = new Map<string, Mutex>();

  constructor(
    readonly store: Store,
    private readonly bus: Bus,
  ) {}

  async state(id: string): Promise<TaskState | null> {
    return this.recent.get(id) ?? this.store.state(id);
  }

  apply(id: string, command: Command): Promise<Result<TaskState>> {
    return this.onTask(id, (tx) => tx.apply(id, command));
  }

  async onTask<T>(id: string, work: (tx: Transaction) => Promise<Result<T>>): Promise<Result<T>> {
    const task = await this.state(id);
    return task ? this.onRun(rootOf(task), work) : noSuchTask(id);
  }

  /** Resolves once the work's changes are committed. After a conflict it runs again, so it must have no other effect. */
  async onRun<T>(rootId: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    // Writers in this process take turns in a run, which leaves conflicts to other processes.
    const lock = this.locks.get(rootId) ?? new Mutex();
    this.locks.set(rootId, lock);
    try {
      return await lock.runExclusive(() => this.commit(rootId, work));
    } finally {
      if (!lock.isLocked() && this.locks.get(rootId) === lock) this.locks.delete(rootId);
    }
  }

  /** Only inside that run's transaction. */
  async deleteRun(rootId: string): Promise<void> {
    for (const id of await this.store.deleteRun(rootId)) this.recent.delete(id);
    this.bus.onDeletion();
  }

  private async write(changes: Change[]): Promise<boolean> {
    FAULT_POINTS.before.publish(changes);
    try {
      const committed = await pRetry(() => this.store.commit(changes), {
        ...BRIEFLY,
        shouldRetry: ({ error }) => error instanceof Outage && this.bus.outage === null,
      });
      this.bus.outage = null;
      if (committed) FAULT_POINTS.after.publish(changes);
      return committed;
    } catch (error) {
      if (error instanceof Outage) this.bus.outage = error.message;
      throw error;
    }
  }

  private async commit<T>(rootId: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    while (true) {
      const tx = new Transaction(rootId, this.store, (id) => this.state(id));
      const result = await work(tx);
      const { changes } = tx;
      if (changes.length === 0 || (await this.write(changes))) {
        for (const { task } of changes) this.recent.set(task.id, task);
        for (const { task, events } of changes) this.bus.publish(task, events);
        return result;
      }
      for (const { task } of changes) this.recent.delete(task.id);
    }
  }
}
