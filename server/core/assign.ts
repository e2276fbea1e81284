import { cannotBeReadOnly } from "./approvals";
import { takesNoAttachments } from "./attachments";
import { roomForNews } from "./context-window";
import { LIMITS } from "./limits";
import type { AdoptionOrder, Order } from "./orders";
import { accept, refuse, type Refusal, type Result } from "./refusal";
import { approvalsOf, folderOf, type TaskState } from "./state";
import { cutMiddle } from "./text";
import type { Agent, Assignment, Author, Driver, LimitName, Limits, ModelChoice } from "./vocabulary";

/** What the operator has made available. */
export interface Catalog {
  readonly defaultModel: string | null;
  /** The folders that a task may work in. The first is the default. */
  readonly workspaces: string[];
  /** Why the latest edit to the configuration is not in force, if it is not. */
  problem(): string | null;
  agents(workspace: string): Agent[];
  /** The driver that runs an agent. If the agent has a loop of its own, `external` says what it can do at first. */
  driverOf(agent: Agent): Pick<Assignment, "driver" | "external">;
  /** What is known of a model, or why it cannot be used. */
  model(model: string): Result<Omit<ModelChoice, "model">>;
}

/** Where the new task goes: the top of a run of its own, or under the last of its ancestors. */
export type Placement = { by: Author; workspace: string; ancestors: TaskState[]; runSize: number };

export const unpriced = (model: string): string =>
  `The price of ${model} is unknown, so a cost limit could not be kept. Set it under "prices" in tiller.yaml, or limit tokens instead.`;

function refuseIfFull({ ancestors, runSize }: Pick<Placement, "ancestors" | "runSize">): Refusal | undefined {
  if (ancestors.length > LIMITS.depth)
    return refuse("limit_reached", `A run goes at most ${LIMITS.depth} levels below its root.`);
  if (runSize >= LIMITS.tasksInRun) return refuse("limit_reached", `A run has at most ${LIMITS.tasksInRun} tasks.`);
  return undefined;
}

const belongingOf = ({ account, private: isPrivate = false }: Partial<Pick<Assignment, "account" | "private">>) => ({
  ...(account && { account }),
  private: isPrivate,
});

/** An agent with a loop of its own picks its model too, and Tiller knows no price for it. */
function ownModel(agent: Agent, order: Order): Result<ModelChoice> {
  return order.model
    ? refuse("invalid_input", `model: ${agent.name} picks its model in its own settings.`)
    : accept({ model: agent.name, priced: false, contextWindow: null });
}

function chooseModel(catalog: Catalog, agent: Agent, order: Order, parent?: TaskState): Result<ModelChoice> {
  const model =
    order.model ?? agent.model ?? parent?.runModel ?? catalog.defaultModel ?? (parent?.external ? null : parent?.model);
  if (!model)
    return refuse(
      "invalid_input",
      "No model is set up. An owner can add one in Settings, or put a provider's key in .env.",
    );
  const known = catalog.model(model);
  if (known.error) return known;
  const { priced, contextWindow, maxImages } = known.value;
  return accept({ model, priced, contextWindow, maxImages });
}

