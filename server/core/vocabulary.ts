import { z } from "zod";
import { AgentOption, OptionChoice } from "./agent-options";
import { Attachment } from "./attachments";
import { LIMITS } from "./limits";
import { Moment } from "./moments";
import { internal } from "./published";

/** The schema of an `Instant`. */
export const Timestamp = z.iso.datetime();

export const Author = z.object({
  kind: z.enum(["person", "agent", "rule"]),
  name: z.string(),
  id: z.string().optional().describe("A person's account. What was done before there were accounts has none"),
});
export type Author = z.infer<typeof Author>;

/** A part of Tiller that acts by itself, such as the budget. The stored name of this kind of author is `rule`. */
export const automation = (name: string): Author => ({ kind: "rule", name });

export const Timing = z.enum(["next_step", "now", "after_turn"]);
export type Timing = z.infer<typeof Timing>;

export const Outcome = z.enum(["completed", "failed", "cancelled"]);
export type Outcome = z.infer<typeof Outcome>;

export const TaskStatus = z.enum([
  "pending",
  "running",
  "waiting_for_answer",
  "paused",
  "cancelling",
  ...Outcome.options,
]);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const MessageStatus = z.enum(["queued", "sent", "delivered", "withdrawn", "undelivered", "unconfirmed"]);
export type MessageStatus = z.infer<typeof MessageStatus>;

export const QuestionStatus = z.enum(["open", "answered", "expired", "cancelled"]);
export type QuestionStatus = z.infer<typeof QuestionStatus>;

export const Seconds = z.number().positive().max(LIMITS.seconds);

export const Limits = z.strictObject({
  maxSteps: z.int().positive().optional(),
  maxTokens: z.int().positive().optional(),
  maxCostUsd: z.number().positive().optional(),
  maxSeconds: Seconds.optional(),
});
export type Limits = z.infer<typeof Limits>;

export const LimitName = Limits.keyof();
export type LimitName = z.infer<typeof LimitName>;

const spent = z.number().min(0).max(1e12);

export const Usage = z.object({
  inputTokens: spent,
  outputTokens: spent,
  costUsd: spent.nullable(),
  cachedTokens: spent.optional().describe("The part of the input that was read from a cache. A task's total has none"),
  estimated: z.boolean().optional().describe("No provider reported these figures or, in a task's total, part of them"),
});
export type Usage = z.infer<typeof Usage>;

export const JsonObject = z.record(z.string(), z.json());
export type JsonObject = z.infer<typeof JsonObject>;

/** What a provider wants back with a part, such as the signature of its reasoning. */
const { providerData } = internal({ providerData: z.record(z.string(), JsonObject).optional() });

const CallPart = z.object({
  type: z.literal("call"),
  id: z.string(),
  tool: z.string(),
  input: z.string(),
  providerData,
});
export type CallPart = z.infer<typeof CallPart>;

export const ReplyPart = z.union([
  z.object({
    type: z.enum(["text", "reasoning"]),
    text: z.string(),
    /** The provider marks this text as a remark on the way, which is no part of the answer. */
    commentary: z.boolean().optional(),
    providerData,
  }),
  CallPart,
]);
export type ReplyPart = z.infer<typeof ReplyPart>;

export const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

export const CallOutcome = z.enum(["ok", "error", "denied", "stopped", "unknown"]);
export type CallOutcome = z.infer<typeof CallOutcome>;

/** A call's wait for other tasks. An attentive wait also ends for a message or a child's question. */
export const Wait = z.object({
  taskIds: z.array(z.string()),
  mode: z.enum(["all", "any"]),
  attentive: z.boolean(),
  until: z.string().nullable(),
});
export type Wait = z.infer<typeof Wait>;

export const WakeCause = z.enum(["finished", "message", "question", "timeout"]);
export type WakeCause = z.infer<typeof WakeCause>;

/** How much a task may do without asking. `APPROVAL_MODES` in `approvals.ts` says what each means. */
export const Approvals = z.enum(["ask", "auto", "read_only"]);
export type Approvals = z.infer<typeof Approvals>;

/** The permission rules that hold for one run alone. `deny` has the hosts that a person has refused. */
export const RunRules = z.object({ allow: z.array(z.string()), deny: z.array(z.string()) });
export type RunRules = z.infer<typeof RunRules>;

