import { z } from "zod";
import { Name, Text } from "@/server/core/inputs";
import { DEEPEST_JSON } from "@/server/core/nesting";
import type { Order } from "@/server/core/orders";
import { parseInput } from "@/server/core/reply";
import { Limits, type Agent, type JsonObject } from "@/server/core/vocabulary";
import { problemInSchema } from "@/server/tools/output-schema";
import type { RunToolContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";

const PRIORITY_STEPS = { low: -1, normal: 0, high: 1, critical: 2 };

/** What a parent says of any job that it hands over. */
export const Job = z.object({
  description: Text.describe(
    "The subagent's whole prompt. It sees nothing else, so give the goal, the context and what to report",
  ),
  name: Name.optional().describe('A short name, such as "auth-review", that works in place of its id'),
  include_context: z.boolean().optional().describe("Also show it the end of your conversation"),
  isolation: z
    .enum(["worktree"])
    .optional()
    .describe(
      "Give it a git checkout of its own, from your files if you are in one and else from the last commit. Its changes stay there until they are merged",
    ),
  // Offered as text, since some providers refuse an object with no fixed properties. An object is taken too.
  output_schema: z
    .preprocess((schema) => (typeof schema === "object" ? JSON.stringify(schema) : schema), z.string())
    .optional()
    .describe("A JSON Schema, as JSON text, that its result must fit"),
  priority: z.enum(["low", "normal", "high", "critical"]).optional(),
  max_steps: Limits.shape.maxSteps,
  max_tokens: Limits.shape.maxTokens,
  max_cost_usd: Limits.shape.maxCostUsd,
  max_seconds: Limits.shape.maxSeconds,
});
export type Job = z.infer<typeof Job>;

export const AgentName = z.string().describe("One of the agents that your instructions list, or that you created");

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
