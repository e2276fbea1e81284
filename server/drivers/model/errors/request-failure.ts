import { headline } from "@/server/core/text";
import { UnfinishedReply } from "./finish-reasons";
import { retryAfterOf } from "./retry-after";

/** Why a request to a model failed, in terms that are the same for every provider. */
export type RequestFailure = {
  status: number | undefined;
  message: string;
  retryable: boolean;
  /** A rate limit or an overload, which passes with time. */
  busy: boolean;
  /** The account's credit or daily quota is used up, so waiting a few minutes will not help. */
  quotaExhausted: boolean;
  /** The request was too long for the model, or for the account's limit of tokens a minute. */
  tooLong: boolean;
  /** The provider itself broke the reply off. */
  unfinished: boolean;
  retryAfterSeconds: number | null;
};

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  /context[ _](length|window|size|limit)/, // OpenAI, vLLM, llama.cpp, and the code context_length_exceeded
  /(prompt|input) (is )?too long/, // Anthropic, Ollama, Bedrock
  /exceeds the maximum number of tokens/, // Google
  /maximum (model|prompt) length/, // vLLM, xAI
  /reduce the length of the messages/, // Groq
  /exceeded model token limit/, // Kimi
  /too large for model with/, // Mistral
  /range of input length/, // Qwen
  /prompt exceeds max length/, // GLM
  /prompt token count of \d+ exceeds/, // Copilot's gateway
  /`inputs` tokens \+ `max_new_tokens`/, // Text Generation Inference
  /request_too_large/,
);

// Gemini's limits for a minute also speak of quota and billing, so those words alone prove nothing.
const EXHAUSTED = anyOf(
  /insufficient[ _](quota|balance|credit|funds)/, // OpenAI, DeepSeek, GLM, OpenRouter
  /credit balance is too low|reached your specified API usage limits/, // Anthropic
  /exceeded_current_quota_error/, // Kimi
  /used all available credits/, // xAI
  /budget has been exceeded/, // LiteLLM
  /PerDay|limit: 0\b/, // Gemini: the name of a daily quota, and a model that the plan lacks
  /free-models-per-day/, // OpenRouter
);

const BUSY = /overloaded|rate[ _]limit|too[ _]many[ _]requests|resource_exhausted/i;

/** Groq says 498 when its cheaper tier has no capacity, and Anthropic 529 when it is overloaded. */
const BUSY_STATUSES = new Set([429, 498, 503, 529]);

const TOKENS_PER_MINUTE = /tokens per min|\bTPM\b/i;

/** The fields that the AI SDK's errors, and the errors inside a stream, may have. */
type ErrorFields = {
  name?: unknown;
  message?: unknown;
  statusCode?: unknown;
  code?: unknown;
  type?: unknown;
  cause?: ErrorFields;
  data?: unknown;
  metadata?: unknown;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
};

export function classifyFailure(error: unknown): RequestFailure {
  const thrown: ErrorFields = typeof error === "object" && error ? error : { message: String(error) };
  const status = [thrown.statusCode, thrown.code].map(Number).find((code) => code >= 300 && code < 600);
  const details = thrown.responseBody ?? JSON.stringify(thrown.data ?? thrown.metadata ?? "");
  const reason = status ? messageOf(thrown, details) : connectionErrorText(thrown);
  // The rest of a response body may quote the request or the reply, so only its error codes are matched.
  const evidence = `${headline(reason, 2000)} ${codesOf(thrown, details)}`;
  const kind = kindOf(status, evidence);
  const message = headline(reason, 600).replace(/\.$/, "");
  return {
    status,
    message:
      kind === "overflow" && TOKENS_PER_MINUTE.test(evidence) ? `${message}. ${OVER_TOKENS_PER_MINUTE}` : message,
    tooLong: kind === "overflow",
    quotaExhausted: kind === "exhausted",
    busy: kind === "busy",
    unfinished: error instanceof UnfinishedReply,
    retryable: kind === "busy" || kind === "passing",
    retryAfterSeconds: retryAfterOf(thrown.responseHeaders ?? {}, `${evidence} ${details}`),
  };
}

const OVER_TOKENS_PER_MINUTE =
  "This one request is over the account's limit of tokens a minute, so waiting cannot help";

function kindOf(
  status: number | undefined,
  evidence: string,
): "exhausted" | "overflow" | "busy" | "passing" | "lasting" {
  if (status === 402 || EXHAUSTED.test(evidence)) return "exhausted";
  if (TOKENS_PER_MINUTE.test(evidence)) {
    const [, limit, requested] = /Limit:? (\d+),.*?Requested:? ~?(\d+)/i.exec(evidence) ?? [];
    return Number(requested) > Number(limit) ? "overflow" : "busy";
  }
  if (status !== 429 && OVERFLOW.test(evidence)) return "overflow";
  if (status !== undefined && BUSY_STATUSES.has(status)) return "busy";
  if (status === 413) return BUSY.test(evidence) ? "busy" : "overflow";
  if (status !== undefined && status !== 408 && status < 500) return "lasting";
  return BUSY.test(evidence) ? "busy" : "passing";
}

function codesOf({ code, type }: ErrorFields, details: string): string {
  const inBody = details.matchAll(/"(?:code|type|status|quotaId)\\?": ?\\?"([\w-]+)/g).map(([, value]) => value);
  return [code, type, ...inBody.take(20)].filter((each) => typeof each === "string").join(" ");
}

function messageOf({ message, responseBody = "" }: ErrorFields, details: string): string {
  const text = typeof message === "string" ? message : "";
  const upstream = upstreamReason(details);
  if (upstream) return text.includes(upstream) ? text : `${text}: ${upstream}`;
  // When the SDK cannot parse a response body, its message is only the HTTP status text, so the body is added.
  return responseBody.includes(JSON.stringify(text).slice(1, 30).replace(/"$/, "")) && text
    ? text
    : `${text} ${responseBody}`;
}

const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

function stringAt(key: string, json: string): string | undefined {
  const written = new RegExp(String.raw`"${key}":\s*(${JSON_STRING})`).exec(json.slice(0, 20_000))?.[1];
  try {
    return written && (JSON.parse(written) as string);
  } catch {
    return undefined;
  }
}

/** A gateway says only that its provider failed, and gives that provider's own reply as `metadata.raw`. */
function upstreamReason(details: string): string | undefined {
  const raw = stringAt("raw", details);
  return raw && (stringAt("message", raw) ?? raw);
}

/** Whether the provider had the request, and then sent nothing for too long. */
export function wentSilent(error: unknown): boolean {
  const { code, cause } = (error ?? {}) as ErrorFields;
  return code === "UND_ERR_BODY_TIMEOUT" || code === "UND_ERR_HEADERS_TIMEOUT" || (cause ? wentSilent(cause) : false);
}

function connectionErrorText(thrown: ErrorFields): string {
  if (wentSilent(thrown)) return "The provider went silent";
  if (thrown.name === "AI_TypeValidationError") return "What it sent is not in this provider type's format";
  if (thrown.code === "UND_ERR_SOCKET") return "The connection dropped";
  return (
    (thrown.cause && connectionErrorText(thrown.cause)) ||
    [thrown.message, thrown.code].find((text): text is string => typeof text === "string" && text !== "") ||
    ""
  );
}
