import type { Refusal, Result } from "@/server/core/refusal";
import { describeRefusal } from "./field-names";
import { prepare, resultOf, type Inputs, type ReplyOf, type RequestLine } from "./requests";

/** A refusal by the server, or the failure to reach it. Its message is fit to show. */
export class ApiError extends Error {
  readonly code: Refusal["error"]["code"];
  /** The files that are in conflict, or in the way. */
  readonly paths: string[];
  /** When the server was unavailable, by `performance.now()`. The page hides such an error once it has reconnected. */
  readonly unavailableAt: number | undefined;

  constructor(reason: Refusal["error"]) {
    super(describeRefusal(reason));
    this.code = reason.code;
    this.paths = reason.paths ?? [];
    this.unavailableAt = reason.code === "unavailable" ? performance.now() : undefined;
  }
}

/** The server did not answer, so the request may or may not have arrived. */
export class UnreachableError extends ApiError {
  constructor() {
    super({ code: "unavailable", message: "Tiller cannot be reached. Try again once it is back." });
  }
}

/** Calls the API. A refusal is thrown as an `ApiError`, and a session that has ended leads to the sign-in page. */
export async function request<Line extends RequestLine>(line: Line, ...inputs: Inputs<Line>): Promise<ReplyOf<Line>> {
  const { url, ...options } = prepare(line, ...inputs);
  const reply = await fetch(url, options)
    .then(resultOf<Line>)
    .catch(() => null);
  return valueOf(reply, url);
}

/** A reply's value. Null stands for no reply. */
export function valueOf<Value>(reply: Result<Value> | null, url: string): Value {
  if (!reply) throw new UnreachableError();
  if (!reply.error) return reply.value;
  if (reply.error.code === "unauthenticated" && !url.startsWith("/api/login"))
    location.assign(`/login?next=${encodeURIComponent(location.pathname)}`);
  throw new ApiError(reply.error);
}

/** What was thrown, as an `Error` that can be shown. */
export const asError = (thrown: unknown): Error => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/** An id by which the server knows a request that is sent twice. `crypto.randomUUID` is missing on a plain-HTTP address. */
export const newRequestId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");
