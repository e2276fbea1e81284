import { LIMITS } from "./limits";
import { accept, refuse, type Result } from "./refusal";
import type { TaskState } from "./state";
import type { Agent, Assignment, Author, Limits } from "./vocabulary";

/** What the operator has made available. */
export interface Catalog {
  readonly defaultModel: string | null;
  /** The folders that a task may work in. The first is the default. */
  readonly workspaces: string[];
  agents(workspace: string): Agent[];
  /** Why a model cannot be used, or null if it can. */
  faultInModel(model: string): string | null;
  isPriced(model: string): boolean;
}

/** A request for a new task. */
export type Order = {
  agent: string | Agent;
  prompt: string;
  name?: string;
  model?: string;
  limits?: Limits;
  priority?: number;
};

/** Where the new task goes: the top of a run of its own, or under the last of its ancestors. */
export type Placement = { by: Author; workspace: string; ancestors: TaskState[]; runSize: number };

export const unpriced = (model: string): string =>
  `The price of ${model} is unknown, so a cost limit could not be kept. Set it under "prices" in tiller.yaml, or limit tokens instead.`;

export function assign(
  catalog: Catalog,
  order: Order,
  { by, workspace, ancestors, runSize }: Placement,
): Result<Assignment> {
  if (ancestors.length > LIMITS.depth)
    return refuse("limit_reached", `A run goes at most ${LIMITS.depth} levels below its root.`);
  if (runSize >= LIMITS.tasksInRun) return refuse("limit_reached", `A run has at most ${LIMITS.tasksInRun} tasks.`);

  const found = typeof order.agent === "string" ? findAgent(catalog, workspace, order.agent) : accept(order.agent);
  if (found.error) return found;
  const agent = found.value;

  const parent = ancestors.at(-1);
  const runModel = parent ? parent.runModel : (order.model ?? null);
  const model = order.model ?? agent.model ?? runModel ?? catalog.defaultModel ?? parent?.model;
  if (!model)
    return refuse(
      "invalid_input",
      "No model is set up. Put a provider's key in .env, or set default_model in tiller.yaml.",
    );
  const fault = catalog.faultInModel(model);
  if (fault) return refuse("invalid_input", fault);

  const limits = { ...agent.limits, ...order.limits };
  const priced = catalog.isPriced(model);
  const costIsLimited = [limits, ...ancestors.map((task) => task.limits)].some(
    ({ maxCostUsd }) => maxCostUsd !== undefined,
  );
  if (costIsLimited && !priced) return refuse("invalid_input", unpriced(model));

  return accept({
    ancestors: ancestors.map((task) => task.id),
    ordinal: runSize,
    name: order.name ?? null,
    prompt: order.prompt,
    agent,
    model,
    runModel,
    priced,
    workspace,
    limits,
    priority: order.priority ?? parent?.priority ?? 0,
    by,
  });
}

function findAgent(catalog: Catalog, workspace: string, name: string): Result<Agent> {
  const agents = catalog.agents(workspace);
  const agent = agents.find((known) => known.name === name);
  if (agent) return accept(agent);
  return refuse(
    "invalid_input",
    `There is no agent "${name}". The agents are: ${agents.map((known) => known.name).join(", ")}.`,
  );
}
