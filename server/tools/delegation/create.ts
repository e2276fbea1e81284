import { z } from "zod";
import { Name, Text } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { fits, fitsAny } from "@/server/core/permissions";
import { defuse } from "@/server/core/text";
import type { Agent } from "@/server/core/vocabulary";
import { defineRunTool, must, type RunToolContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { startSubagent, SingleJob } from "./spawn";

const Definition = z.object({
  instructions: Text.describe("Its system prompt"),
  tools: z
    .array(z.string())
    .max(200)
    .optional()
    .describe("Some of your own workspace and MCP tools. By default, all of them"),
  can_ask_questions: z.boolean().optional(),
  can_delegate: z.boolean().optional().describe("False by default"),
});

/** An agent like its maker, with the maker's model, limits and rules, and at most the maker's tools. */
function deriveAgent(
  name: string,
  description: string,
  definition: z.infer<typeof Definition>,
  { agent: maker, offered, scope }: RunToolContext,
): Agent {
  const own = offered.filter((tool) => fitsAny(maker.tools, tool));
  const wanted = definition.tools ?? ["*"];
  const missing = definition.tools?.find((pattern) => !offered.some((tool) => fits(pattern, tool)));
  if (missing !== undefined)
    throw new ToolError(`You do not have ${missing}, so you cannot give it. You have: ${own.join(", ") || "none"}.`);
  return {
    ...maker,
    name,
    description,
    instructions: defuse(definition.instructions),
    model: scope.self().external ? null : scope.self().model,
    tools: own.filter((tool) => fitsAny(wanted, tool)),
    isolated: false,
    preferredMode: null,
    canAskQuestions: maker.canAskQuestions && (definition.can_ask_questions ?? true),
    canDelegate: definition.can_delegate ?? false,
  };
}

export const createAgent = defineRunTool({
  name: "create_agent",
  description: "Defines a new kind of subagent, which you can then start any number of times with task or fan_out.",
  input: z.object({ name: Name, description: z.string().max(1000).default(""), ...Definition.shape }),
  async act({ name, description, ...definition }, context) {
    const { scope } = context;
    const { agents } = scope.self();
    if (agents.length >= LIMITS.createdAgents) throw new ToolError(`A task may create ${LIMITS.createdAgents} agents.`);
    if (await scope.agent(name)) throw new ToolError(`There is already an agent named "${name}".`);
    must(
      await scope.apply(scope.self(), {
        type: "createAgent",
        agent: deriveAgent(name, description, definition, context),
      }),
    );
    return `Created. Start it with subagent_type "${name}".`;
  },
});

export const delegate = defineRunTool({
  name: "delegate",
  description: "Starts a one-off subagent with instructions that you write, for a job that no listed agent suits.",
  input: z.object({ ...Definition.shape, ...SingleJob.shape }),
  act: async (job, context) => startSubagent(job, deriveAgent(job.name ?? "delegate", "", job, context), context),
});
