import { isDeepStrictEqual } from "node:util";
import { fetchThrough } from "@/server/config/proxy";
import { takesSignIn } from "@/server/config/schema";
import type { CallResult } from "@/server/core/commands";
import { errorText } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import { abortable } from "@/server/tools/abortable";
import type { ActionContext, Tool, ToolServices } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { McpConnection, type McpSettings } from "./connection";
import { isSessionLost, statusOf, describeCallFailure } from "./failures";
import { launchFor, TASK_FOLDER } from "./launch";
import { readTools, type ListedTool } from "./listing";
import { readResult } from "./result";

/** Many servers over HTTP never announce a change of their tools, so a new task takes no list older than this. */
const FRESH_MS = 30_000;

/**
 * How long a new task waits for an MCP server that it can do without, counted from when the server was asked for its
 * tools.
 */
const OPTIONAL_WAIT_MS = { url: 5000, command: 10_000, afterFailure: 2000 };

export type McpTool = Tool & Pick<ListedTool, "plainName">;

/** What a server gives to a task. */
export type McpOffer = { server: string; tools: McpTool[]; instructions: string };

type Listing = { connection: McpConnection; askedAt: number; pending: boolean; offer: Promise<McpOffer> };

const notRun = (cause: unknown) => new ToolError(`Not run. ${errorText(cause)}`, { cause });

/**
 * One MCP server. It is started when a task first needs it, and again after it has gone or its settings change. Its
 * tools are listed through one connection that all tasks share. A checkout's calls go to a process of its own.
 */
export class McpServer {
  private current: McpConnection | undefined;
  /** The process of each folder that has its own, with the ids of the live tasks that have called it. */
  private readonly byFolder = new Map<string, { connection: McpConnection; callers: Set<string> }>();
  /** Every open connection, including old ones that stay open only until their calls finish. */
  private readonly connections = new Set<McpConnection>();
  private listing: Listing | undefined;
  private failedLast = false;

  constructor(
    readonly name: string,
    private settings: McpSettings,
    private readonly services: ToolServices,
  ) {}

  configure(settings: McpSettings): void {
    if (isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    this.failedLast = false;
    this.closeWhenIdle();
  }

  /** The tools as the server last listed them, which is enough for making a call. */
  cachedOffer(): Promise<McpOffer> {
    return this.list(Infinity).offer.catch((cause: unknown) => {
      throw notRun(cause);
    });
  }

  /** The tools as the server lists them now, for the Test button in Settings. */
  freshOffer(): Promise<McpOffer> {
    return this.list(0).offer;
  }

  /**
   * The tools for a new task. If the task can do without them it waits only briefly, and the request goes on, for later
   * tasks.
   */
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
    for (const { connection } of this.byFolder.values()) connection.closeWhenIdle();
    this.byFolder.clear();
  }

  /** Ends each folder's process that only this task, which has ended, still needed. */
  release(task: TaskState): void {
    for (const [folder, { connection, callers }] of this.byFolder) {
      callers.delete(task.id);
      if (callers.size > 0 && folder !== task.worktree?.folder) continue;
      connection.closeWhenIdle();
      this.byFolder.delete(folder);
    }
  }

  /** The folder that its process runs in for a checkout's tasks. Null if it is reached over HTTP. */
  async folderFor(checkout: string): Promise<string | null> {
    return this.settings.spec.url ? null : (await launchFor(this.settings, checkout, { staysHome: false })).cwd;
  }

  async close(): Promise<void> {
    await Promise.all([...this.connections].map((connection) => connection.close()));
  }

  private connection(): McpConnection {
    if (!this.current?.usable) this.current = this.connect();
    return this.current;
  }

  private connectionFor(task: TaskState): McpConnection {
    if (!this.needsOwnProcess(task)) return this.connection();
    const folder = folderOf(task);
    const known = this.byFolder.get(folder);
    const connection = known?.connection.usable ? known.connection : this.connect(folder);
    this.byFolder.set(folder, { connection, callers: new Set(known?.callers).add(task.id) });
    return connection;
  }

  private needsOwnProcess(task: TaskState): boolean {
    const { spec, workspace } = this.settings;
    const folder = folderOf(task);
    if (spec.url) return false;
    if (spec.runs_in === "task" || (spec.runs_in === "auto" && folder !== task.workspace)) return true;
    return folder !== workspace && spec.args.some((arg) => arg.includes(TASK_FOLDER));
  }

  private connect(taskFolder?: string): McpConnection {
    const events = {
      toolsChanged: () => (this.listing = undefined),
      closed: () => this.connections.delete(connection),
    };
    const { spec, proxy } = this.settings;
    const fetch =
      spec.url && takesSignIn(spec)
        ? this.services.mcpSignIns.fetchFor({ ...spec, name: this.name, url: spec.url, proxy })
        : fetchThrough(proxy);
    const connection: McpConnection = new McpConnection(this.settings, events, fetch, taskFolder);
    this.connections.add(connection);
    return connection;
  }

  private list(maxAgeMs: number): Listing {
    const known = this.listing;
    if (known?.connection.usable && (known.pending || performance.now() - known.askedAt < maxAgeMs)) return known;
    const listing = { connection: this.connection(), askedAt: performance.now(), pending: true } as Listing;
    listing.offer = this.fetchOffer(listing, known);
    this.listing = listing;
    return listing;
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
      // A rate-limited server still has its tools and its session's state, so the connection and the last list are
      // kept.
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

  private toTool({ remoteName, isReadOnly, ...tool }: ListedTool): McpTool {
    const mayWriteFiles = !this.settings.spec.url && !isReadOnly;
    return {
      ...tool,
      description: this.services.fileAccess.mask(tool.description),
      effect: "external",
      mayWriteFiles,
      run: (input, context) => this.call(remoteName, input, context),
    };
  }

  private async call(
    tool: string,
    input: Record<string, unknown>,
    context: ActionContext,
    mayRepeat = true,
  ): Promise<CallResult> {
    const { task, signal } = context;
    const connection = this.connectionFor(task.state);
    await abortable(connection.ready(), signal).catch((cause: unknown) => {
      throw notRun(this.unavailable(connection.explain(cause)));
    });
    try {
      return await readResult(await connection.callTool(tool, input, signal), context.attachments);
    } catch (cause) {
      signal.throwIfAborted();
      if (mayRepeat && isSessionLost(cause)) return this.call(tool, input, context, false);
      // Ages the cached list, so that the next task checks whether the server is still there and still has this tool.
      if (this.listing && !this.listing.pending && statusOf(cause) !== 429) this.listing.askedAt -= FRESH_MS;
      throw new ToolError(`The MCP server "${this.name}" ${describeCallFailure(cause)}: ${connection.explain(cause)}`, {
        cause,
      });
    }
  }

  private unavailable(reason: string): ToolError {
    return new ToolError(`The MCP server "${this.name}" is not available: ${this.services.fileAccess.mask(reason)}`);
  }
}
