import { z } from "zod";
import { Name, Text } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { fits, fitsAny } from "@/server/core/permissions";
import { defuse } from "@/server/core/text";
import type { Agent } from "@/server/core/vocabulary";
import { unlisted } from "@/server/tools/parameters";
import { defineRunTool, must, type RunToolContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { startSubagent, SingleJob } from "./spawn";

const OPTIONS = {
  tools: z.array(z.string()).max(200).optional().describe("By default, all of yours"),
  can_ask_questions: z.boolean().optional(),
  can_delegate: z.boolean().optional(),
};

const Definition = z.object({ instructions: Text, ...OPTIONS });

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
  description: "Defines a new subagent_type.",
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
  description: "Like task, for a one-off agent with these instructions. It takes create_agent's options too.",
  input: z.object({ instructions: Text, ...unlisted(OPTIONS), ...SingleJob.shape }),
  act: async (job, context) => startSubagent(job, deriveAgent(job.name ?? "delegate", "", job, context), context),
});
