import { cutToBytes } from "@/server/core/text";
import type { Stop } from "./wire";

const SIGNED_OUT = -32_000;

const STOPS: Record<string, string | undefined> = {
  max_tokens: "was cut off at its model's output limit.",
  max_turn_requests: "stopped at its own limit of requests in a turn.",
  refusal: "declined to go on.",
  error: "stopped with an error.",
};

/** What is wrong with the way that a turn ended, in words that follow the agent's name. */
export function faultIn({ stopReason = "", error }: Stop): string | undefined {
  if (!error) return STOPS[stopReason];
  const words = cutToBytes([error.message, error.data && JSON.stringify(error.data)].filter(Boolean).join(" "), 2000);
  return error.code === SIGNED_OUT
    ? `is not signed in. Sign in with its own command, or pass it a key under acp.env in tiller.yaml. It said: ${words}`
    : `reported an error: ${words}`;
}
