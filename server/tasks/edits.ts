import { cannotBeReadOnly } from "@/server/core/approvals";
import { unpriced, type Catalog } from "@/server/core/assign";
import type { TaskEdit } from "@/server/core/inputs";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { isAdopted, parentOf, type TaskState } from "@/server/core/state";
import type { Role } from "@/server/core/team";
import type { Approvals, Author, ModelChoice } from "@/server/core/vocabulary";
import type { Transaction } from "./transaction";

/** Changes a task's name, its model and its mode. A refusal of one leaves the others unchanged too. */
export async function editTask(
  tx: Transaction,
  task: TaskState,
  { name, model, approvals, agentOptions }: TaskEdit,
  by: Author,
  role: Role,
  catalog: Catalog,
): Promise<Result<unknown>> {
  const taken = name ? await refuseSiblingsName(tx, task, name) : undefined;
  if (taken) return taken;
  const reached = approvals ? await tasksThatTake(approvals, tx, task) : accept([]);
  if (reached.error) return reached;
  let changed: Result<unknown> = accept(task);
  if (agentOptions || (task.external && model !== undefined))
    changed = await tx.apply(task.id, { type: "chooseOptions", by, role, model, values: agentOptions });
  else if (model !== undefined) changed = await changeModel(tx, task, model, by, catalog);
  if (changed.error) return changed;
  if (approvals) for (const { id } of reached.value) await tx.apply(id, { type: "changeApprovals", by, approvals });
  return name === undefined ? changed : tx.apply(task.id, { type: "rename", by, name });
}

/** The subtree, with the tasks that have ended, since an agent can continue those. */
async function tasksThatTake(approvals: Approvals, tx: Transaction, top: TaskState): Promise<Result<TaskState[]>> {
  const subtree = await tx.store.subtree(top);
  if (approvals !== "read_only") return accept(subtree);
  const unbound = subtree.find((task) => task.external && (!task.outcome || task.id === top.id));
  if (unbound) return refuse("unsupported", cannotBeReadOnly(unbound.name ?? unbound.agent));
  // Tiller can refuse to start an agent again, but it cannot keep an adopted one from coming back by itself.
  return accept(subtree.filter((task) => !isAdopted(task)));
}

/** A parent refers to its subagents by name. */
async function refuseSiblingsName(tx: Transaction, task: TaskState, name: string): Promise<Refusal | undefined> {
  const parent = (await tx.ancestorsOf(task)).at(-1);
  const named = parent ? await tx.store.everNamedBelow(parent, name) : [];
  return named.some((other) => other.id !== task.id && !other.undoneBy && parentOf(other) === parent?.id)
    ? refuse("id_conflict", `Another subagent of its parent is known as "${name}".`)
    : undefined;
}

export async function changeModel(
  tx: Transaction,
  task: TaskState,
  model: string,
  by: Author,
  catalog: Catalog,
): Promise<Result<unknown>> {
  const choice = await modelFor(tx, task, model, catalog);
  return choice.error ? choice : tx.apply(task.id, { type: "changeModel", by, ...choice.value });
}

/** What is known of a model, or why this task cannot have it. */
export async function modelFor(
  tx: Transaction,
  task: TaskState,
  model: string,
  catalog: Catalog,
): Promise<Result<ModelChoice>> {
  const known = catalog.model(model);
  if (known.error) return known;
  const lineage = [...(await tx.ancestorsOf(task)), task];
  if (!known.value.priced && lineage.some(({ limits }) => limits.maxCostUsd !== undefined))
    return refuse("invalid_input", unpriced(model));
  return accept({ model, ...known.value });
}
