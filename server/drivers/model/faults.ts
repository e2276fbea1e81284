import { headline } from "@/server/core/text";
import type { Agent } from "@/server/core/vocabulary";

export type Fault = {
  status: number | undefined;
  message: string;
  retryable: boolean;
  /** The request was too long for the model. */
  overflow: boolean;
  retryAfterSeconds: number | null;
};

/** How Anthropic, OpenAI, Google, vLLM and llama.cpp say it. */
const OVERFLOW =
  /prompt is too long|context (length|window|size|limit)|exceeds the maximum number of tokens|maximum model length/i;

const LONGEST_RETRY_AFTER = 3600;

/** The fields that the AI SDK's errors, and the errors inside a stream, may have. */
type Thrown = {
  name?: unknown;
  message?: unknown;
  statusCode?: unknown;
  code?: unknown;
  cause?: Thrown;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
};

export function faultOf(error: unknown): Fault {
  const thrown: Thrown = typeof error === "object" && error ? error : { message: String(error) };
  const status = [thrown.statusCode, thrown.code].find(
    (code): code is number => typeof code === "number" && code >= 300,
  );
  const message = headline(status ? messageOf(thrown) : droppedBecause(thrown), 600).replace(/\.$/, "");
  return {
    status,
    message,
    overflow: status === 413 || (status !== 429 && OVERFLOW.test(message)),
    retryable: status === undefined || status === 408 || status === 429 || status >= 500,
    retryAfterSeconds: retryAfter(thrown.responseHeaders?.["retry-after"]),
  };
}

/** A body that the SDK could not parse leaves it only the status text, while the body has the reason. */
function messageOf({ message, responseBody = "" }: Thrown): string {
  const text = typeof message === "string" ? message : "";
  return responseBody.includes(JSON.stringify(text).slice(1, 30).replace(/"$/, "")) && text
    ? text
    : `${text} ${responseBody}`;
}

function droppedBecause(thrown: Thrown): string {
  if (thrown.code === "UND_ERR_BODY_TIMEOUT" || thrown.code === "UND_ERR_HEADERS_TIMEOUT")
    return "The provider went silent";
  if (thrown.name === "AI_TypeValidationError") return "What it sent is not in this provider type's format";
  if (thrown.code === "UND_ERR_SOCKET") return "The connection dropped";
  return (
    (thrown.cause && droppedBecause(thrown.cause)) ||
    [thrown.message, thrown.code].find((text): text is string => typeof text === "string" && text !== "") ||
    ""
  );
}

function retryAfter(header: string | undefined): number | null {
  if (!header) return null;
  const seconds = Number.isNaN(Number(header)) ? (Date.parse(header) - Date.now()) / 1000 : Number(header);
  return Number.isNaN(seconds) ? null : Math.min(Math.max(seconds, 0), LONGEST_RETRY_AFTER);
}

/** Seconds before the next attempt, after this many failures before the present one. */
export function retryDelay(retry: Agent["retry"], earlierFailures: number, fault: Fault): number {
  const backoff = Math.min(retry.initialSeconds * retry.multiplier ** earlierFailures, retry.maxSeconds);
  return Math.max(retry.jitter ? backoff * (0.5 + Math.random() / 2) : backoff, fault.retryAfterSeconds ?? 0);
}
