import { hash } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
// oxlint-disable-next-line no-restricted-imports -- `chunkDelayMs` plays a slow model
import { setTimeout as sleep } from "node:timers/promises";
import type { Gate } from "./gate";
import { listen } from "./http";
import { anthropic } from "./wire/anthropic";
import { chat } from "./wire/chat";
import { checkOrder, ensure, type Image, type Item, type Received } from "./wire/format";
import { gemini } from "./wire/gemini";
import { responses } from "./wire/responses";
import { openingAs, VENDORS, type Refusal } from "./wire/vendors";

/** A tool's name and its input. A string is sent as it is, so that it can be malformed. */
export type ScriptedCall = [name: string, input?: object | string];

export type Reply = {
  /** The chunks of its text. An empty list makes a reply with no text at all: an empty one, or one that only thinks. */
  text?: string | string[];
  reasoning?: string;
  calls?: ScriptedCall[];
  tokens?: number;
  truncated?: boolean;
  /** The reason for its end, as the wire has it. */
  finish?: string;
  /** Text before the answer that OpenAI's Responses mark as commentary. */
  commentary?: string;
  /** More fields of a chat reply's usage, such as a gateway's `cost`. */
  usage?: object;
  /** Ends the stream after its first text with this error event. */
  breakOff?: object;
  /** Blocks the stream after its first text, until the gate is opened. */
  gate?: Gate;
  /** Plays a slow model, for load or for a race. To wait for something, use `gate`. */
  chunkDelayMs?: number;
  /** Ends the stream after its first text, by closing the socket or as if it were complete. */
  drop?: "socket" | "quietly";
  /** Writes the whole response itself. */
  raw?: (response: ServerResponse) => unknown;
  refuse?: Refusal;
};

export type Turn = Reply | ((request: Request) => Reply | Promise<Reply>);

/** A list gives the nth request its nth reply, and "Done." after that. */
export type Script = Turn[] | Extract<Turn, (request: Request) => unknown>;

/** Whether a request is no step of the agent's work, but one for a title or the like. */
export type IsSideRequest = (received: Received) => boolean;

/** A request as a fixture keeps it. */
export type PastRequest = Received & { signature?: string };

export class Request {
  aborted = false;
  /** The signature that the model gave with its reply. */
  signature: string | undefined;
  readonly at = performance.now();
  readonly system: string;
  readonly tools: string[];
  readonly items: Item[];

  constructor(
    received: Received,
    readonly number: number,
    readonly body: Record<string, unknown>,
    readonly headers: IncomingHttpHeaders,
  ) {
    ({ system: this.system, tools: this.tools, items: this.items } = received);
  }

  texts(kind: Item["kind"]): string[] {
    return this.items.flatMap((item) => (item.kind === kind && "text" in item ? [item.text] : []));
  }

  get userText(): string {
    return this.texts("user").join("\n");
  }

  get results(): string[] {
    return this.texts("result");
  }

  /** Those of messages and those of results, in order. */
  get images(): Image[] {
    return this.items.flatMap((item) =>
      item.kind === "image" ? item : item.kind === "result" ? (item.images ?? []) : [],
    );
  }

  /** How often the model can read a text, outside its own replies. */
  count(text: string): number {
    return [this.userText, ...this.results].join("\n").split(text).length - 1;
  }
}

/**
 * A model over HTTP in four wire formats. A task picks its script by a `[key]` in its first message.
 * It refuses what real providers refuse, and a signature is valid only after the history that it was given for.
 */
export class ScriptedModel {
  readonly faults: string[] = [];
  /** The name of the vendor, for each request that one refused. Such a request takes no turn of a script. */
  readonly vendorRefusals: string[] = [];
  listings = 0;
  /** Keeps only each task's latest request, for a long run. */
  keepsLatestOnly = false;
  private readonly scripts = new Map<string, Script>();
  private readonly log = new Map<string, Request[]>();
  private readonly signatures = new Map<string, { length: number; digest: string }>();
  private readonly externalAgents: IsSideRequest[] = [];
  readonly server = listen((request, response) => this.serve(request, response));

  script(key: string, script: Script): void {
    this.scripts.set(key, script);
  }

  /** Takes on the requests that another model had from a task, and honours its signatures. The next reply is "Done." */
  recall(key: string, past: PastRequest[]): void {
    this.script(key, []);
    const requests = past.map(({ signature, ...received }, index) => {
      const request = new Request(received, index + 1, {}, {});
      if (signature) this.sign(request, signature, true);
      return request;
    });
    this.log.set(key, requests);
  }

  requests(key: string): Request[] {
    return this.log.get(key) ?? [];
  }

  /** Takes some of a task's requests out of the record, and returns them. */
  forget(key: string, isForgotten: (request: Request) => boolean): Request[] {
    const forgotten = this.requests(key).filter(isForgotten);
    this.log.set(
      key,
      this.requests(key).filter((request) => !forgotten.includes(request)),
    );
    return forgotten;
  }

