import { z } from "zod";
import { Name } from "@/server/core/inputs";
import { Seconds, type Agent } from "@/server/core/vocabulary";

const READ_TOOLS = ["read_file", "list_files", "grep"];

const delay = z.number().min(0).max(3600);

/** An agent as `tiller.yaml` writes it. */
export const AgentSpec = z.strictObject({
  name: Name,
  description: z.string().default(""),
  instructions: z.string().default(""),
  model: z.string().optional(),
  tools: z.array(z.string()).default(READ_TOOLS),
  can_delegate: z.boolean().default(true),
  can_ask_questions: z.boolean().default(true),
  max_questions: z.int().min(0).optional(),
  ask_timeout_seconds: Seconds.optional(),
  preferred_mode: z.enum(["sync", "async", "auto"]).default("auto"),
  max_retries: z.int().min(0).max(100).default(3),
  retry_initial_delay: delay.default(1),
  retry_max_delay: delay.default(30),
  retry_backoff_multiplier: z.number().min(1).max(100).default(2),
  retry_jitter: z.boolean().default(true),
  max_steps: z.int().positive().optional(),
  max_tokens: z.int().positive().optional(),
  max_cost_usd: z.number().positive().optional(),
  max_seconds: Seconds.optional(),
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
    canDelegate: spec.can_delegate,
    canAskQuestions: spec.can_ask_questions,
    maxQuestions: spec.max_questions ?? null,
    askTimeoutSeconds: spec.ask_timeout_seconds ?? null,
    preferredMode: spec.preferred_mode === "auto" ? null : spec.preferred_mode,
    retry: {
      max: spec.max_retries,
      initialSeconds: spec.retry_initial_delay,
      maxSeconds: spec.retry_max_delay,
      multiplier: spec.retry_backoff_multiplier,
      jitter: spec.retry_jitter,
    },
    limits: Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
  };
}

export const defineAgent = (spec: z.input<typeof AgentSpec>): Agent => toAgent(AgentSpec.parse(spec));
