import { channel } from "node:diagnostics_channel";
import { Mutex } from "async-mutex";
import { LRUCache } from "lru-cache";
import pRetry from "p-retry";
import type { TaskCommand } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { noSuchTask, refuse, type Result } from "@/server/core/refusal";
import { rootOf, type TaskState } from "@/server/core/state";
import { privateTo } from "@/server/core/team";
import type { Bus } from "@/server/live/bus";
import type { Change } from "@/server/store/commit";
import { Outage } from "@/server/store/outage";
import type { Store } from "@/server/store/store";
import { Transaction } from "./transaction";

/** Announced just before and just after every commit. Only the crash tests listen, and kill the process there. */
const FAULT_POINTS = { before: channel("tiller:before-commit"), after: channel("tiller:after-commit") };

/** Retries for about half a second, which outlasts a passing lock. Once an outage is known, writes fail at once. */
const BRIEF_RETRIES = { retries: 5, minTimeout: 20 };

class WriteConflict extends Error {}

type Decided<T> = { result: T; changes: Change[] };

/**
 * What one write remembers from try to try. If the connection drops during a commit, nobody knows whether that commit
 * was stored. It is kept as `unsure`, and the next try looks for it before it decides again.
 */
export type Tries<T> = { unsure?: Decided<T> };

/** The one write path: decide, commit, publish. */
export class Ledger {
  /** A cache of states. A shared database has none, since another server's write would leave an entry stale. */
  private readonly recent: LRUCache<string, TaskState> | null;
  private readonly locks = new Map<string, Mutex>();

  constructor(
    readonly store: Store,
    private readonly bus: Bus,
  ) {
    this.recent = store.isShared ? null : new LRUCache({ max: 2000 });
  }

  async state(id: string): Promise<TaskState | null> {
    // No task has such an id, and PostgreSQL would refuse the query.
    if (id.includes("\0")) return null;
    return this.recent?.get(id) ?? this.store.state(id);
  }

  apply(id: string, command: TaskCommand): Promise<Result<TaskState>> {
    return this.onTask(id, (tx) => tx.apply(id, command));
  }

  /** `onRun` for the run that a task belongs to. A write that keeps conflicting is refused here, and not thrown. */
  async onTask<T>(id: string, work: (tx: Transaction) => Promise<Result<T>>): Promise<Result<T>> {
    const task = await this.state(id);
    if (!task) return noSuchTask(id);
    return this.onRun(rootOf(task), work).catch((error: unknown) => {
      if (error instanceof WriteConflict) return refuse("conflict", error.message);
      throw error;
    });
  }

  /** Resolves once the work's changes are committed. After a conflict it runs again, so it must have no other effect. */
  onRun<T>(rootId: string, work: (tx: Transaction) => Promise<T>, tries: Tries<T> = {}): Promise<T> {
    return this.withRunLock(rootId, async () => {
      try {
        return await pRetry(() => this.commit(rootId, work, tries), {
          ...BRIEF_RETRIES,
          shouldRetry: ({ error }) => error instanceof Outage && this.bus.outage === null,
        });
      } catch (error) {
        if (error instanceof Outage) this.bus.outage = error.message;
        throw error;
      }
    });
  }

  /**
   * Gives `look` a task's state, and publishes nothing of the task's run until `look` is done. A listener that
   * subscribes inside `look` therefore hears each later event exactly once.
   */
  betweenCommits<T>(
    id: string,
    rootId: string,
    look: (task: TaskState) => T | Promise<T>,
    after?: number,
  ): Promise<T | null> {
    return this.withRunLock(rootId, async () => {
      const task = await this.state(id);
      if (task) await this.catchUp(task, after);
      return task && look(task);
    });
  }

  /** Call it only inside `onRun` for that run, so that no task of the run is continued meanwhile. */
  async deleteRun(rootId: string): Promise<void> {
    const root = await this.state(rootId);
    const ids = await this.store.deleteRun(rootId);
    for (const id of ids) this.recent?.delete(id);
    this.bus.announce("deleted", { ids, privateTo: root && privateTo(root) });
  }

  /** This process writes to a run one transaction at a time, since the tasks of a run depend on each other. */
  private async withRunLock<T>(rootId: string, work: () => Promise<T>): Promise<T> {
    const lock = this.locks.get(rootId) ?? new Mutex();
    this.locks.set(rootId, lock);
    try {
      return await lock.runExclusive(work);
    } finally {
      if (!lock.isLocked() && this.locks.get(rootId) === lock) this.locks.delete(rootId);
    }
  }

  /** Publishes what other servers have committed since this one last heard of the task, or else since `after`. */
  private async catchUp(task: TaskState, after = task.seq): Promise<void> {
    if (!this.store.isShared || !this.bus.hasListeners(task.id)) return;
    const known = this.bus.publishedUpTo(task.id) ?? after;
    if (known < task.seq) this.bus.publish(task, await this.store.events(task.id, known, task.seq - known));
  }

  private async commit<T>(rootId: string, work: (tx: Transaction) => Promise<T>, tries: Tries<T>): Promise<T> {
    for (let attempt = 1; attempt <= LIMITS.writeTries; attempt += 1) {
      const decided = await this.store.transact(rootId, () => this.decide(rootId, work, tries));
      const tried = tries.unsure?.changes ?? [];
      tries.unsure = undefined;
      if (!decided) {
        for (const { task } of tried) this.recent?.delete(task.id);
        continue;
      }
      const { result, changes } = decided;
      if (changes.length === 0) return result;
      this.bus.outage = null;
      FAULT_POINTS.after.publish(changes);
      for (const { task } of changes) this.recent?.set(task.id, task);
      for (const { task, events } of changes) this.bus.publishOwn(task, events);
      return result;
    }
    throw new WriteConflict(
      `The write conflicted with what is stored ${LIMITS.writeTries} times in a row, so nothing was changed.`,
    );
  }

  private async decide<T>(rootId: string, work: (tx: Transaction) => Promise<T>, tries: Tries<T>): Promise<Decided<T>> {
    const { unsure } = tries;
    const tx = new Transaction(rootId, this.store, (id) => this.state(id));
    if (unsure && this.store.isShared && (await this.store.has(unsure.changes))) {
      for (const { task } of unsure.changes) await this.catchUp((await tx.task(task.id)) ?? task);
      return { result: unsure.result, changes: [] };
    }
    const decided = { result: await work(tx), changes: tx.changes };
    if (this.store.isShared) for (const task of tx.asFirstRead) await this.catchUp(task);
    if (decided.changes.length > 0) FAULT_POINTS.before.publish((tries.unsure = decided).changes);
    return decided;
  }
}
