import { observed, type DriverCommand, type TaskCommand } from "@/server/core/commands";
import type { DraftKind } from "@/server/core/live";
import type { Observation } from "@/server/core/observations";
import type { Scope, TaskPort } from "@/server/core/ports";
import type { Refusal, Result } from "@/server/core/refusal";
import type { Message, Question } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import { scopeOf } from "@/server/tasks/scope";
import type { Transaction } from "@/server/tasks/transaction";
import { runWatchers } from "@/server/tasks/watchers";
import type { Claim } from "./claim";
import type { RunnerDeps } from "./deps";

/** What every driver gets of its task, whether a worker runs it or it is adopted. */
export class ClaimedTask implements TaskPort {
  constructor(
    protected readonly claim: Claim,
    protected readonly deps: RunnerDeps,
  ) {}

  get state(): TaskState {
    return this.claim.state;
  }

  get stopping(): boolean {
    return this.claim.stopping;
  }

  changed(): Promise<void> {
    return this.claim.changed();
  }

  record(...commands: DriverCommand[]): Promise<Refusal | undefined> {
    return this.claim.write(async (tx) => {
      let refusal: Refusal | undefined;
      for (const command of commands) {
        const applied = await this.apply(tx, this.state.id, command);
        if (applied.error) refusal ??= applied;
      }
      return refusal;
    });
  }

  observe(...seen: Observation[]): Promise<Refusal | undefined> {
    return this.record(...seen.map(observed));
  }

  transact<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    return this.claim.write((tx, task) => {
      const apply: Scope["apply"] = ({ id }, command) => this.apply(tx, id, command);
      return work({ ...scopeOf(tx, task, this.deps.catalog), apply });
    });
  }

  question(id: string): Promise<Question | null> {
    return this.deps.ledger.store.question(id);
  }

  messages(ids?: string[]): Promise<Message[]> {
    return this.deps.ledger.store.messagesOf(this.state.id, ids);
  }

  draft(kind: DraftKind, delta: string): void {
    this.deps.drafts.append(this.state.id, this.state.step, this.state.attempt, kind, delta);
  }

  showOutput(call: number, tail: string): void {
    this.deps.drafts.showOutput(this.state.id, { step: this.state.step, call, tail });
  }

  dispose(): void {
    this.claim.dispose();
  }

  /** An external agent takes its next step without asking, so the watchers look whenever one of its calls ends. */
  private async apply(tx: Transaction, id: string, command: TaskCommand): Promise<Result<TaskState>> {
    const applied = await tx.apply(id, await markIfCounted(tx, command));
    const endsCall = command.type === "observe" && command.seen.type === "result";
    if (endsCall && !applied.error) await runWatchers(tx, applied.value, this.deps.dailyLimitUsd());
    return applied;
  }
}

async function markIfCounted({ store }: Transaction, command: TaskCommand): Promise<TaskCommand> {
  if (command.type !== "observe" || command.seen.type !== "loggedUsage" || !command.seen.usageId) return command;
  return observed({ ...command.seen, isCounted: await store.spend.hasCounted(command.seen.usageId) });
}
