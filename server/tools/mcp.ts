import { hash } from "node:crypto";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { CallToolResult, Tool as McpTool } from "@modelcontextprotocol/sdk/types.js";
import { Agent, fetch } from "undici";
import type { McpServerSpec } from "@/server/config/schema";
import { errorText } from "@/server/core/refusal";
import { ToolError, type Tool } from "./tool";

const CONNECT_TIMEOUT_MS = 30_000;
const LONGEST_NAME = 64;

/** A call's own timeout applies, in place of the HTTP client's five minutes. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

type Connection = { client: Client; tools: Tool[] };

/** One MCP server. It is started when a task first needs it, and again after it has gone. */
export class McpServer {
  private connection: Promise<Connection> | undefined;
  private client: Client | undefined;
  private lastWords = "";

  constructor(
    readonly name: string,
    readonly spec: McpServerSpec,
    private readonly folder: string,
    private readonly PATH: string,
  ) {}

  async tools(): Promise<Tool[]> {
    this.connection ??= this.connect();
    return (await this.connection).tools;
  }

  async close(): Promise<void> {
    const { client } = this;
    this.connection = this.client = undefined;
    await client?.close();
  }

  private async connect(): Promise<Connection> {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const client = (this.client = new Client({ name: "tiller", version: "1" }));
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has only this callback
    client.onclose = () => {
      if (this.client === client) this.connection = this.client = undefined;
    };
    try {
      const options = { timeout: CONNECT_TIMEOUT_MS };
      await client.connect(await this.transport(), options);
      const listed: McpTool[] = [];
      let cursor: string | undefined;
      do {
        const page = await client.listTools({ cursor }, options);
        listed.push(...page.tools);
        cursor = page.nextCursor;
      } while (cursor && listed.length < 1000);
      return { client, tools: listed.map((tool) => this.adopt(client, tool)) };
    } catch (cause) {
      await this.close();
      throw new ToolError(`The MCP server "${this.name}" is not available: ${this.explain(cause)}`, { cause });
    }
  }

  private async transport(): Promise<Transport> {
    const { url, headers, command = "", args, env } = this.spec;
    if (url) {
      const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
      const patient = ((input: string, init: object) =>
        fetch(input, { ...init, dispatcher })) as unknown as typeof globalThis.fetch;
      return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: patient });
    }
    // The SDK adds only its short allow-list, such as PATH and HOME, to this environment.
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const transport = new StdioClientTransport({
      command,
      args,
      env: { PATH: this.PATH, ...env },
      cwd: this.folder,
      stderr: "pipe",
    });
    this.lastWords = "";
    transport.stderr?.on("data", (data) => (this.lastWords = (this.lastWords + String(data)).slice(-500)));
    return transport;
  }

  private adopt(client: Client, tool: McpTool): Tool {
    const timeout = this.spec.timeout_seconds * 1000;
    return {
      name: toolName(this.name, tool.name),
      description: tool.description ?? "",
      inputSchema: tool.inputSchema,
      effect: "external",
      run: async (input, { signal }) => {
        try {
          const result = (await client.callTool({ name: tool.name, arguments: input }, undefined, {
            signal,
            timeout,
          })) as CallToolResult;
          return { outcome: result.isError ? "error" : "ok", output: textOf(result) };
        } catch (cause) {
          signal.throwIfAborted();
          // Anything but an error from the protocol means that the connection or its session is gone.
          if (!(cause instanceof Error && cause.name === "McpError") && this.client === client) await this.close();
          throw new ToolError(
            `The MCP server "${this.name}" gave no result, so the call may or may not have taken effect: ${this.explain(cause)}`,
          );
        }
      },
    };
  }

  private explain(error: unknown): string {
    const cause = error instanceof Error && error.cause ? ` (${errorText(error.cause)})` : "";
    return `${errorText(error)}${cause}\n${this.client ? "" : this.lastWords}`.trim();
  }
}

/** `SERVER__TOOL`, within what every provider accepts as a name. */
function toolName(server: string, tool: string): string {
  const whole = `${server}__${tool}`;
  const safe = whole.replaceAll(/[^\w-]/g, "_");
  return safe.length <= LONGEST_NAME ? safe : `${safe.slice(0, LONGEST_NAME - 7)}_${hash("sha256", whole).slice(0, 6)}`;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const texts = content.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
    return block.type === "resource" && "text" in block.resource
      ? block.resource.text
      : `[${block.type} content, which is not shown]`;
  });
  return texts.join("\n") || (structuredContent ? JSON.stringify(structuredContent) : "");
}
