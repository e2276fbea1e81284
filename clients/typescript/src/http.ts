import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ROUTES, type Failure, type Operations } from "./api.js";
import { isOutage, messageOf, TillerError } from "./errors.js";

export type ClientOptions = {
  /** By default `TILLER_URL`, or else `http://127.0.0.1:4747`. */
  url?: string;
  /** By default `TILLER_TOKEN`. */
  token?: string;
  /** How often a request that is safe to repeat is repeated. By default 4, over about 3 seconds. */
  retries?: number;
  /** How long the server may stay silent, on top of any `wait`. By default 30 seconds. */
  timeoutMs?: number;
};

export type Operation = keyof Operations;

/** An operation's `path`, `query` and `body`, where it has them. */
export type Input<Name extends Operation> = Omit<Operations[Name], "reply"> & { signal?: AbortSignal };

type AnyInput = {
  path?: Record<string, string>;
  query?: { wait?: number };
  body?: object | string;
  signal?: AbortSignal;
};

const CONNECT_MS = 5000;

export const newId = (): string => randomBytes(8).toString("hex");

export const backoffMs = (failures: number): number => Math.min(200 * 2 ** failures, 3000) * (0.75 + Math.random() / 2);

/** The refusal of a server that is starting or stopping, and so did not begin the request. */
class TurnedAway extends TillerError {}

const wasNotBegun = (error: TillerError): boolean =>
  error instanceof TurnedAway || (error.cause as NodeJS.ErrnoException | undefined)?.code === "ECONNREFUSED";

/** Requests go through `node:http`, since `fetch` has no way to let the process exit while one is open. */
export class Http {
  readonly url: string;
  readonly token: string;

  /** @param background Its requests do not keep the process alive. */
  constructor(
    private readonly options: ClientOptions,
    private readonly background = false,
  ) {
    this.url = (options.url || process.env.TILLER_URL || "http://127.0.0.1:4747").replace(/\/+$/, "");
    this.token = (options.token ?? process.env.TILLER_TOKEN ?? "").trim();
  }

  async json<Name extends Operation>(name: Name, input: Input<Name>): Promise<Operations[Name]["reply"]> {
    const body = await this.text(name, input);
    try {
      return JSON.parse(body) as Operations[Name]["reply"];
    } catch (cause) {
      throw new TillerError("bad_reply", `The reply from ${this.url} is not JSON. Is that Tiller?`, { cause });
    }
  }

  text<Name extends Operation>(name: Name, input: Input<Name>): Promise<string> {
    const given = input as AnyInput;
    return this.retrying(name, given, async () => this.read(await this.send(name, given), given));
  }

  bytes<Name extends Operation>(name: Name, input: Input<Name>): Promise<Uint8Array> {
    const given = input as AnyInput;
    const read = (response: IncomingMessage) => buffer(response).catch((error: unknown) => this.lost(error, given));
    return this.retrying(name, given, async () => read(await this.send(name, given)));
  }

  open<Name extends Operation>(name: Name, input: Input<Name>): Promise<AsyncIterable<string>> {
    const given = input as AnyInput;
    return this.retrying(name, given, async () => (await this.send(name, given)).setEncoding("utf8"));
  }

  /** A request is repeated only if it reads, carries an id, or was not begun. */
  private async retrying<T>(name: Operation, { body, signal }: AnyInput, attempt: () => Promise<T>): Promise<T> {
    const isRepeatable = ROUTES[name][0] === "GET" || (typeof body === "object" && "id" in body && Boolean(body.id));
    for (let failures = 0; ; failures += 1) {
      try {
        return await attempt();
      } catch (error) {
        if (!isOutage(error) || failures >= (this.options.retries ?? 4)) throw error;
        if (!isRepeatable && !wasNotBegun(error)) throw error;
        await sleep(backoffMs(failures), undefined, { signal }).catch(() => signal?.throwIfAborted());
      }
    }
  }

  private async send(name: Operation, input: AnyInput): Promise<IncomingMessage> {
    const { query, body, signal } = input;
    const url = this.addressOf(name, input);
    const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
    const isFile = typeof body === "string" || body instanceof Uint8Array;
    const type = isFile ? "application/octet-stream" : "application/json";
    const headers = { authorization: `Bearer ${this.token}`, "content-type": type };
    const silenceMs = (this.options.timeoutMs ?? 30_000) + (query?.wait ?? 0) * 1000;
    const outgoing = request(url, { method: ROUTES[name][0], headers, signal, timeout: CONNECT_MS });
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
      outgoing.on("socket", (socket) => this.background && socket.unref());
      // This timeout takes over from the other once the socket is connected.
      outgoing.setTimeout(silenceMs).on("timeout", () => outgoing.destroy(new Error("it did not reply in time")));
      outgoing.end(isFile ? body : body && JSON.stringify(body));
    }).catch((error: unknown) => this.lost(error, input));

    const httpStatus = response.statusCode ?? 0;
    if (httpStatus < 300) return response;
    const { code, message, status, paths } = refusalIn(await this.read(response, input)) ?? {
      code: "bad_reply",
      message: `${this.url} replied with HTTP ${httpStatus}, and not as Tiller does.`,
    };
    if (code === "unavailable" && response.headers["retry-after"]) throw new TurnedAway(code, message, { httpStatus });
    throw new TillerError(code, message, { httpStatus, status, paths });
  }

  private addressOf(name: Operation, { path = {}, query = {} }: AnyInput): URL {
    if (!/^https?:\/\//.test(this.url) || !URL.canParse(this.url))
      throw new TillerError("invalid_input", `Tiller's URL must be an http or https address, and is "${this.url}".`);
    const filled = ROUTES[name][1].replaceAll(/\{(\w+)\}/g, (_, key: string) => {
      const value = path[key] ?? "";
      // These would be read as part of the path, and so name another operation.
      if (/^\.{0,2}$/.test(value)) throw new TillerError("invalid_input", `"${value}" is not a valid ${key}.`);
      return encodeURIComponent(value);
    });
    const url = new URL(this.url + filled);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
    return url;
  }

  private read(response: IncomingMessage, input: AnyInput): Promise<string> {
    return text(response).catch((error: unknown) => this.lost(error, input));
  }

  private lost(cause: unknown, { signal }: AnyInput): never {
    signal?.throwIfAborted();
    const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new TillerError("unreachable", `Tiller cannot be reached at ${this.url}: ${why}.`, { cause });
  }
}

function refusalIn(body: string): Failure["error"] | undefined {
  try {
    const { error } = JSON.parse(body) as Failure;
    return typeof error.code === "string" && typeof error.message === "string" ? error : undefined;
  } catch {
    return undefined;
  }
}