  /**
   * The base address for someone else's agent. Its key may follow context of its own, and it may rewrite its history.
   * Its side requests get a word in reply, and are not counted.
   */
  async externalAgentUrl(isSideRequest: IsSideRequest = ({ tools }) => tools.length === 0): Promise<string> {
    const number = this.externalAgents.push(isSideRequest) - 1;
    return `${(await this.server).url}/external/${number}`;
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const send = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const refuse = ({ status, message = "Scripted refusal", headers, error, body }: Refusal) =>
      send(
        status,
        body ?? { type: "error", error: { type: "error", message, code: status, status: "ERROR", ...error } },
        headers,
      );
    const { pathname } = new URL(incoming.url ?? "", "http://model");
    const isSideRequest = this.externalAgents[Number(/^\/external\/(\d+)/.exec(pathname)?.[1])];
    if (/count_?tokens$/i.test(pathname)) return send(200, { input_tokens: 10, totalTokens: 10 });
    const format = [chat, anthropic, responses, gemini].find(({ path }) => path.test(pathname));
    if (!format) {
      this.listings += 1;
      return send(200, { data: [{ id: "scripted" }, { id: "listed" }] });
    }

    const body = (await json(incoming)) as Record<string, unknown>;
    const vendorName = /^\/as\/(\w+)/.exec(pathname)?.[1] ?? "";
    const vendor = VENDORS[vendorName] ?? {};
    const refusal = vendor.refusal?.(body as never);
    if (refusal) {
      this.vendorRefusals.push(vendorName);
      return refuse(refusal);
    }
    let request: Request;
    let script: Script;
    try {
      const received = format.read(body as never);
      [request, script] = isSideRequest?.(received)
        ? [new Request(received, 1, body, incoming.headers), [{ text: "Aside" }]]
        : this.admit(received, body, incoming.headers, Boolean(isSideRequest));
    } catch (error) {
      this.faults.push(String(error));
      return refuse({ status: 400, message: String(error) });
    }
    response.on("close", () => (request.aborted = !response.writableFinished));
    const turn = (Array.isArray(script) ? script[request.number - 1] : script) ?? { text: "Done." };
    const reply = typeof turn === "function" ? await turn(request) : turn;
    if (reply.raw) return reply.raw(response);
    if (reply.refuse) return refuse(reply.refuse);

    const signature = `signature${this.signatures.size}`;
    this.sign(request, signature, format !== chat);
    const answer = {
      signature,
      reasoning: reply.reasoning,
      chunks: [reply.text ?? "Working."].flat(),
      // Some servers number their calls from zero in every reply.
      calls: (reply.calls ?? []).map(([name, input = {}], index) => ({
        id: format === chat ? `call_${index}` : `${signature}_${index}`,
        name,
        json: typeof input === "string" ? input : JSON.stringify(input),
      })),
      inputTokens: vendor.window
        ? Math.min(vendor.window, Math.ceil(JSON.stringify(body).length / 4))
        : (reply.tokens ?? 12) - 2,
      outputTokens: 2,
      truncated: reply.truncated ?? false,
      finish: reply.finish,
      commentary: reply.commentary,
      usage: reply.usage,
    };
    if (isSideRequest && format.whole && !body.stream && !pathname.includes(":stream")) {
      await reply.gate?.pass();
      return send(200, format.whole(answer.chunks.join(""), answer.calls));
    }
    const { opening, rest } = format.write(answer);
    const write = (events: object[]) => new Promise((done) => response.write(events.map(frame).join(""), done));
    response.writeHead(200, { "content-type": "text/event-stream" });
    await write(openingAs(vendor, opening, answer));
    await reply.gate?.pass();
    if (reply.breakOff) return response.end(frame(reply.breakOff));
    if (reply.drop) return reply.drop === "socket" ? response.destroy() : response.end();
    for (const events of reply.chunkDelayMs ? rest.map((event) => [event]) : [rest]) {
      if (reply.chunkDelayMs) await sleep(reply.chunkDelayMs);
      if (!request.aborted) await write(events);
    }
    return response.end();
  }

  /** The chat format never sends a signature back, so its long histories need not be hashed. */
  private sign(request: Request, signature: string, isSentBack: boolean): void {
    const { length } = request.items;
    request.signature = signature;
    this.signatures.set(signature, { length, digest: isSentBack ? digest(request, length) : "" });
  }

  private admit(
    received: Received,
    body: Record<string, unknown>,
    headers: IncomingHttpHeaders,
    isExternal: boolean,
  ): [Request, Script] {
    checkOrder(received.items);
    // Gemma takes no system prompt, so that comes as user text, before the job.
    const [first] = received.system ? received.items : received.items.filter((item) => keysIn(item).length > 0);
    const key =
      (isExternal
        ? received.items.flatMap(keysIn).find((each) => this.scripts.has(each))
        : first && keysIn(first)[0]) ?? "";
    const script = this.scripts.get(key);
    ensure(script, `no script for [${key}]`);
    for (const item of isExternal ? [] : received.items) {
      if (!("signature" in item) || item.signature === undefined) continue;
      const signed = this.signatures.get(item.signature);
      ensure(
        signed && signed.digest === digest(received, signed.length),
        "a signature that does not fit the history before it",
      );
    }
    const request = new Request(received, (this.requests(key).at(-1)?.number ?? 0) + 1, body, headers);
    this.log.set(key, [...(this.keepsLatestOnly ? [] : this.requests(key)), request]);
    return [request, script];
  }
}

const keysIn = (item: Item): string[] => (item.kind === "user" && item.text.match(/(?<=\[)[\w-]+(?=\])/g)) || [];

const frame = (event: { type?: string }): string =>
  `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;

const digest = ({ system, tools, items }: Received, length: number): string =>
  hash("sha256", JSON.stringify([system, tools, items.slice(0, length)]));
