import { z } from "zod";
import { Name, Text } from "@/server/core/inputs";
import { DEEPEST_JSON } from "@/server/core/nesting";
import type { Order } from "@/server/core/orders";
import { parseInput } from "@/server/core/reply";
import { Limits, type Agent, type JsonObject } from "@/server/core/vocabulary";
import { problemInSchema } from "@/server/tools/output-schema";
import { unlisted } from "@/server/tools/parameters";
import type { RunToolContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";

const PRIORITY_STEPS = { low: -1, normal: 0, high: 1, critical: 2 };

/** Only the schema of `task` lists these, since every request pays for each copy. */
export const JOB_OPTIONS = {
  include_context: z.boolean().optional(),
  // Offered as text, since some providers refuse an object with no fixed properties. An object is taken too.
  output_schema: z
    .preprocess((schema) => (typeof schema === "object" ? JSON.stringify(schema) : schema), z.string())
    .optional(),
  priority: z.enum(["low", "normal", "high", "critical"]).optional(),
  max_steps: Limits.shape.maxSteps,
  max_tokens: Limits.shape.maxTokens,
  max_cost_usd: Limits.shape.maxCostUsd,
  max_seconds: Limits.shape.maxSeconds,
};

/** What a parent says of any job that it hands over. */
export const Job = z.object({
  description: Text,
  name: Name.optional(),
  isolation: z.enum(["worktree"]).optional(),
  ...unlisted(JOB_OPTIONS),
});
export type Job = z.infer<typeof Job>;

export async function agentNamed({ scope }: RunToolContext, name: string): Promise<Agent | string> {
  // An unknown name is left to the refusal that lists the known ones.
  return (await scope.agent(name)) ?? name;
}

export function orderFor(job: Job, agent: Agent | string, { scope, recentContext }: RunToolContext): Order {
  return {
    agent,
    prompt: job.description,
    name: job.name,
    context: job.include_context ? recentContext() : undefined,
    isolation: job.isolation,
    outputSchema: job.output_schema === undefined ? undefined : schemaIn(job.output_schema),
    priority: scope.self().priority + PRIORITY_STEPS[job.priority ?? "normal"],
    limits: {
      maxSteps: job.max_steps,
      maxTokens: job.max_tokens,
      maxCostUsd: job.max_cost_usd,
      maxSeconds: job.max_seconds,
    },
  };
}

function schemaIn(text: string): JsonObject {
  const schema = parseInput(text) as JsonObject | null;
  const fault = schema ? problemInSchema(schema) : `is not a JSON object of at most ${DEEPEST_JSON} levels`;
  if (fault || !schema) throw new ToolError(`output_schema ${fault}.`);
  return schema;
}
