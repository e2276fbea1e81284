import { existsSync, globSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { z } from "zod";
import { LIMITS } from "@/server/core/limits";
import { fits } from "@/server/core/permissions";
import { errorText } from "@/server/core/refusal";
import type { Problem } from "@/server/core/setup";
import type { Agent } from "@/server/core/vocabulary";
import { findPresets, presetEnv, type AcpCommand } from "./acp";
import { parseAgentFile } from "./agent-files";
import { AgentSpec, defineAgent, IGNORED_KEYS, toAgent } from "./agent-spec";
import { BUILT_IN_AGENTS } from "./built-in-agents";
import { parseClaudeAgent } from "./claude-agents";
import { ConfigError, readText } from "./files";
import type { Config } from "./load";
import { resolveModel } from "./model-names";
import { locateModel } from "./providers";

/** The agents of one workspace, each with the file that defines it. */
export type Roster = { entries: { agent: Agent; source: string; command?: AcpCommand }[]; problems: Problem[] };

export function claudeFilesIn(workspace: string): string[] {
  const folder = join(workspace, ".claude/agents");
  if (!existsSync(folder)) return [];
  return globSync("**/*.[mM][dD]", { cwd: folder })
    .toSorted()
    .map((name) => join(folder, name));
}

/** Where two define one name, the first wins: tiller.yaml, then its agent files, then the workspace's, then the built-in ones and the presets. */
export function readRoster(config: Config, workspace: string): Roster {
  const roster: Roster = { entries: [], problems: [] };
  const isTaken = (name: string) => roster.entries.find(({ agent }) => agent.name === name);
  const withEnvironment = (acp: AcpCommand) => ({
    ...acp,
    env: { ...config.childEnv, ...config.agentHomes, ...presetEnv(acp.command), ...acp.env },
  });

  function add(file: string, source: string, spec: z.output<typeof AgentSpec>, notes: string[] = []): void {
    const note = (text: string) => roster.problems.push({ file, text: `${spec.name}: ${text}`, broken: false });
    const earlier = isTaken(spec.name);
    if (earlier) return void note(`it is not used, because ${earlier.source} defines an agent of that name.`);
    if (spec.acp) {
      if (file !== config.file)
        return void note(`it is not used, because only ${basename(config.file)} can name a command.`);
      if (spec.model !== undefined) note("model is ignored, since an ACP agent picks its own.");
      return void roster.entries.push({ agent: toAgent(spec), source, command: withEnvironment(spec.acp) });
    }
    const { model, note: aboutModel } = resolveModel(spec.model, config.providers);
    const located = model === null ? null : locateModel(config.providers, model);
    const ignored = IGNORED_KEYS.filter((key) => spec[key] !== undefined).map((key) => `${key} is ignored.`);
    const unknown = [...spec.tools, ...spec.disallowed_tools]
      .filter((pattern) => !pattern.startsWith("*") && !config.builtInTools.some(({ name }) => fits(pattern, name)))
      .filter((pattern) => !Object.keys(config.mcpServers).some((server) => fits(pattern.split("__")[0] ?? "", server)))
      .map((pattern) => `no tool or MCP server matches "${pattern}".`);
    for (const text of [...notes, ...unknown, ...ignored, aboutModel, located])
      if (typeof text === "string") note(text);
    roster.entries.push({ agent: { ...toAgent(spec), model }, source });
  }

  function read(file: string, take: (text: string) => void): void {
    try {
      const stats = statSync(file);
      if (!stats.isFile() || stats.size > LIMITS.textBytes) throw new ConfigError("It is not a file of at most 1 MiB.");
      take(readText(file));
    } catch (error) {
      roster.problems.push({ file, text: errorText(error).replaceAll(file, basename(file)), broken: true });
    }
  }

  for (const spec of config.agents) add(config.file, basename(config.file), spec);
  for (const file of config.agentFiles) {
    read(file, (text) => {
      const { agents, ignored } = parseAgentFile(file, text, config.builtInTools);
      for (const spec of agents) add(file, basename(file), spec);
      if (ignored.length === 0) return;
      roster.problems.push({
        file,
        text: `Only its subagents are read. Ignored: ${ignored.join(", ")}.`,
        broken: false,
      });
    });
  }
  for (const file of claudeFilesIn(workspace)) {
    read(file, (text) => {
      const parsed = parseClaudeAgent(text, config.builtInTools);
      if (parsed) add(file, relative(workspace, file), AgentSpec.parse(parsed.spec), parsed.notes);
      else if (!/^readme\./i.test(basename(file)))
        throw new ConfigError("It does not start with front matter between --- lines.");
    });
  }
  for (const agent of BUILT_IN_AGENTS) if (!isTaken(agent.name)) roster.entries.push({ agent, source: "Built-in" });
  for (const { peopleOnly, ...spec } of findPresets(config.childEnv.PATH).filter(({ name }) => !isTaken(name))) {
    const agent = { ...defineAgent(spec), ...(peopleOnly && { peopleOnly }) };
    roster.entries.push({ agent, source: "Found on the PATH", command: withEnvironment(spec.acp) });
  }
  return roster;
}
