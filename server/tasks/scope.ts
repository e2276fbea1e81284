import { assign, type Catalog } from "@/server/core/assign";
import type { Order } from "@/server/core/orders";
import type { Scope } from "@/server/core/ports";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { authorOf, parentOf, type TaskState } from "@/server/core/state";
import { refuseNewChild } from "@/server/core/subtree";
import type { Assignment } from "@/server/core/vocabulary";
import { controlSubtree } from "./controls";
import { derivedId } from "./ids";
import type { Transaction } from "./transaction";

/** A transaction narrowed to what one task's tools may reach. */
export function scopeOf(tx: Transaction, task: TaskState, catalog: Catalog): Scope {
  const self = () => tx.current(task);

  /** A subagent whose start a rewind has undone has given up its name. */
  const isKnown = ({ undoneBy }: TaskState) => undoneBy === null || task.ancestors.includes(undoneBy);

  /** Its own children, the ones made in this transaction included, come before deeper tasks of the same name. */
  async function named(name: string): Promise<TaskState[]> {
    const staged = tx.changes
      .map((change) => change.task)
      .filter((other) => other.name === name && other.ancestors.includes(task.id));
    const all = [...staged, ...(await tx.store.namedBelow(task, name)).map((other) => tx.current(other))];
    return all.filter(isKnown).toSorted((a, b) => a.ancestors.length - b.ancestors.length);
  }

  async function assignment(order: Order, runSize: number): Promise<Result<Assignment>> {
    const parent = self();
    const refusal = refuseNewChild(parent);
    if (refusal) return refusal;
    if (order.name && (await named(order.name)).some((other) => parentOf(other) === task.id)) {
      return refuse(
        "id_conflict",
        `You already have a subagent named "${order.name}". Pick another name, or continue that one.`,
      );
    }
    const ancestors = [...(await tx.ancestorsOf(parent)), parent];
    return assign(catalog, order, { by: authorOf(parent), workspace: parent.workspace, ancestors, runSize });
  }

  return {
    now: tx.now,
    self,
    parent: async () => (await tx.ancestorsOf(task)).at(-1) ?? null,
    liveDescendants: () => tx.liveDescendants(task.id),
    // An external agent's calls outlast their steps, and have numbers that no other step uses.
    deriveId: (key) => derivedId(task.id, task.external ? 0 : task.step, key),
    apply: ({ id }, command) => tx.apply(id, command),
    control: ({ id }, control) => controlSubtree(tx, id, control),
    outcomeOf: (other) => tx.outcomeOf(other),
    messagesOf: async ({ id }) => (await tx.exchangesOf(id)).messages,
    latestEvents: ({ id, seq }, count) => tx.store.events(id, Math.max(0, seq - count)),

    async find(reference) {
      const found = await tx.task(reference);
      return found?.ancestors.includes(task.id) ? found : ((await named(reference))[0] ?? null);
    },

    async findRenamed(name) {
      const found = (await tx.store.everNamedBelow(task, name)).find(isKnown);
      return found ? tx.current(found) : null;
    },

    roster: () => catalog.agents(task.workspace),

    async agent(name) {
      const made = self().agents.find((agent) => agent.name === name);
      if (!made) return catalog.agents(task.workspace).find((agent) => agent.name === name);
      return (await tx.store.event(task.id, made.seq, "agent.created"))?.agent;
    },

    async checkOrders(orders) {
      const names = orders.flatMap(({ name }) => name ?? []);
      if (new Set(names).size < names.length) return refuse("id_conflict", "Each subagent needs a name of its own.");
      const runSize = await tx.runSize();
      for (const [index, order] of orders.entries()) {
        const assigned = await assignment(order, runSize + index);
        if (assigned.error) return assigned;
      }
      return undefined;
    },

    async spawn(id, call, order) {
      const assigned = await assignment(order, await tx.runSize());
      if (assigned.error) return assigned;
      const child = tx.create(id, assigned.value);
      await tx.joinParent(child, { call, inherits: true });
      return accept(tx.current(child));
    },
  };
}
