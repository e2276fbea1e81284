import pRetry from "p-retry";
import type { Catalog } from "@/server/core/assign";
import type { Work } from "@/server/core/commands";
import type { TaskEvent } from "@/server/core/events";
import type { DraftKind } from "@/server/core/live";
import { ClaimLost, type Scope, type TaskPort } from "@/server/core/ports";
import { dueMail, mustStop, routeOf } from "@/server/core/readiness";
import type { Refusal } from "@/server/core/refusal";
import type { Message, Question } from "@/server/core/shapes";
import { isAdopted, rootOf, type TaskState } from "@/server/core/state";
import type { Answer } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { Outage } from "@/server/store/outage";
import { enforceLimits } from "@/server/tasks/budgets";
import type { Ledger, Tries } from "@/server/tasks/ledger";
import { scopeOf } from "@/server/tasks/scope";
import type { Transaction } from "@/server/tasks/transaction";

export type RunnerDeps = { ledger: Ledger; bus: Bus; drafts: Drafts; catalog: Catalog; host: string };

/** One worker's hold on one task. */
export class Claim implements TaskPort {
  stopping = false;
  private draining = false;
  private readonly guards = new Map<AbortController, number | undefined>();
  private nextChange = Promise.withResolvers<void>();
  private readonly unsubscribe: () => void;

  /** Claims a task that has work and no worker, and reads its log. */
  static async take(task: TaskState, deps: RunnerDeps): Promise<Claim | null> {
    const { ledger, host } = deps;
    const { id } = task;
    // Committed first, so that a crash while the log is read counts against the task.
    const claimed = await ledger.onRun(rootOf(task), (tx) => tx.apply(id, { type: "claim", host }));
    if (claimed.error) return null;
    const { epoch } = claimed.value;
    return ledger.observe(
      id,
      rootOf(claimed.value),
      async (state) => new Claim(epoch, state, await ledger.store.events(id, 0, state.seq), deps),
    );
  }

  /** Only while the task is observed. A guest's driver does not follow the log. */
  static ofAdopted(task: TaskState, deps: RunnerDeps, serverStops: AbortSignal): Claim {
    return new Claim(task.epoch, task, null, deps, serverStops);
  }

  private constructor(
    private readonly epoch: number,
    public state: TaskState,
    private unread: TaskEvent[] | null,
    private readonly deps: RunnerDeps,
    private readonly serverStops?: AbortSignal,
  ) {
    this.unsubscribe = deps.bus.subscribe(
      state.id,
      (task, events) => {
        this.state = task;
        this.unread &&= this.unread.concat(events);
        deps.drafts.prune(task);
        // Another server has taken it back. A driver that waits on its agent would not learn that from a write.
        this.stopping ||= !task.outcome && !this.holds(task);
        this.alert();
      },
      state.seq,
    );
  }

  takeEvents(): TaskEvent[] {
    return this.unread?.splice(0) ?? [];
  }

  changed(): Promise<void> {
    return this.nextChange.promise;
  }

  async guard<T>(call: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    this.guards.set(controller, call);
    if (this.mustStop(call)) controller.abort();
    try {
      return await work(controller.signal);
    } finally {
      this.guards.delete(controller);
    }
  }

  openStep(): Promise<boolean> {
    if (this.stopping || !this.holds(this.state)) return Promise.resolve(false);
    if (this.state.phase === "request" && !this.state.external) return Promise.resolve(true);
    return this.write((tx, task) => this.open(tx, task));
  }

  record(...work: Work[]): Promise<Refusal | undefined> {
    return this.write(async (tx, task) => {
      let refusal: Refusal | undefined;
      for (const each of work) {
        const applied = await tx.apply(task.id, each);
        if (applied.error) refusal ??= applied;
        // An ACP agent takes its next step unasked, so its limits are looked at as each one ends.
        else if (each.type === "result" && task.external?.driver === "acp") await enforceLimits(tx, applied.value);
      }
      return refusal;
    });
  }

