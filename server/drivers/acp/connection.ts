import { ReadableStream as NodeStream } from "node:stream/web";
import { setImmediate as nextTurn } from "node:timers/promises";
import { client, RequestError, type AnyMessage, type ClientContext } from "@agentclientprotocol/sdk";
import split from "split2";
import { LIMITS } from "@/server/core/limits";
import { errorText } from "@/server/core/refusal";
import { parseInput } from "@/server/core/reply";
import { headline } from "@/server/core/text";
import type { AgentProcess } from "./process";
import { Elicitation, Notification, PermissionRequest } from "./wire";

/** How long an agent that has printed something else has to show that it still speaks the protocol. */
const JUNK_GRACE_MS = 8000;

export type Handlers = {
  /** Nothing more is read until it resolves. */
  update: (notification: Notification) => Promise<void>;
  permission: (request: PermissionRequest) => Promise<object>;
  elicitation: (request: Elicitation) => Promise<object>;
  junk: (line: string) => void;
};

/** A failure of an agent. Its message completes a sentence that starts with the agent's name. */
export class AgentError extends Error {}

/** JSON-RPC with one agent. The handlers, and the replies to requests, come in the order that the agent wrote them. */
export class Connection {
  /** Resolves with the reason, once the agent can no longer be talked to. */
  readonly broken: Promise<AgentError>;
  private readonly agent: ClientContext;
  private readonly failure = Promise.withResolvers<string>();
  private junk: { line: string; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly process: AgentProcess,
    private readonly handlers: Handlers,
  ) {
    const { stdin } = process.child;
    const writable = new WritableStream<AnyMessage>({
      write: (message) => void stdin.write(`${JSON.stringify(message)}\n`),
    });
    this.agent = client({ name: "tiller" })
      .onRequest("session/request_permission", PermissionRequest, ({ params }) => handlers.permission(params))
      .onRequest("elicitation/create", Elicitation, ({ params }) => handlers.elicitation(params))
      .connect({ writable, readable: NodeStream.from(this.read()) as ReadableStream<AnyMessage> }).agent;
    this.broken = this.failure.promise.then((reason) => new AgentError(reason));
  }

  /** Rejects with the agent's own `RequestError`, or with the `AgentError` that ended the connection. */
  request(method: string, params: object): Promise<unknown> {
    const broken = async () => Promise.reject(await this.broken);
    const reply = this.agent.request(method, params);
    return Promise.race([
      reply.catch((error: unknown) => (error instanceof RequestError ? reply : broken())),
      broken(),
    ]);
  }

  notify(method: string, params: object): void {
    this.agent.notify(method, params).catch(() => {}); // `broken` reports a dead agent.
  }

  /**
   * The agent's messages, for the SDK. Updates go straight to their handler, since the SDK accepts only one version of
   * them.
   */
  private async *read(): AsyncGenerator<object> {
    try {
      const lines = this.process.child.stdout.pipe(split("\n", { maxLength: LIMITS.agentLineBytes }));
      void this.process.ended.then(() => lines.end());
      for await (const line of lines as AsyncIterable<string>) {
        if (!line.trim()) continue;
        const message = parseInput(line.trim());
        if (message?.jsonrpc !== "2.0") {
          this.checkStillAnswers(line);
          continue;
        }
        clearTimeout(this.junk?.timer);
        this.junk = undefined;
        if (message.method === "session/update") {
          const { data } = Notification.safeParse(message.params);
          if (data) await this.handlers.update(data);
        } else {
          yield message;
          await nextTurn(); // Lets the SDK hand it on before the next line is read.
        }
      }
      this.failure.resolve(this.junk ? this.describeJunk(this.junk.line) : await this.process.ended);
    } catch (error) {
      this.failure.resolve(
        `wrote a line that could not be read, and may be over the limit of 16 MiB: ${errorText(error)}.`,
      );
    } finally {
      clearTimeout(this.junk?.timer);
    }
  }

  /**
   * Called for a line that is not JSON-RPC. A banner or a stray log line does no harm if the agent still answers, so it
   * is sent a ping. Any reply will do, even an error for the unknown method.
   */
  private checkStillAnswers(line: string): void {
    if (this.junk) return;
    this.handlers.junk(line);
    this.junk = { line, timer: setTimeout(() => this.failure.resolve(this.describeJunk(line)), JUNK_GRACE_MS).unref() };
    this.agent.request("_tiller/ping", {}).catch(() => {});
  }

  private describeJunk(line: string): string {
    return `does not speak ACP on its standard output, where it wrote: "${headline(this.process.mask(line), 200)}". Check its command and arguments.${this.process.stderrNote}`;
  }
}
