import { z } from "zod";
import { internal } from "./published";
import { CallOutcome, LimitName, Limits, Timestamp } from "./vocabulary";

// What a task can wait to have answered, and the answers.

/** What a person allows or denies: the exact input, command or change. */
export const Proposal = z.object({
  tool: z.string(),
  format: z.enum(["json", "command", "diff"]),
  detail: z.string(),
  /** The command, path or host that rules are matched against. */
  subject: z.string().optional(),
  /** A command that would run with all of the server's own rights. No rule can allow it. */
  unsandboxed: z.boolean().optional(),
  /** No rule can allow such a call, as none can a merge into a person's folder. */
  alwaysAsks: z.boolean().optional(),
  reason: z.string().optional().describe("Why the agent says that it needs to leave the sandbox, in its own words"),
  why: z.string().optional().describe("Why Tiller asks, where the task's mode does not explain that"),
  suggestedRules: z.array(z.string()).optional().describe("Rules that would allow this call and those like it"),
  ...internal({
    /** The host is a private address, which only a rule that spells it out allows. */
    literal: z.boolean().optional(),
    /** The sandbox contains it and a checkpoint can undo it, so `auto` would not ask. */
    contained: z.boolean().optional(),
  }),
  /** Set when an external agent asks. `always` is its own words for allowing such calls from now on. It may have no `once`. */
  external: z.object({ always: z.string().nullable(), once: z.literal(false).optional() }).optional(),
});
export type Proposal = z.infer<typeof Proposal>;

/** What a task that is stuck keeps doing. */
export const Repetition = z.object({
  rounds: z.int(),
  fromStep: z.int().describe("The first step of the first round"),
  calls: z
    .array(z.object({ tool: z.string(), input: z.string(), outcome: CallOutcome, output: z.string() }))
    .describe("The first few calls of a round, with their texts cut"),
  held: z.boolean().describe("The task waits for the answer. An agent that Tiller does not run goes on meanwhile"),
});
export type Repetition = z.infer<typeof Repetition>;

export const Asked = z.object({
  id: z.string(),
  kind: z.enum(["question", "approval", "limit", "stuck"]),
  to: z.enum(["people", "parent"]),
  text: z.string(),
  /** The call that waits for the answer. A limit has none, nor has a host or a task that is stuck. */
  ...internal({ call: z.number().nullable() }),
  choices: z.array(z.string()).optional(),
  proposal: Proposal.optional(),
  again: z.string().optional().describe("Why a call that was already allowed is asked about again"),
  limit: z
    .object({
      name: LimitName,
      value: z.number(),
      spent: z.number(),
      estimated: z
        .boolean()
        .optional()
        .describe("Part of the day's spend is an estimate. Only the daily limit says so"),
    })
    .optional(),
  daily: z
    .boolean()
    .optional()
    .describe("It is about the daily limit of all runs. Only an owner who gets or lists it is given its limit"),
  repetition: Repetition.optional(),
  background: z.boolean().optional().describe("A background process asks, so the task goes on meanwhile"),
  expiresAt: z.string().optional(),
});
export type Asked = z.infer<typeof Asked>;

export const OpenQuestion = Asked.extend({ at: Timestamp });
export type OpenQuestion = z.infer<typeof OpenQuestion>;

const Rule = z.string().max(10_000);

export const Answer = z.object({
  text: z.string().optional(),
  decision: z.enum(["allow", "deny"]).optional(),
  limits: Limits.optional(),
  /** With `allow`: a rule that allows later calls too. */
  rule: Rule.optional(),
  rules: z.array(Rule).max(20).optional().describe("With allow: several rules, as a pipeline may need"),
  ruleScope: z
    .enum(["workspace", "run"])
    .optional()
    .describe("Where the rules apply. By default in the workspace, until they are revoked"),
  /** With `allow`: has an external agent remember the decision, where it offers to. */
  always: z.boolean().optional(),
});
export type Answer = z.infer<typeof Answer>;

export const rulesIn = ({ rule, rules = [] }: Answer): string[] => [
  ...new Set(rule === undefined ? rules : [rule, ...rules]),
];
