import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { ClaimLost, type RunTask } from "@/server/core/ports";
import { hasWork, keepsIdleProcess } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { isAdopted, losesClaimWithServer, rootOf, type TaskState } from "@/server/core/state";
import type { RunnerDeps } from "./deps";
import type { Dispatcher } from "./dispatcher";
import { Worker } from "./worker";

const RECOVERY_DELAY_MS = 1000;

const CRASH = "its server stopped without warning.";

/** Offers each task that has work to the dispatcher, and works on those that it is given. */
export class Scheduler {
  private readonly workers = new Set<Worker>();
  /** The tasks whose workers only keep a waiting agent's process alive. Each adds a slot to the dispatcher. */
  private readonly idle = new Set<string>();
  /** Why a worker of this process let go of a task without releasing it. */
  private readonly faults = new Map<string, string>();
  private readonly stopped = new AbortController();
  private readonly concurrency: number;

  constructor(
    private readonly deps: RunnerDeps,
    private readonly run: RunTask,
    private readonly dispatcher: Dispatcher,
    private readonly log: Logger,
  ) {
    this.concurrency = dispatcher.slots;
  }

  /** Takes back what the last process here left, and carries on with it. */
  async start(): Promise<void> {
    const { ledger, bus, host } = this.deps;
    bus.subscribeToOwn((task) => this.consider(task));
    for (const task of await ledger.store.activeTasks()) {
      // Another server's claim stands until the dispatcher finds that server dead.
      const wasHere = !ledger.store.isShared || task.host === host;
      if (!task.claimed) this.consider(task);
      else if (wasHere && losesClaimWithServer(task)) await ledger.apply(task.id, { type: "recover", cause: CRASH });
    }
    await this.dispatcher.start({ serve: (id) => this.serve(id), served: (id) => this.reconsider(id) });
  }

  /** Lets each task finish its step for up to the given time, then aborts what is left. All are released. */
  async stop(graceMs: number): Promise<void> {
    this.stopped.abort();
    const served = this.dispatcher.stop();
    for (const worker of this.workers) worker.drain();
    await Promise.race([served, sleep(graceMs, null, { ref: false })]);
    for (const worker of this.workers) worker.stop();
    await served;
  }

  private consider(task: TaskState): void {
    if (!task.claimed && hasWork(task)) this.dispatcher.offer(task);
  }

  private async reconsider(id: string): Promise<void> {
    // If this cannot be read, the database is shared, and the dispatcher's own sweep finds the task.
    const task = await this.deps.ledger.state(id).catch(() => null);
    if (task?.claimed && this.faults.has(id)) this.dispatcher.offer(task);
    else if (task) this.consider(task);
  }

  private async serve(id: string): Promise<void> {
    const { ledger } = this.deps;
    try {
      const task = await ledger.state(id);
      if (!task || isAdopted(task)) return;
      // The dispatcher has given the task to this worker, so whichever one claimed it has gone.
      const recover = { type: "recover", cause: this.faults.get(id) ?? CRASH } as const;
      // Unlike `apply`, this throws when the write keeps conflicting, so the task is tried again after a delay.
      if (task.claimed) await ledger.onRun(rootOf(task), (tx) => tx.apply(id, recover));
      this.faults.delete(id);
      await this.work(task);
    } catch (error) {
      this.faults.set(id, errorText(error));
      this.log.error({ err: error, taskId: id }, "A worker failed");
      await sleep(RECOVERY_DELAY_MS, null, { signal: this.stopped.signal }).catch(() => {});
    }
  }

  private async work(offered: TaskState): Promise<void> {
    const { id } = offered;
    const worker = await Worker.claim(offered, this.deps);
    if (!worker) return;
    this.workers.add(worker);
    if (this.stopped.signal.aborted) worker.stop();
    const unsubscribe =
      worker.state.external && this.deps.bus.subscribe(id, (task) => this.noteIdle(id, keepsIdleProcess(task)));
    try {
      await this.run(worker);
      await worker.release();
    } catch (error) {
      if (!(error instanceof ClaimLost)) throw error;
    } finally {
      unsubscribe?.();
      this.noteIdle(id, false);
      this.workers.delete(worker);
      worker.dispose();
    }
  }

  private noteIdle(id: string, isIdle: boolean): void {
    if (isIdle === this.idle.has(id)) return;
    this.idle[isIdle ? "add" : "delete"](id);
    this.dispatcher.slots = this.concurrency + this.idle.size;
  }
}
