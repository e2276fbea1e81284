import { pathToFileURL } from "node:url";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { z } from "zod";
import { notFound } from "@/server/config/programs";
import type { ProxySettings } from "@/server/config/proxy";
import type { McpServerSpec } from "@/server/config/schema";
import { errorText } from "@/server/core/refusal";
import { abortable } from "@/server/tools/abortable";
import { isServerError, isSessionLost, statusOf, wasNeverSent } from "./failures";
import { launchFor } from "./launch";

const CONNECT_TIMEOUT_MS = 30_000;
const MAX_TOOLS = 1000;
const MAX_PAGES = 100;

/** All that decides how an MCP server is reached. When any of it changes, a new connection is opened. */
export type McpSettings = {
  spec: McpServerSpec;
  /** The configuration's folder. */
  folder: string;
  /** The default workspace, which the process that tasks share is told is their folder. */
  workspace: string;
  PATH: string;
  proxy: ProxySettings;
};

// The SDK's own listTools and callTool refuse a whole reply for one part that they do not know, such as one tool's
// output schema. So replies are taken as they come, and each part is read by itself.
const Page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const AnyResult = z.looseObject({});

/** One connection to an MCP server: a process, or a session over HTTP. It is not opened again once it has ended. */
export class McpConnection {
  /** False once it has ended, or takes no more requests. */
  usable = true;
  instructions = "";
  private client: Client | undefined;
  private readonly opened: Promise<Client>;
  /** The SDK's own time limit covers neither the start of an event stream nor a notification. */
  private readonly openTimeout = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  private closed = false;
  private openRequests = 0;
  private stderrTail = "";

  /** With `taskFolder`, it is a process for the tasks of that folder alone. */
  constructor(
    readonly settings: McpSettings,
    private readonly events: { toolsChanged: () => void; closed: () => void },
    private readonly fetch: typeof globalThis.fetch,
    private readonly taskFolder?: string,
  ) {
    this.opened = abortable(this.open(), this.openTimeout);
    this.opened.catch(() => this.close());
  }

  /** Rejects if the server could not be started or reached. */
  async ready(): Promise<void> {
    await this.opened;
  }

  listTools(): Promise<unknown[]> {
    return this.use(async (client) => {
      const deadline = performance.now() + CONNECT_TIMEOUT_MS;
      const tools: unknown[] = [];
      let cursor: string | undefined;
      for (let pages = 0; pages < MAX_PAGES && tools.length < MAX_TOOLS; pages += 1) {
        const options = { timeout: Math.max(1, deadline - performance.now()) };
        const page = await client.request({ method: "tools/list", params: { cursor } }, Page, options);
        tools.push(...page.tools.slice(0, MAX_TOOLS - tools.length));
        if (!page.nextCursor) break;
        cursor = page.nextCursor;
      }
      return tools;
    }).catch((error: unknown) => {
      // A server that has only prompts or resources need not know the method. Others have tools and fail to declare them.
      if (isServerError(error) && !this.client?.getServerCapabilities()?.tools) return [];
      throw error;
    });
  }

  callTool(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown> {
    const options = { signal, timeout: this.settings.spec.timeout_seconds * 1000 };
    return this.use((client) =>
      client.request({ method: "tools/call", params: { name, arguments: input } }, AnyResult, options),
    );
  }

  /** Takes no more requests, and closes once those under way have their replies. */
  closeWhenIdle(): void {
    this.usable = false;
    if (this.openRequests === 0) void this.close();
  }

  async close(): Promise<void> {
    this.usable = false;
    if (this.closed) return;
    this.closed = true;
    await this.client?.close();
    this.events.closed();
  }

  /** What went wrong, with the last errors of a process that has ended. */
  explain(error: unknown): string {
    const { command } = this.settings.spec;
    if (command && (error as NodeJS.ErrnoException).code === "ENOENT") return notFound(command);
    if (error === this.openTimeout.reason) return `it did not answer in time.\n${this.stderrTail}`.trim();
    const status = statusOf(error);
    const cause = error instanceof Error && error.cause ? ` (${errorText(error.cause)})` : "";
    const reason = `${status ? `HTTP ${status}. ` : ""}${errorText(error)}${cause}`;
    return `${reason}\n${this.usable ? "" : this.stderrTail}`.trim();
  }

  private async use<T>(request: (client: Client) => Promise<T>): Promise<T> {
    this.openRequests += 1;
    try {
      return await request(await this.opened);
    } catch (error) {
      if (isSessionLost(error)) this.usable = false;
      throw error;
    } finally {
      this.openRequests -= 1;
      if (!this.usable) this.closeWhenIdle();
    }
  }

  private async open(): Promise<Client> {
    const { spec } = this.settings;
    if (!spec.url) return this.connect(await this.startProcess());
    const url = new URL(spec.url);
    const options = { requestInit: { headers: spec.headers }, fetch: this.fetch };
    const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
    return this.connect(new StreamableHTTPClientTransport(url, options)).catch(async (error: unknown) => {
      // This is how a server that speaks only the older transport answers.
      if (![400, 404, 405].includes(statusOf(error) ?? 0)) throw error;
      const { SSEClientTransport } = await import("@modelcontextprotocol/sdk/client/sse.js");
      return this.connect(new SSEClientTransport(url, options)).catch((second: unknown) => {
        throw new Error(`${errorText(error)}. Over the older SSE transport: ${errorText(second)}`);
      });
    });
  }

  private async startProcess(): Promise<Transport> {
    const { settings, taskFolder } = this;
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const launch = await launchFor(settings, taskFolder ?? settings.workspace, { staysHome: !taskFolder });
    // The SDK adds only its short allow-list, such as HOME, to the environment.
    const transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
    transport.stderr?.on("data", (data) => (this.stderrTail = (this.stderrTail + String(data)).slice(-500)));
    return transport;
  }

  private async connect(transport: Transport): Promise<Client> {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { ListRootsRequestSchema, ToolListChangedNotificationSchema } =
      await import("@modelcontextprotocol/sdk/types.js");
    if (this.closed) throw new Error("It was closed as it started.");
    // Some servers put their roots in place of the folders in their arguments, so the shared process is offered none.
    const roots = this.taskFolder && [{ uri: pathToFileURL(this.taskFolder).href }];
    const client = new Client({ name: "tiller", version: "1" }, { capabilities: roots ? { roots: {} } : {} });
    this.client = client;
    if (roots) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
    client.setNotificationHandler(ToolListChangedNotificationSchema, this.events.toolsChanged);
    await client.connect(transport);
    this.instructions = client.getInstructions() ?? "";
    /* oxlint-disable unicorn/prefer-add-event-listener -- the SDK has only these callbacks */
    client.onclose = () => void this.close();
    client.onerror = (error) => void this.closeIfCutOff(client, error);
    /* oxlint-enable unicorn/prefer-add-event-listener */
    return client;
  }

  /** The SDK leaves a call waiting for its whole time limit when the stream that would carry its reply breaks. */
  private async closeIfCutOff(client: Client, { message }: Error): Promise<void> {
    // In the older transport, the stream is the session.
    if (message.startsWith("SSE error")) return this.close();
    if (!message.startsWith("SSE stream disconnected") || this.closed) return;
    await client.ping({ timeout: CONNECT_TIMEOUT_MS }).catch(async (error: unknown) => {
      if (isSessionLost(error) || wasNeverSent(error)) await this.close();
    });
  }
}
