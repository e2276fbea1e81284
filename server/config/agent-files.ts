import { z } from "zod";
import type { BuiltInTool } from "@/server/core/permissions";
import { AgentSpec } from "./agent-spec";
import { parseYaml } from "./files";
import { configFileSchema } from "./schema";

const SubAgentCapability = z.looseObject({
  subagents: z.array(AgentSpec.omit({ acp: true })).default([]),
  default_model: z.string().optional(),
});

/** A capability with no arguments is written as its bare name. */
const Capability = z.preprocess(
  (entry) => (typeof entry === "string" ? { [entry]: {} } : entry),
  z.looseObject({ SubAgentCapability: SubAgentCapability.optional() }),
);

const PydanticAgent = z.looseObject({ capabilities: z.array(Capability) });

const CONFIG_KEYS = Object.keys(configFileSchema([]).shape);

const keysOf = (file: string, text: string): string[] => Object.keys(parseYaml(file, text, z.looseObject({})));

/**
 * Whether a file is a pydantic-ai agent's spec, which has its subagents under `capabilities`. A file with any of
 * Tiller's own keys is not one, so a stray `capabilities` in tiller.yaml is refused, and does not cause `permissions`
 * to be ignored.
 */
export function isPydanticAgent(file: string, text: string): boolean {
  const keys = keysOf(file, text);
  return keys.includes("capabilities") && !keys.some((key) => CONFIG_KEYS.includes(key));
}

/** The agents of a file in `agent_files`, and the keys that have no effect. */
export function parseAgentFile(
  file: string,
  text: string,
  builtInTools: BuiltInTool[],
): { agents: z.output<typeof AgentSpec>[]; ignored: string[] } {
  const ignored = keysOf(file, text).filter((key) => !["$schema", "subagents", "capabilities"].includes(key));
  if (!isPydanticAgent(file, text))
    return { agents: parseYaml(file, text, configFileSchema(builtInTools)).subagents, ignored };

  const agents = [];
  for (const { SubAgentCapability: capability, ...others } of parseYaml(file, text, PydanticAgent).capabilities) {
    const { subagents = [], default_model, ...options } = capability ?? {};
    agents.push(...subagents.map((agent) => ({ ...agent, model: agent.model ?? default_model })));
    ignored.push(...Object.keys(others), ...Object.keys(options));
  }
  return { agents, ignored };
}