  async takeMail({ early } = { early: false }): Promise<Message[]> {
    const ids = await this.write(async (tx, task) => {
      const refused = (await tx.apply(task.id, { type: "markMailSent", early })).error;
      return refused ? [] : dueMail(task, early).map(({ id }) => id);
    });
    return ids.length > 0 ? this.messages(ids) : [];
  }

  async ask(...[ref, { timeout, ...asked }]: Parameters<TaskPort["ask"]>): Promise<Answer | null> {
    if (!this.holds(this.state)) return null;
    const id = await this.transact(async (scope) => {
      const self = scope.self();
      const parent = await scope.parent();
      const call = self.calls.find((open) => open.ref === ref)?.index;
      if (call === undefined) return undefined;
      const question = { ...asked, call, ...routeOf(asked.kind, self, parent, timeout, scope.now) };
      const applied = await scope.apply(self, { type: "ask", question });
      return applied.error ? undefined : applied.value.questions.at(-1)?.id;
    });
    if (!id) return null;
    while (!this.stopping && this.state.questions.some((open) => open.id === id)) await this.changed();
    return (await this.question(id))?.answer ?? null;
  }

  question(id: string): Promise<Question | null> {
    return this.deps.ledger.store.question(id);
  }

  messages(ids?: string[]): Promise<Message[]> {
    return this.deps.ledger.store.messagesOf(this.state.id, ids);
  }

  transact<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    return this.write((tx, task) => work(scopeOf(tx, task, this.deps.catalog)));
  }

  get tickMs(): number {
    return this.deps.drafts.tickMsOf(this.state.id);
  }

  draft(kind: DraftKind, delta: string): void {
    this.deps.drafts.append(this.state.id, this.state.step, this.state.attempt, kind, delta);
  }

  showOutput(call: number, tail: string): void {
    this.deps.drafts.showOutput(this.state.id, { step: this.state.step, call, tail });
  }

  /** Opens no more steps. An agent's process has no step boundary to wait for, and resumes on this host. */
  drain(): void {
    this.draining = true;
    if (this.state.external) this.stop();
  }

  /** Aborts whatever is in flight. */
  stop(): void {
    this.stopping = true;
    this.alert();
  }

  async release(): Promise<void> {
    if (this.holds(this.state)) await this.record({ type: "release" });
  }

  dispose(): void {
    this.stop();
    this.unsubscribe();
    this.deps.drafts.prune({ ...this.state, claimed: false });
  }

  private async open(tx: Transaction, task: TaskState): Promise<boolean> {
    if (this.stopping || this.draining) return false;
    await enforceLimits(tx, task);
    return !(await tx.apply(task.id, { type: "openStep" })).error;
  }

  private holds(task: TaskState): boolean {
    return task.claimed && (task.epoch === this.epoch || isAdopted(task));
  }

  private mustStop(call: number | undefined): boolean {
    return this.stopping || !this.holds(this.state) || mustStop(this.state, call);
  }

  private alert(): void {
    for (const [controller, call] of this.guards) if (this.mustStop(call)) controller.abort();
    this.nextChange.resolve();
    this.nextChange = Promise.withResolvers();
  }

  /** Waits out an outage, so that a reply or a result that is already paid for is not thrown away. */
  private write<T>(work: (tx: Transaction, task: TaskState) => Promise<T>): Promise<T> {
    const tries: Tries<T> = {};
    const attempt = () =>
      this.deps.ledger.onRun(
        rootOf(this.state),
        async (tx) => {
          const task = await tx.task(this.state.id);
          if (!task || !this.holds(task)) throw new ClaimLost();
          const result = await work(tx, task);
          // A step's last result and the opening of the next share a commit.
          const now = tx.current(task);
          if (task.phase === "calls" && now.phase === "boundary" && now.claimed && !now.external)
            await this.open(tx, now);
          return result;
        },
        tries,
      );
    return pRetry(attempt, {
      retries: Infinity,
      factor: 1,
      minTimeout: 500,
      shouldRetry: ({ error }) => error instanceof Outage && !this.stopping && !this.serverStops?.aborted,
    });
  }
}