export const Agent = z.object({
  name: z.string(),
  description: z.string(),
  instructions: z.string(),
  /** `provider:model`. Null leaves the choice to the run. */
  model: z.string().nullable(),
  /** Names of workspace and MCP tools, in which `*` is a wildcard. */
  tools: z.array(z.string()),
  /** Tools that it does not get, whatever `tools` says. */
  withoutTools: z.array(z.string()),
  isolated: z.boolean(),
  canDelegate: z.boolean(),
  canAskQuestions: z.boolean(),
  maxQuestions: z.number().nullable(),
  askTimeoutSeconds: z.number().nullable(),
  preferredMode: z.enum(["sync", "async"]).nullable(),
  /** What `auto` mode assumes of its jobs, unless the call says otherwise. */
  typically: z.object({ simple: z.boolean(), needsContext: z.boolean() }),
  retry: z.object({
    max: z.number(),
    initialSeconds: z.number(),
    maxSeconds: z.number(),
    multiplier: z.number(),
    jitter: z.boolean(),
    /** A rate limit or an overload is waited out, and does not count against `max`. */
    waitsWhenBusy: z.boolean(),
  }),
  limits: Limits,
  /** It is a program that speaks ACP. Its command stays in the configuration, and is never stored. */
  acp: z.boolean().optional(),
  /** It acts without asking, so no agent may start it. */
  peopleOnly: z.boolean().optional(),
});
export type Agent = z.infer<typeof Agent>;

/** What a driver declares itself to be. It is stored with each of its tasks, so the core never needs its name. */
export const Driver = z.object({
  name: z.string(),
  /**
   * - `worker`: Tiller starts the agent, and one of its workers runs it.
   * - `elsewhere`: something else runs the agent. The driver adopts its task, which takes no worker.
   */
  runsOn: z.enum(["worker", "elsewhere"]),
  /**
   * Its agent keeps running while the server is down. Otherwise a restart fails its adopted tasks. A task that runs on
   * a worker gets a new one either way.
   */
  survivesRestart: z.boolean(),
  /** Its agent needs files or a process on one machine, so only that host may serve the task. */
  tiedToHost: z.boolean(),
  /** Its agent can answer its subagents' questions. Otherwise those go straight to people. */
  answersSubagents: z.boolean(),
  /** Its agent works inside another task's agent, so what it changes is recorded as that task's. */
  watchedWithParent: z.boolean().optional(),
});
export type Driver = z.infer<typeof Driver>;

/** What a task's driver can do. Anything else is refused, and the screen does not offer it. */
export const Abilities = z.object({
  /** When a message reaches the model: at its next step, at its next approval, after its turn, or never. */
  steer: z.enum(["step", "approval", "turn"]).nullable(),
  /** It gives evidence of every message. Without this, one that is sent during a turn ends `unconfirmed`. */
  confirm: z.boolean(),
  /** A `now` message aborts the work in flight. Without this, it goes as `next_step`. */
  interrupt: z.boolean(),
  pause: z.boolean(),
  /** Tiller can start it again with its history: after a restart, or to continue it. */
  resume: z.boolean(),
  /** False where nothing can stop it from here. */
  stop: z.boolean().optional(),
  /** An external agent's driver passes attachments on. Without this, a prompt or a message that has any is refused. */
  attachments: z.boolean().optional(),
  /** False where an external agent gets a note in place of an image. */
  images: z.boolean().optional(),
});
export type Abilities = z.infer<typeof Abilities>;

/** What is known of an agent with a loop of its own, which Tiller observes and cannot step. */
export const External = z.object({
  can: Abilities,
  /** The driver's own bookmark, which the core stores and never reads. */
  session: JsonObject,
  /** Its process has gone silent. */
  lost: z.boolean().optional(),
  /** The choices that the agent offers, as it last gave them, and those that people have made. */
  options: z.array(AgentOption).optional(),
  chosen: z.array(OptionChoice).optional(),
});
export type External = z.infer<typeof External>;

export const Link = z
  .object({
    can: Abilities,
    session: JsonObject,
    model: z.string().max(200),
    lost: z.boolean(),
    options: z.array(AgentOption),
    /** With `options`: the choices that the agent has now taken or refused. */
    answered: z.array(OptionChoice.omit({ pending: true })),
  })
  .partial();

