import type { TaskEvent } from "@/server/core/events";
import type { Scope, WorkerTask } from "@/server/core/ports";
import { mustStop } from "@/server/core/readiness";
import type { RestoredFiles } from "@/server/core/rewinds";
import { rootOf, type TaskState } from "@/server/core/state";
import { finishRewind } from "@/server/tasks/finish-rewind";
import { scopeOf } from "@/server/tasks/scope";
import { runWatchers } from "@/server/tasks/watchers";
import { Claim } from "./claim";
import { ClaimedTask } from "./claimed-task";
import type { RunnerDeps } from "./deps";

/** One worker on one task. It gives the driver the log, opens the steps, and aborts work that has to stop. */
export class Worker extends ClaimedTask implements WorkerTask {
  private draining = false;
  /** The work in flight, each with its call. The open request has none. */
  private readonly guards = new Map<AbortController, number | undefined>();

  /** Claims a task that has work and no worker, and reads its log. Null if the task needs no worker after all. */
  static async claim(task: TaskState, deps: RunnerDeps): Promise<Worker | null> {
    const { ledger, logs, host } = deps;
    const { id } = task;
    // The claim is committed first, so that a crash while the log is read counts against the task.
    const claimed = await ledger.onRun(rootOf(task), (tx) => tx.apply(id, { type: "claim", host }));
    if (claimed.error) return null;
    return ledger.betweenCommits(id, rootOf(task), async (state) => {
      const log = await (state.rewinding ? logs.keep(state) : logs.take(state));
      return new Worker(new Claim(state, claimed.value.epoch, deps), deps, [...log]);
    });
  }

  private constructor(
    claim: Claim,
    deps: RunnerDeps,
    private unread: TaskEvent[],
  ) {
    super(claim, deps);
    claim.onChange = (events) => {
      this.unread = this.unread.concat(events);
      for (const [controller, call] of this.guards) if (this.mustStop(call)) controller.abort();
    };
  }

  get tickMs(): number {
    return this.deps.drafts.tickMsOf(this.state.id);
  }

  takeEvents(): TaskEvent[] {
    return this.unread.splice(0);
  }

  async openStep(options?: { after: (scope: Scope) => Promise<unknown> }): Promise<boolean> {
    if (!options && (this.stopping || !this.claim.isValid)) return false;
    return this.claim.write(async (tx, task) => {
      await options?.after(scopeOf(tx, task, this.deps.catalog));
      if (this.stopping || this.draining) return false;
      await runWatchers(tx, task, this.deps.dailyLimitUsd());
      return !(await tx.apply(task.id, { type: "openStep" })).error;
    });
  }

  async guard<T>(call: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const controller = new AbortController();
    this.guards.set(controller, call);
    if (this.mustStop(call)) controller.abort();
    try {
      return await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted && error instanceof Error && error.name === "AbortError") return undefined;
      throw error;
    } finally {
      this.guards.delete(controller);
    }
  }

  finishRewind(files: RestoredFiles | null): Promise<void> {
    return this.claim.write(async (tx, task) => finishRewind(tx, task, await this.deps.logs.keep(task), files));
  }

  /** Lets the open step finish, and opens no more. An external agent has no boundary to wait for, so it stops now. */
  drain(): void {
    this.draining = true;
    if (this.state.external) this.stop();
  }

  /** Aborts whatever is in flight. */
  stop(): void {
    this.claim.stop();
  }

  async release(): Promise<void> {
    if (this.claim.isValid) await this.record({ type: "release" });
  }

  private mustStop(call: number | undefined): boolean {
    return this.stopping || !this.claim.isValid || mustStop(this.state, call);
  }
}
