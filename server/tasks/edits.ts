import { unpriced, type Catalog } from "@/server/core/assign";
import type { TaskEdit } from "@/server/core/inputs";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { parentOf, type TaskState } from "@/server/core/state";
import type { Author, ModelChoice } from "@/server/core/vocabulary";
import type { Transaction } from "./transaction";

/** Changes a task's name, its model or both. A refusal of one leaves the other unchanged too. */
export async function editTask(
  tx: Transaction,
  task: TaskState,
  { name, model }: TaskEdit,
  by: Author,
  catalog: Catalog,
): Promise<Result<unknown>> {
  const taken = name ? await refuseSiblingsName(tx, task, name) : undefined;
  if (taken) return taken;
  const changed = model === undefined ? accept(task) : await changeModel(tx, task, model, by, catalog);
  return changed.error || name === undefined ? changed : tx.apply(task.id, { type: "rename", by, name });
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
