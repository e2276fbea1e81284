import { assignAdopted } from "@/server/core/assign";
import type { AdoptionOrder } from "@/server/core/orders";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { accept, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import { rootOf, type TaskState } from "@/server/core/state";
import type { Driver } from "@/server/core/vocabulary";
import type { Transaction } from "@/server/tasks/transaction";
import { Claim } from "./claim";
import { ClaimedTask } from "./claimed-task";
import type { RunnerDeps } from "./deps";

/** Makes and finds one driver's tasks for the agents that something other than Tiller runs. They take no worker. */
export class Adoption implements AdoptionPort {
  constructor(
    private readonly driver: Driver,
    private readonly deps: RunnerDeps,
    private readonly serverStops: AbortSignal,
  ) {}

  state(id: string): Promise<TaskState | null> {
    return this.deps.ledger.state(id);
  }

  runSize(rootId: string): Promise<number> {
    return this.deps.ledger.store.runSize(rootId);
  }

  owns(task: TaskState): boolean {
    return task.driver.name === this.driver.name;
  }

  async live(): Promise<TaskState[]> {
    const { ledger, host } = this.deps;
    const isHere = (task: TaskState) => !ledger.store.isShared || (task.host ?? host) === host;
    return (await ledger.store.activeTasks()).filter((task) => this.owns(task) && isHere(task));
  }

  async adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>> {
    const relative = (await this.state(id)) ?? (order.parentId ? await this.state(order.parentId) : null);
    if (order.parentId && !relative) return noSuchTask(order.parentId);
    const taken = await this.deps.ledger.onRun(relative ? rootOf(relative) : id, async (tx) => {
      const task = await tx.task(id);
      if (!task) return this.create(tx, id, order);
      if (!this.owns(task)) return refuse("id_conflict", `The id ${id} is another task's.`);
      return task.outcome ? tx.apply(id, { type: "reopen", by: order.by }) : accept(task);
    });
    return taken.error ? taken : this.get(id);
  }

  async get(id: string): Promise<Result<AdoptedTask>> {
    const { deps, serverStops } = this;
    const claimOf = (task: TaskState) => new Claim(task, task.epoch, deps, serverStops);
    const known = await this.state(id);
    const claim = known && (await deps.ledger.betweenCommits(id, rootOf(known), claimOf));
    return claim ? accept(new ClaimedTask(claim, deps)) : noSuchTask(id);
  }

  private async create(tx: Transaction, id: string, order: AdoptionOrder): Promise<Result<TaskState>> {
    const parent = order.parentId ? await tx.task(order.parentId) : null;
    const ancestors = parent ? [...(await tx.ancestorsOf(parent)), parent] : [];
    const runSize = parent ? await tx.runSize() : 0;
    const host = this.driver.tiedToHost ? this.deps.host : undefined;
    const assigned = assignAdopted(this.driver, order, { ancestors, runSize, host });
    if (assigned.error) return assigned;
    const task = tx.create(id, assigned.value);
    const claimed = await tx.apply(id, { type: "reopen", by: order.by });
    const call = parent?.calls.find(({ ref }) => ref !== undefined && ref === order.parentCall)?.index ?? null;
    await tx.joinParent(task, { call, inherits: true });
    return claimed;
  }
}
