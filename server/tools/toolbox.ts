import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { maskSecrets } from "@/server/config/load";
import type { Settings } from "@/server/config/settings";
import { allows, denies, fitsAny, type SavedRule } from "@/server/core/permissions";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import type { Assignment, ToolSpec } from "@/server/core/vocabulary";
import { delegationTools } from "./delegation";
import { McpServer } from "./mcp";
import type { Tool } from "./tool";

/** Every tool that the server has, and the rules on who gets which. */
export class Toolbox {
  private readonly servers = new Map<string, McpServer>();

  constructor(
    private readonly settings: Settings,
    private readonly actions: Tool[],
    private readonly savedRules: (workspace: string) => Promise<SavedRule[]>,
  ) {}

  /** The tools that a new task is offered. It throws if an MCP server that the agent names is not available. */
  async offer(assignment: Assignment): Promise<ToolSpec[]> {
    const { tools: wanted, withoutTools } = assignment.agent;
    const mayWant = (server: string) =>
      wanted.some((pattern) => {
        const [start = ""] = pattern.split("*");
        return start.startsWith(`${server}__`) || (pattern.includes("*") && `${server}__`.startsWith(start));
      });
    const remote = await Promise.all(
      Object.keys(this.settings.config.mcpServers)
        .filter(mayWant)
        .map((name) => this.toolsOf(name)),
    );
    const picked = [...this.actions, ...remote.flat()].filter(({ name }) => fitsAny(wanted, name));
    return [...picked, ...delegationTools(assignment)]
      .filter(({ name }) => !this.isDenied(name) && !fitsAny(withoutTools, name))
      .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  }

  async find(assignment: Assignment, name: string): Promise<Tool | undefined> {
    const [server = "", remoteName] = name.split("__");
    const tools =
      remoteName === undefined ? [...this.actions, ...delegationTools(assignment)] : await this.toolsOf(server);
    return tools.find((tool) => tool.name === name);
  }

  /** Connects to an MCP server, and names its tools. */
  async check(name: string): Promise<Result<{ tools: string[] }>> {
    if (!Object.hasOwn(this.settings.config.mcpServers, name))
      return refuse("not_found", `There is no MCP server "${name}".`);
    return this.toolsOf(name).then(
      (tools) => accept({ tools: tools.map((tool) => tool.name) }),
      (error: unknown) => refuse("unavailable", maskSecrets(this.settings.config, errorText(error))),
    );
  }

  changesWorkspace(name: string): boolean {
    return this.actions.some((tool) => tool.name === name && tool.effect === "writes");
  }

  isDenied(tool: string, subject?: string): boolean {
    return this.settings.config.permissions.deny.some((rule) => denies(rule, tool, subject));
  }

  /** Whether a rule lets a call run without an approval. */
  async isAllowed(workspace: string, tool: string, subject?: string): Promise<boolean> {
    if (this.settings.config.permissions.allow.some((rule) => allows(rule, tool, subject))) return true;
    return (await this.savedRules(workspace)).some(({ rule }) => allows(rule, tool, subject));
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.values()].map((server) => server.close()));
  }

  private async toolsOf(name: string): Promise<Tool[]> {
    const { mcpServers, file, childEnv } = this.settings.config;
    const spec = mcpServers[name];
    if (!spec) return [];
    const known = this.servers.get(name);
    if (known && isDeepStrictEqual(known.spec, spec)) return known.tools();
    const server = new McpServer(name, spec, dirname(file), childEnv.PATH);
    this.servers.set(name, server);
    await known?.close();
    return server.tools();
  }
}
