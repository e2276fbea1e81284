import { assignAdopted } from "@/server/core/assign";
import type { AdoptedTask, AdoptionOrder, AdoptionPort } from "@/server/core/ports";
import { accept, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import { cancelOf, rootOf, type TaskState } from "@/server/core/state";
import type { DriverName } from "@/server/core/vocabulary";
import type { Transaction } from "@/server/tasks/transaction";
import { Claim, type RunnerDeps } from "./claim";

/** The tasks that something other than Tiller has started. They take no worker, and their drivers hold them. */
export class Adoption implements AdoptionPort {
  private readonly stopped = new AbortController();

  constructor(private readonly deps: RunnerDeps) {}

  /** Their writes no longer wait out an outage, which would keep the server from stopping. */
  stop(): void {
    this.stopped.abort();
  }

  state(id: string): Promise<TaskState | null> {
    return this.deps.ledger.state(id);
  }

  runSize(rootId: string): Promise<number> {
    return this.deps.ledger.store.runSize(rootId);
  }

  async live(driver: DriverName): Promise<TaskState[]> {
    const {
      ledger: { store },
      host,
    } = this.deps;
    const isHere = (task: TaskState) => !store.isShared || (task.host ?? host) === host;
    return (await store.activeTasks()).filter((task) => task.external?.driver === driver && isHere(task));
  }

  async adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>> {
    const relative = (await this.state(id)) ?? (order.parentId ? await this.state(order.parentId) : null);
    if (order.parentId && !relative) return noSuchTask(order.parentId);
    const taken = await this.deps.ledger.onRun(relative ? rootOf(relative) : id, async (tx) => {
      const task = await tx.task(id);
      if (!task) return this.create(tx, id, order);
      if (task.external?.driver !== order.driver) return refuse("id_conflict", `The id ${id} is another task's.`);
      return task.outcome ? tx.apply(id, { type: "reopen", by: order.by }) : accept(task);
    });
    return taken.error ? taken : this.hold(id);
  }

  async hold(id: string): Promise<Result<AdoptedTask>> {
    const known = await this.state(id);
    const guest =
      known &&
      (await this.deps.ledger.observe(id, rootOf(known), (task) =>
        Claim.ofAdopted(task, this.deps, this.stopped.signal),
      ));
    return guest ? accept(guest) : noSuchTask(id);
  }

  private async create(tx: Transaction, id: string, order: AdoptionOrder): Promise<Result<TaskState>> {
    const parent = order.parentId ? await tx.task(order.parentId) : null;
    const ancestors = parent ? [...(await tx.ancestorsOf(parent)), parent] : [];
    // Those that come over HTTP can come to any server.
    const host = order.driver === "attached" || order.driver === "mcp" ? undefined : this.deps.host;
    const assigned = assignAdopted(order, { ancestors, runSize: parent ? await tx.runSize() : 0, host });
    if (assigned.error) return assigned;
    tx.create(id, assigned.value);
    const claimed = await tx.apply(id, { type: "reopen", by: order.by });
    if (!parent) return claimed;
    const call = parent.calls.find(({ ref }) => ref !== undefined && ref === order.parentCall)?.index ?? null;
    await tx.apply(parent.id, { type: "noteChild", childId: id, call });
    if (parent.pausedBy) await tx.apply(id, { type: "pause", by: parent.pausedBy });
    const cancel = cancelOf(parent);
    if (cancel && !parent.outcome) await tx.apply(id, { type: "cancel", ...cancel });
    return claimed;
  }
}
