import { isDeepStrictEqual } from "node:util";
import type { CallResult } from "@/server/core/commands";
import { abortable } from "@/server/tools/abortable";
import { ToolError, type Tool } from "@/server/tools/tool";
import { McpConnection, type McpSettings } from "./connection";
import { isSessionLost, statusOf, describeCallFailure } from "./failures";
import { readTools, type ListedTool } from "./listing";
import { readResult } from "./result";

/** Many servers over HTTP never announce a change of their tools, so a new task takes no list older than this. */
const FRESH_MS = 30_000;

/** How long a server is waited for by a task that can do without it, counted from when it was first asked. */
const OPTIONAL_WAIT_MS = { url: 5000, command: 10_000, afterFailure: 2000 };

export type McpTool = Tool & Pick<ListedTool, "plainName">;

/** What a server gives to a task. */
export type McpOffer = { server: string; tools: McpTool[]; instructions: string };

type Listing = { connection: McpConnection; askedAt: number; pending: boolean; offer: Promise<McpOffer> };

/** One MCP server. It is started when a task first needs it, and again after it has gone or its settings change. */
export class McpServer {
  private current: McpConnection | undefined;
  /** With those that only finish their calls. */
  private readonly connections = new Set<McpConnection>();
  private listing: Listing | undefined;
  private failedLast = false;

  constructor(
    readonly name: string,
    private settings: McpSettings,
  ) {}

  configure(settings: McpSettings): void {
    if (isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    this.failedLast = false;
    this.closeWhenIdle();
  }

  /** For a call: the list as the server last gave it. */
  cachedOffer(): Promise<McpOffer> {
    return this.list(Infinity).offer;
  }

  /** For a Test: the list as it is now. */
  freshOffer(): Promise<McpOffer> {
    return this.list(0).offer;
  }

  /** For a new task. One that does not need the server waits only briefly, while the attempt goes on for the next. */
  async offer({ needed }: { needed: boolean }): Promise<McpOffer> {
    const { url } = this.settings.spec;
    const { offer, askedAt, pending } = this.list(url ? FRESH_MS : Infinity);
    if (needed || !pending) return offer;
    const waitMs = OPTIONAL_WAIT_MS[this.failedLast ? "afterFailure" : url ? "url" : "command"];
    const timeout = AbortSignal.timeout(Math.max(1, Math.ceil(askedAt + waitMs - performance.now())));
    return abortable(offer, timeout).catch((error: unknown) => {
      throw error === timeout.reason ? this.unavailable("it has not answered yet.") : error;
    });
  }

  /** Lets the calls under way finish, and then disconnects. */
  closeWhenIdle(): void {
    this.current?.closeWhenIdle();
  }

  async close(): Promise<void> {
    await Promise.all([...this.connections].map((connection) => connection.close()));
  }

  private connection(): McpConnection {
    if (this.current?.usable) return this.current;
    const connection: McpConnection = new McpConnection(this.settings, {
      toolsChanged: () => (this.listing = undefined),
      closed: () => this.connections.delete(connection),
    });
    this.connections.add(connection);
    return (this.current = connection);
  }

  private list(maxAgeMs: number): Listing {
    const known = this.listing;
    if (known?.connection.usable && (known.pending || performance.now() - known.askedAt < maxAgeMs)) return known;
    const listing = { connection: this.connection(), askedAt: performance.now(), pending: true } as Listing;
    listing.offer = this.fetchOffer(listing, known);
    return (this.listing = listing);
  }

  private async fetchOffer(listing: Listing, previous: Listing | undefined): Promise<McpOffer> {
    try {
      const listed = await listing.connection.listTools().catch((error: unknown) => {
        if (!isSessionLost(error)) throw error;
        listing.connection = this.connection();
        return listing.connection.listTools();
      });
      this.failedLast = false;
      const tools = readTools(this.name, listed).map((tool) => this.toTool(tool));
      return { server: this.name, tools, instructions: listing.connection.instructions };
    } catch (cause) {
      // A server that limits requests for now still has its tools, and whatever they keep in the session.
      const isLimiting = statusOf(cause) === 429;
      if (isLimiting && previous?.connection === listing.connection) return await previous.offer;
      this.failedLast = true;
      if (this.listing === listing) this.listing = undefined;
      if (!isLimiting) listing.connection.closeWhenIdle();
      throw this.unavailable(listing.connection.explain(cause));
    } finally {
      listing.pending = false;
    }
  }

  private toTool({ remoteName, ...tool }: ListedTool): McpTool {
    return { ...tool, effect: "external", run: (input, { signal }) => this.call(remoteName, input, signal) };
  }

  private async call(
    tool: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
    mayRepeat = true,
  ): Promise<CallResult> {
    const connection = this.connection();
    await abortable(connection.ready(), signal).catch((cause: unknown) => {
      throw this.unavailable(connection.explain(cause));
    });
    try {
      return readResult(await connection.callTool(tool, input, signal));
    } catch (cause) {
      signal.throwIfAborted();
      if (mayRepeat && isSessionLost(cause)) return this.call(tool, input, signal, false);
      // The next task finds out whether the server is still there, and still has this tool.
      if (this.listing && !this.listing.pending && statusOf(cause) !== 429) this.listing.askedAt -= FRESH_MS;
      throw new ToolError(`The MCP server "${this.name}" ${describeCallFailure(cause)}: ${connection.explain(cause)}`, {
        cause,
      });
    }
  }

  private unavailable(reason: string): ToolError {
    return new ToolError(`The MCP server "${this.name}" is not available: ${reason}`);
  }
}
