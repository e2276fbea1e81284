import { dirname } from "node:path";
import { maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import { fitsAny } from "@/server/core/permissions";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import { denies } from "@/server/core/rules";
import type { TaskState } from "@/server/core/state";
import type { Agent, Assignment, ToolSpec } from "@/server/core/vocabulary";
import { ACTIONS } from "./built-in";
import { DELEGATION_TOOLS, delegationTools } from "./delegation";
import { McpServer, type McpOffer, type McpTool } from "./mcp/server";
import { PROCESS_TOOLS } from "./shell/process-tools";
import type { Situation } from "./situation";
import type { Tool, ToolServices } from "./tool";

/** The tools that a new task is offered. */
export type ToolOffer = {
  tools: ToolSpec[];
  /** What the MCP servers of those tools say about using them. */
  instructions: { server: string; text: string }[];
  /** Those of them that do not run in the task's checkout, and where they do. */
  outsideCheckout: { server: string; folder: string }[];
  /** The MCP servers that only a wildcard matched, and that are down. */
  skipped: { server: string; reason: string }[];
};

/**
 * Decides which tools a task is offered, and finds the tool for a call. Each method reads the current configuration.
 */
export class Toolbox {
  private readonly servers = new Map<string, McpServer>();

  constructor(
    private readonly settings: Settings,
    readonly services: ToolServices,
  ) {}

  /** The tools for a new task. It throws if an MCP server that the agent names is not available. */
  async offer(assignment: Assignment, folder: string, roster: { hasLongRoster: boolean }): Promise<ToolOffer> {
    const { tools: wanted, withoutTools } = assignment.agent;
    const { offers, skipped } = await this.askServers(assignment.agent);
    const config = this.settings.current();
    const { deny } = config.permissions;
    const isWithheld = (name: string) => fitsAny(withoutTools, name) || denies(deny, name);
    const isWanted = (name: string) => fitsAny(wanted, name) && !isWithheld(name);
    const isPicked = (tool: Tool) =>
      PROCESS_TOOLS.includes(tool) ? isWanted("shell") && !isWithheld(tool.name) : isWanted(tool.name);
    // A tool whose name was given a digest is still withheld by a pattern that matches its plain name.
    const isUsable = (tool: McpTool) => isPicked(tool) && !isWithheld(tool.plainName);
    const tools = [
      ...ACTIONS.filter(isPicked),
      ...offers.flatMap((offer) => offer.tools.filter(isUsable)),
      ...delegationTools(assignment, roster).filter(({ name }) => !isWithheld(name)),
    ];
    const used = offers.filter((offer) => offer.tools.some(isUsable));
    const situation = { config, assignment, folder, shell: this.services.shell };
    return {
      tools: await Promise.all(tools.map((tool) => specOf(tool, situation))),
      instructions: used
        .filter((offer) => offer.instructions.trim())
        .map(({ server, instructions }) => ({ server, text: instructions.trim() })),
      outsideCheckout: folder === assignment.workspace ? [] : await this.runningOutside(folder, used),
      skipped,
    };
  }

  async find(assignment: Assignment, name: string): Promise<Tool | undefined> {
    const [server = "", remoteName] = name.split("__");
    if (remoteName === undefined)
      return [...ACTIONS, ...delegationTools(assignment, { hasLongRoster: true })].find((tool) => tool.name === name);
    const offer = await this.configuredServers().get(server)?.cachedOffer();
    const tool = offer?.tools.find((each) => each.name === name);
    return tool && tool.plainName !== name && this.isDenied(tool.plainName) ? undefined : tool;
  }

  /** Asks an MCP server for its tools, and names them. */
  async check(name: string): Promise<Result<{ tools: string[] }>> {
    const server = this.configuredServers().get(name);
    const { problem, config } = this.settings;
    if (problem) return refuse("invalid_input", maskSecrets(config, problem.text));
    if (!server) return refuse("not_found", `There is no MCP server "${name}".`);
    return server.freshOffer().then(
      ({ tools }) => accept({ tools: tools.map((tool) => tool.name) }),
      (error: unknown) => refuse("unavailable", maskSecrets(config, errorText(error))),
    );
  }

  /** Which of a reply's calls run one after another: all that use the workspace, if any of them changes it. */
  orderedCalls(names: string[]): number[] {
    const actions = [...ACTIONS, ...DELEGATION_TOOLS].filter(({ effect }) => effect !== "run");
    const effects = names.map((name) => actions.find((tool) => tool.name === name)?.effect);
    return effects.includes("writes") ? effects.flatMap((effect, index) => (effect ? [index] : [])) : [];
  }

  isDenied(tool: string, subject?: string): boolean {
    return denies(this.settings.current().permissions.deny, tool, subject);
  }

  /** Call it once a task has ended. */
  release(task: TaskState): void {
    for (const server of this.servers.values()) server.release(task);
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.values()].map((server) => server.close()));
  }

  private async runningOutside(checkout: string, offers: McpOffer[]): Promise<ToolOffer["outsideCheckout"]> {
    const outside: ToolOffer["outsideCheckout"] = [];
    for (const { server } of offers) {
      const folder = await this.servers.get(server)?.folderFor(checkout);
      if (folder && folder !== checkout) outside.push({ server, folder });
    }
    return outside;
  }

  private async askServers(agent: Agent): Promise<{ offers: McpOffer[]; skipped: ToolOffer["skipped"] }> {
    const servers = [...this.configuredServers().values()];
    const withheld = [...agent.withoutTools, ...this.settings.config.permissions.deny];
    const asked = servers
      .filter(({ name }) => mayMatchServer(agent.tools, name) && !coversServer(withheld, name))
      .map((server) => {
        const needed = agent.tools.some((pattern) => pattern.startsWith(`${server.name}__`));
        return server.offer({ needed }).catch((error: unknown) => {
          if (needed) throw error;
          return { server: server.name, reason: errorText(error) };
        });
      });
    const answers = await Promise.all(asked);
    return {
      offers: answers.filter((answer) => "tools" in answer),
      skipped: answers.filter((answer) => "reason" in answer),
    };
  }

  /** Brings every server in line with the configuration. It connects to none. */
  private configuredServers(): Map<string, McpServer> {
    const { mcpServers, file, workspaces, childEnv, proxy } = this.settings.current();
    const folder = dirname(file);
    const configured = new Map<string, McpServer>();
    for (const [name, spec] of Object.entries(mcpServers)) {
      const settings = { spec, folder, workspace: workspaces[0] ?? folder, PATH: childEnv.PATH, proxy };
      const server = this.servers.get(name) ?? new McpServer(name, settings, this.services);
      server.configure(settings);
      this.servers.set(name, server);
      configured.set(name, server);
    }
    for (const [name, server] of this.servers) if (!configured.has(name)) server.closeWhenIdle();
    return configured;
  }
}

async function specOf({ name, description, describe, inputSchema }: Tool, situation: Situation): Promise<ToolSpec> {
  return { name, description: [description, await describe?.(situation)].filter(Boolean).join(" "), inputSchema };
}

/** Whether one of the patterns could match a tool of this server. */
function mayMatchServer(patterns: string[], server: string): boolean {
  return patterns.some((pattern) => {
    const [start = ""] = pattern.split("*");
    return start.startsWith(`${server}__`) || (pattern.includes("*") && `${server}__`.startsWith(start));
  });
}

/** Whether one of the patterns matches every tool that this server could have. */
const coversServer = (patterns: string[], server: string): boolean =>
  fitsAny(
    patterns.filter((pattern) => pattern.endsWith("*")),
    `${server}__`,
  );
