import { z } from "zod";
import { Name } from "@/server/core/inputs";
import { Seconds, type Agent } from "@/server/core/vocabulary";
import { AcpSpec } from "./acp";

export const READ_TOOLS = ["read_file", "list_files", "grep"];

const DEFAULT_RETRIES = 3;

const delay = z.number().min(0).max(3600);

/** Keys of subagents-pydantic-ai that configure its Python objects. They are accepted, and listed as ignored. */
export const IGNORED_KEYS = ["context_files", "extra", "agent_kwargs", "on_failure", "contain_errors"] as const;

const ignored = Object.fromEntries(IGNORED_KEYS.map((key) => [key, z.unknown().optional()])) as Record<
  (typeof IGNORED_KEYS)[number],
  z.ZodOptional<z.ZodUnknown>
>;

/** An agent as `tiller.yaml` writes it. */
export const AgentSpec = z.strictObject({
  name: Name,
  description: z.string().default(""),
  instructions: z.string().default(""),
  model: z.string().optional(),
  acp: AcpSpec.optional(),
  tools: z.array(z.string()).default(READ_TOOLS),
  disallowed_tools: z.array(z.string()).default([]),
  isolation: z.literal("worktree").optional(),
  can_delegate: z.boolean().default(true),
  can_ask_questions: z.boolean().default(true),
  max_questions: z.int().min(0).optional(),
  ask_timeout_seconds: Seconds.optional(),
  preferred_mode: z.enum(["sync", "async", "auto"]).default("auto"),
  typical_complexity: z.enum(["simple", "moderate", "complex"]).optional(),
  typically_needs_context: z.boolean().default(false),
  max_retries: z.int().min(0).max(100).optional(),
  retry_initial_delay: delay.default(1),
  retry_max_delay: delay.default(30),
  retry_backoff_multiplier: z.number().min(1).max(100).default(2),
  retry_jitter: z.boolean().default(true),
  max_steps: z.int().positive().optional(),
  max_tokens: z.int().positive().optional(),
  max_cost_usd: z.number().positive().optional(),
  max_seconds: Seconds.optional(),
  ...ignored,
});

export function toAgent(spec: z.output<typeof AgentSpec>): Agent {
  const limits = {
    maxSteps: spec.max_steps,
    maxTokens: spec.max_tokens,
    maxCostUsd: spec.max_cost_usd,
    maxSeconds: spec.max_seconds,
  };
  return {
    name: spec.name,
    description: spec.description,
    instructions: spec.instructions,
    model: spec.model ?? null,
    tools: spec.tools,
    withoutTools: spec.disallowed_tools,
    isolated: spec.isolation === "worktree",
    canDelegate: spec.can_delegate,
    canAskQuestions: spec.can_ask_questions,
    maxQuestions: spec.max_questions ?? null,
    askTimeoutSeconds: spec.ask_timeout_seconds ?? null,
    preferredMode: spec.preferred_mode === "auto" ? null : spec.preferred_mode,
    typically: { simple: spec.typical_complexity === "simple", needsContext: spec.typically_needs_context },
    retry: {
      max: spec.max_retries ?? DEFAULT_RETRIES,
      initialSeconds: spec.retry_initial_delay,
      maxSeconds: spec.retry_max_delay,
      multiplier: spec.retry_backoff_multiplier,
      jitter: spec.retry_jitter,
      waitsWhenBusy: spec.max_retries === undefined,
    },
    limits: Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
    ...(spec.acp && { acp: true, model: null, tools: [], canDelegate: false }),
  };
}

export const defineAgent = (spec: z.input<typeof AgentSpec>): Agent => toAgent(AgentSpec.parse(spec));