export function assign(catalog: Catalog, order: Order, placement: Placement): Result<Assignment> {
  const { by, workspace, ancestors, runSize } = placement;
  const full = refuseIfFull(placement);
  if (full) return full;

  const found = typeof order.agent === "string" ? findAgent(catalog, workspace, order.agent) : accept(order.agent);
  if (found.error) return found;
  const agent = found.value;
  if (agent.peopleOnly && by.kind !== "person")
    return refuse("forbidden", `${agent.name} runs commands without asking, so only a person can start it.`);

  const isolated = order.isolation === "worktree" || agent.isolated;
  if (order.base && !isolated) return refuse("invalid_input", 'base: it is for a task with isolation "worktree".');

  const parent = ancestors.at(-1);
  const runModel = parent ? parent.runModel : (order.model ?? null);
  const { driver, external } = catalog.driverOf(agent);
  const approvals = approvalsOf(parent ?? order);
  if (external && approvals === "read_only") return refuse("invalid_input", cannotBeReadOnly(agent.name));
  if (external && !external.can.attachments && order.attachments?.length)
    return refuse("unsupported", takesNoAttachments(agent.name));
  const chosen = external ? ownModel(agent, order) : chooseModel(catalog, agent, order, parent);
  if (chosen.error) return chosen;
  const { model, priced, contextWindow, maxImages } = chosen.value;

  // A child works in its parent's folder.
  const host = order.host ?? (parent?.tiedByProcesses ? undefined : parent?.host);
  const limits =
    by.kind === "person" ? { ...agent.limits, ...order.limits } : lowered(agent.limits, order.limits ?? {});
  const costIsLimited = [limits, ...ancestors.map((task) => task.limits)].some(
    ({ maxCostUsd }) => maxCostUsd !== undefined,
  );
  if (costIsLimited && !priced)
    return refuse(
      "invalid_input",
      external
        ? `${agent.name} may not report its cost, so a cost limit could not be kept. Limit its steps or time instead.`
        : unpriced(model),
    );

  return accept({
    ancestors: ancestors.map((task) => task.id),
    ordinal: runSize,
    name: order.name ?? null,
    prompt: order.prompt,
    ...(order.attachments?.length ? { attachments: order.attachments } : {}),
    agent,
    model,
    runModel,
    priced,
    contextWindow,
    ...(maxImages !== undefined && { maxImages }),
    workspace,
    folder: parent ? folderOf(parent) : workspace,
    isolated,
    ...(order.base && { base: order.base }),
    context: order.context ? cutMiddle(order.context, roomForNews(contextWindow)) : null,
    outputSchema: order.outputSchema ?? null,
    ...(approvals !== "ask" && { approvals }),
    limits,
    priority: order.priority ?? parent?.priority ?? 0,
    by,
    ...belongingOf(parent ?? { account: by.id, private: order.private }),
    driver,
    ...(external && { external }),
    ...(host && { host }),
  });
}

/** A task that something else has started. Tiller gives it no instructions, tools or limits. */
export function assignAdopted(
  driver: Driver,
  order: AdoptionOrder,
  placement: Pick<Placement, "ancestors" | "runSize"> & Pick<Order, "host">,
): Result<Assignment> {
  const { can, session = {}, prompt, workspace, by } = order;
  const agent: Agent = {
    name: order.agent,
    description: "",
    instructions: "",
    model: null,
    tools: [],
    withoutTools: [],
    isolated: false,
    canDelegate: false,
    canAskQuestions: true,
    maxQuestions: null,
    askTimeoutSeconds: null,
    preferredMode: null,
    typically: { simple: false, needsContext: false },
    retry: { max: 0, initialSeconds: 0, maxSeconds: 0, multiplier: 1, jitter: false, waitsWhenBusy: false },
    limits: {},
  };
  return (
    refuseIfFull(placement) ??
    accept({
      ancestors: placement.ancestors.map((task) => task.id),
      ordinal: placement.runSize,
      name: order.name ?? null,
      prompt,
      agent,
      model: order.model ?? order.agent,
      runModel: null,
      priced: false,
      contextWindow: null,
      workspace,
      folder: workspace,
      isolated: false,
      context: null,
      outputSchema: null,
      limits: {},
      priority: 0,
      by,
      ...belongingOf(placement.ancestors.at(-1) ?? order),
      driver,
      external: { can, session },
      ...(placement.host && { host: placement.host }),
    })
  );
}

/** An agent may tighten its child's limits, and never loosen them. */
function lowered(usual: Limits, asked: Limits): Limits {
  const ceilings = { maxSteps: LIMITS.steps, ...usual };
  const entries = (Object.keys(asked) as LimitName[]).flatMap((name) => {
    const value = asked[name];
    return value === undefined ? [] : [[name, Math.min(value, ceilings[name] ?? value)] as const];
  });
  return { ...usual, ...Object.fromEntries(entries) };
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
