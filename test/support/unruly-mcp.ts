import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import type { Gate } from "./gate";
import { listen } from "./http";

type Message = { id?: number; method: string; params?: { name?: string; arguments?: Input; protocolVersion?: string } };

/** A call's input says how it is answered. */
type Input = {
  /** The whole result. By default, the name of the tool that was called. */
  result?: object;
  error?: { code: number; message: string };
  status?: number;
  /** Waits at the server's gate first. */
  wait?: true;
  /** Starts its reply as a stream, and waits at the gate with that open. */
  stream?: true;
  /** Says, before its result, that the list of tools has changed. */
  announce?: true;
};

export const remoteTool = (name: string, more: object = {}) => ({ name, inputSchema: { type: "object" }, ...more });

const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const STREAM = { "content-type": "text/event-stream" };

/** An MCP server over HTTP with sessions. It writes the protocol by hand, so that it can break that protocol. */
export class UnrulyMcp {
  /** With null, it does not know the method that lists them. */
  tools: unknown[] | null = [remoteTool("echo")];
  instructions: string | undefined;
  capabilities: object = { tools: {} };
  /** `sse` speaks only the older transport, and `silent` never answers. */
  manner: "usual" | "sse" | "silent" = "usual";
  /** Its answer to a session that it does not know. */
  lostSessionStatus = 404;
  gate: Gate | undefined;
  readonly sessions = new Set<string>();
  /** The names of the tools whose calls ran. */
  readonly ran: string[] = [];
  readonly requests: IncomingMessage[] = [];
  started = 0;
  stream: ServerResponse | undefined;
  readonly server = listen((request, response) => this.serve(request, response));

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    this.requests.push(request);
    if (this.manner === "silent") return;
    if (this.manner === "sse") return this.serveOverSse(request, response);
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = (await json(request)) as Message;
    if (message.method === "initialize") {
      const session = `session${(this.started += 1)}`;
      this.sessions.add(session);
      response.setHeader("mcp-session-id", session);
    } else if (!this.sessions.has(String(request.headers["mcp-session-id"])))
      return response.writeHead(this.lostSessionStatus).end("No such session");
    if (message.id === undefined) return response.writeHead(202).end();

    const input = message.params?.arguments ?? {};
    if (input.status) return response.writeHead(input.status).end("Not now");
    response.writeHead(200, STREAM);
    if (input.stream) response.write(": working\n\n");
    if (input.wait ?? input.stream) await this.gate?.pass();
    if (input.announce) response.write(event({ method: "notifications/tools/list_changed" }));
    return response.end(event(this.replyTo(message)));
  }

  private async serveOverSse(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.method === "GET") {
      this.started += 1;
      this.stream = response.writeHead(200, STREAM);
      return response.write("event: endpoint\ndata: /messages\n\n");
    }
    if (request.url !== "/messages") return response.writeHead(405).end();
    const message = (await json(request)) as Message;
    response.writeHead(202).end();
    if (message.params?.arguments?.wait) await this.gate?.pass();
    return message.id !== undefined && this.stream?.write(event(this.replyTo(message)));
  }

  private replyTo({ id, method, params = {} }: Message): object {
    if (method === "initialize") {
      const server = { capabilities: this.capabilities, serverInfo: { name: "unruly", version: "1" } };
      return { id, result: { ...server, protocolVersion: params.protocolVersion, instructions: this.instructions } };
    }
    if (method === "tools/list" && !this.tools) return { id, error: { code: -32_601, message: "Method not found" } };
    if (method !== "tools/call") return { id, result: method === "tools/list" ? { tools: this.tools } : {} };
    const { name = "", arguments: { error, result } = {} } = params;
    this.ran.push(name);
    return error ? { id, error } : { id, result: result ?? { content: [{ type: "text", text: name }] } };
  }
}
