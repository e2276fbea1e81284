import { errorText } from "@/server/core/refusal";

// What an error of the MCP SDK says about the request that it ended.

/** A request did not run, for want of a working sign-in. The message says what a person can do. */
export class SignInProblem extends Error {}

/** A request was not sent, because someone has signed in or out since its session began. */
export class SignInChanged extends SignInProblem {
  constructor() {
    super("someone has just signed in to it, or out of it. Try again.");
  }
}

/** The HTTP status that a request was answered with. The older transport gives it only in its message. */
export function statusOf(error: unknown): number | undefined {
  const text = errorText(error);
  const status = text.startsWith("Streamable HTTP error")
    ? (error as { code?: number }).code
    : Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(text)?.[1]);
  return status && status > 0 ? status : undefined;
}

/** The session has ended, so the request never ran. The protocol says 404 for that, and many servers say 400. */
export const isSessionLost = (error: unknown): boolean =>
  error instanceof SignInChanged ||
  statusOf(error) === 404 ||
  (statusOf(error) === 400 && /session|not initiali[sz]ed/i.test(errorText(error)));

export function wasNeverSent(error: unknown): boolean {
  const code = (error as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
  return ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"].includes(code);
}

/** The SDK's own codes, for a connection that closed and for a request that timed out. */
const NO_REPLY = [-32_000, -32_001];

/** Whether the server itself replied with this error. */
export const isServerError = (error: unknown): boolean =>
  error instanceof Error && error.name === "McpError" && !NO_REPLY.includes((error as { code?: number }).code ?? 0);

/** Completes a sentence about the server, with what is known of the call's effect. */
export function describeCallFailure(error: unknown): string {
  const status = statusOf(error) ?? 0;
  if (error instanceof SignInProblem) return "did not run the call";
  if (status === 429) return "is limiting requests, so the call did not run. Try it again later";
  if (status >= 400 && status < 500) return "refused the call, so it did not run";
  if (wasNeverSent(error)) return "could not be reached, so the call did not run";
  return isServerError(error)
    ? "answered with an error"
    : "gave no result, so the call may or may not have taken effect";
}