export const ContextSize = z.object({ used: z.number().min(0), size: z.number().positive().nullable() });

export const Plan = z
  .array(z.object({ text: z.string().max(4000), status: z.enum(["pending", "in_progress", "completed", "cancelled"]) }))
  .max(200);
export type Plan = z.infer<typeof Plan>;

/** An isolated task's checkout. Its stored and public name is `worktree`. */
export const Worktree = z.object({
  /** The task's folder inside the checkout. */
  folder: z.string(),
  branch: z.string(),
  /** The commit that the branch began at. */
  base: z.string(),
});
export type Worktree = z.infer<typeof Worktree>;

/** What has become of the work in a task's checkout, as last seen. */
export const MergeState = z.object({
  status: z.enum(["unchanged", "unmerged", "conflicts", "merged", "discarded"]),
  into: z.string().describe("The branch that it merges into"),
  skipped: z.int().describe("How many pieces of work only the checkout has, since a branch cannot hold them"),
  onDisk: z.boolean().describe("The checkout still exists"),
});
export type MergeState = z.infer<typeof MergeState>;

/** The size of all of a task's changes. */
export const ChangeCount = z.object({ files: z.int(), additions: z.int(), deletions: z.int() });
export type ChangeCount = z.infer<typeof ChangeCount>;

export const ChangeSummary = ChangeCount.extend(
  internal({
    /** The first few files, each as a line for a parent's model. */
    lines: z.array(z.string()),
    /** It differs whenever the changes do. */
    version: z.string(),
    /** The hosts that have the task's checkpoints. The last has the latest. */
    hosts: z.array(z.string()),
  }),
);
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** A reply measured against the task's output schema: its JSON, or what is wrong with it. */
export const Checked = z.object({ valid: z.boolean(), text: z.string() });
export type Checked = z.infer<typeof Checked>;

/** A model, with what is known of it. */
export const ModelChoice = z.object({
  model: z.string(),
  priced: z.boolean(),
  contextWindow: z.number().nullable(),
  /** The most images that it takes in one request, where that is known. */
  maxImages: z.int().optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** Names a message of any task. */
export const MessageAddress = z.object({ taskId: z.string(), id: z.string() });
export type MessageAddress = z.infer<typeof MessageAddress>;

/** Everything that is fixed when a task is created, so that later edits to an agent leave it alone. */
export const Assignment = z.object({
  /** From the root down to the parent. */
  ancestors: z.array(z.string()),
  /** How many tasks the run had before this one. */
  ordinal: z.number(),
  name: z.string().nullable(),
  prompt: z.string(),
  /** Those of the prompt. */
  attachments: z.array(Attachment).optional(),
  agent: Agent,
  ...ModelChoice.shape,
  /** The model that a person picked for the run, which agents without one of their own inherit. */
  runModel: z.string().nullable(),
  /** The configured folder whose agents and rules apply. */
  workspace: z.string(),
  /** Where its parent works: the workspace, or a checkout of it. */
  folder: z.string(),
  /** It works in a checkout of its own, made from that folder. */
  isolated: z.boolean(),
  /** The branch that its checkout starts from, if that is not the one that the workspace has checked out. */
  base: z.string().optional(),
  /** The task that it is a fork of, and the moment from which it has that task's history and files. */
  fork: Moment.extend({ taskId: z.string() }).optional(),
  /** A version of Tiller that took no checkpoints started it. */
  beforeCheckpoints: z.boolean().optional(),
  /** The end of its parent's conversation. */
  context: z.string().nullable(),
  outputSchema: JsonObject.nullable(),
  /** The mode that it starts in. Without one, that is `ask`. */
  approvals: Approvals.optional(),
  limits: Limits,
  priority: z.number(),
  by: Author,
  /** The account that its run belongs to. Without one, that is the built-in owner. */
  account: z.string().optional(),
  /** Only that account and the owners may know of it. */
  private: z.boolean(),
  driver: Driver,
  external: External.optional(),
  /** The one host that it can run on, where it needs something that only that host has. */
  host: z.string().optional(),
});
export type Assignment = z.infer<typeof Assignment>;
