import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "@/server/config/settings";
import type { Assignment, ToolSpec } from "@/server/core/vocabulary";
import { delegationTools } from "./delegation";
import { McpServer } from "./mcp";
import { fitsAny } from "./patterns";
import type { Tool } from "./tool";

/** Every tool that the server has, and the rules on who gets which. */
export class Toolbox {
  private readonly servers = new Map<string, McpServer>();

  constructor(
    private readonly settings: Settings,
    private readonly actions: Tool[],
  ) {}

  /** The tools that a new task is offered. It throws if an MCP server that the agent names is not available. */
  async offer(assignment: Assignment): Promise<ToolSpec[]> {
    const { tools: wanted } = assignment.agent;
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
      .filter(({ name }) => this.permission(name) !== "deny")
      .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  }

  async find(assignment: Assignment, name: string): Promise<Tool | undefined> {
    const [server = "", remoteName] = name.split("__");
    const tools =
      remoteName === undefined ? [...this.actions, ...delegationTools(assignment)] : await this.toolsOf(server);
    return tools.find((tool) => tool.name === name);
  }

  changesWorkspace(name: string): boolean {
    return this.actions.some((tool) => tool.name === name && tool.effect === "writes");
  }

  permission(name: string): "allow" | "deny" | "ask" {
    const { allow, deny } = this.settings.config.permissions;
    if (fitsAny(deny, name)) return "deny";
    return fitsAny(allow, name) ? "allow" : "ask";
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.values()].map((server) => server.close()));
  }

  private async toolsOf(name: string): Promise<Tool[]> {
    const { mcpServers, file } = this.settings.config;
    const spec = mcpServers[name];
    if (!spec) return [];
    const known = this.servers.get(name);
    if (known && isDeepStrictEqual(known.spec, spec)) return known.tools();
    const server = new McpServer(name, spec, dirname(file));
    this.servers.set(name, server);
    await known?.close();
    return server.tools();
  }
}
