import { APICallError } from "@ai-sdk/provider";
import { expect, test } from "vitest";
import { classifyFailure } from "./request-failure";

function refusal(statusCode: number, message: string, fields: object = {}, responseHeaders = {}) {
  const responseBody = JSON.stringify({ error: { message, ...fields } });
  return new APICallError({ message, statusCode, responseBody, responseHeaders, url: "", requestBodyValues: {} });
}

function kindOf(error: unknown): string {
  const failure = classifyFailure(error);
  return (["tooLong", "quotaExhausted", "busy", "retryable"] as const).find((kind) => failure[kind]) ?? "lasting";
}

const GEMINI_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const quota = (quotaId: string) => ({ details: [{ violations: [{ quotaId }] }] });
const perMinute = (figures: string) =>
  `Request too large for model on tokens per minute (TPM): ${figures}, please reduce your message size`;

test.each<[string, string, unknown]>([
  ["tooLong", "Anthropic", refusal(400, "prompt is too long: 213462 tokens > 200000 maximum")],
  ["tooLong", "Kimi", refusal(400, "Invalid request: Your request exceeded model token limit: 262144")],
  [
    "tooLong",
    "Mistral",
    refusal(400, "Prompt contains 140000 tokens, too large for model with 131072 maximum context length"),
  ],
  ["tooLong", "llama.cpp", refusal(500, "the request exceeds the available context size, try increasing it")],
  ["tooLong", "a code alone, inside a stream", { message: "Failed", code: "context_length_exceeded" }],
  [
    "tooLong",
    "a gateway's upstream",
    refusal(400, "Provider returned error", { metadata: { raw: '{"error":{"message":"prompt is too long"}}' } }),
  ],
  ["tooLong", "a body that is too large", refusal(413, "Payload Too Large")],
  [
    "tooLong",
    "Groq, for a request that no minute has room for",
    refusal(413, perMinute("Limit 6000, Requested 14810")),
  ],
  ["tooLong", "OpenAI, for the same", refusal(429, perMinute("Limit 30000, Requested 31538"))],
  [
    "busy",
    "Groq, for a request that the next minute has room for",
    refusal(413, perMinute("Limit 6000, Used 5034, Requested 1443")),
  ],
  ["busy", "Groq's code alone", refusal(413, "Too much", { code: "rate_limit_exceeded" })],
  [
    "busy",
    "Gemini's quota for a minute",
    refusal(429, GEMINI_QUOTA, quota("GenerateRequestsPerMinutePerProjectPerModel")),
  ],
  ["busy", "an error inside a stream", { message: "Slow down", code: "rate_limit_exceeded" }],
  [
    "quotaExhausted",
    "Gemini's quota for a day",
    refusal(429, GEMINI_QUOTA, quota("GenerateRequestsPerDayPerProjectPerModel")),
  ],
  ["quotaExhausted", "Anthropic", refusal(400, "Your credit balance is too low to access the Anthropic API.")],
  ["quotaExhausted", "OpenAI, inside a stream", { message: "No quota", code: "insufficient_quota", statusCode: 429 }],
  [
    "lasting",
    "a body that quotes the reply",
    refusal(400, "Failed to call a function", { failed_generation: "the context window" }),
  ],
  ["retryable", "a vendor's own number, inside a stream", { message: "Internal error", code: 1234 }],
])("%s: %s", (kind, _, error) => {
  expect(kindOf(error)).toBe(kind);
});

test.each([
  ["Please try again in 820ms.", {}, 0.82],
  ["Please try again in 7m12s. Need more?", {}, 432],
  ["Please retry in 36.5s.", {}, 36.5],
  ["Please retry after 20 seconds.", {}, 20],
  ["Try again in 2 minutes", {}, 120],
  ["Try again in 9h", {}, 3600],
  ["Try again in 3 messages", {}, null],
  ["Try again in 9s", { "retry-after": "5" }, 5],
  ["Slow down", { "retry-after": "5", "retry-after-ms": "4200" }, 4.2],
])("the delay of %j with %j is %j", (message, headers, seconds) => {
  expect(classifyFailure(refusal(429, message, {}, headers)).retryAfterSeconds).toEqual(
    seconds && expect.closeTo(seconds),
  );
});
