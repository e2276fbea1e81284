import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { Logger } from "pino";
import { ClaimLost, type Driver } from "@/server/core/ports";
import { hasWork, isOnHold } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { outlivesServer, type TaskState } from "@/server/core/state";
import { Claim, type Workshop } from "./claim";

const RECOVERY_DELAY_MS = 1000;

/** Gives each task that has work a worker, up to a number at once. */
export class Scheduler {
  private readonly queue: PQueue;
  /** The tasks that are queued or being worked on. */
  private readonly taken = new Set<string>();
  private readonly claims = new Set<Claim>();
  private readonly onHold = new Set<string>();
  private readonly stopped = new AbortController();

  constructor(
    private readonly workshop: Workshop,
    private readonly driver: Driver,
    private readonly concurrency: number,
    private readonly log: Logger,
  ) {
    this.queue = new PQueue({ concurrency });
  }

  /** Takes back what the last process left, and carries on with it. */
  async start(): Promise<void> {
    const { ledger, bus } = this.workshop;
    bus.subscribe(null, (task) => this.consider(task));
    for (const task of await ledger.store.activeTasks()) {
      if (outlivesServer(task)) continue;
      if (task.claimed) await ledger.apply(task.id, { type: "recover", cause: "the server stopped without warning." });
      else this.consider(task);
    }
  }

  /** Aborts the work in flight and releases its tasks, which the next start picks up. */
  async stop(): Promise<void> {
    this.stopped.abort();
    this.queue.clear();
    for (const claim of this.claims) claim.stop();
    await this.queue.onIdle();
  }

  private consider(task: TaskState): void {
    if (isOnHold(task) && this.taken.has(task.id)) this.onHold.add(task.id);
    else this.onHold.delete(task.id);
    const slots = this.concurrency + this.onHold.size;
    if (this.queue.concurrency !== slots) this.queue.concurrency = slots;

    if (this.stopped.signal.aborted || task.claimed || this.taken.has(task.id) || !hasWork(task)) return;
    this.taken.add(task.id);
    // At equal priority, a task that has begun goes before one that has not.
    void this.queue.add(() => this.serve(task.id), { priority: task.priority * 2 + (task.epoch > 0 ? 1 : 0) });
  }

  /** Never rejects. After a fault, such as a full disk, it keeps trying to put the task back in order. */
  private async serve(id: string): Promise<void> {
    const { ledger } = this.workshop;
    let fault: unknown;
    while (!this.stopped.signal.aborted) {
      try {
        if (fault) await ledger.apply(id, { type: "recover", cause: errorText(fault) });
        else await this.work(id);
        // A commit that gave the task new work while it was taken has found no room in the queue.
        this.taken.delete(id);
        const task = await ledger.state(id);
        return task ? this.consider(task) : undefined;
      } catch (error) {
        fault = error;
        this.log.error({ err: error, taskId: id }, "A worker failed");
        await sleep(RECOVERY_DELAY_MS, null, { signal: this.stopped.signal }).catch(() => {});
      }
    }
  }

  private async work(id: string): Promise<void> {
    const claim = await Claim.take(id, this.workshop);
    if (!claim) return;
    this.claims.add(claim);
    if (this.stopped.signal.aborted) claim.stop();
    try {
      await this.driver(claim);
      await claim.release();
    } catch (error) {
      if (!(error instanceof ClaimLost)) throw error;
    } finally {
      this.claims.delete(claim);
      claim.dispose();
    }
  }
}
