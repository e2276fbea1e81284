import { cutToBytes } from "@/server/core/text";
import type { TurnEnd } from "./wire";

const SIGNED_OUT = -32_000;

const STOP_ERRORS: Record<string, string | undefined> = {
  max_tokens: "was cut off at its model's output limit.",
  max_turn_requests: "stopped at its own limit of requests in a turn.",
  refusal: "declined to go on.",
  error: "stopped with an error.",
};

/** The error with which a turn ended, if any. It completes a sentence that starts with the agent's name. */
export function errorInStop({ stopReason = "", error }: TurnEnd): string | undefined {
  if (!error) return STOP_ERRORS[stopReason];
  const detail = cutToBytes([error.message, error.data && JSON.stringify(error.data)].filter(Boolean).join(" "), 2000);
  return error.code === SIGNED_OUT
    ? `is not signed in. Sign in with its own command, or pass it a key under acp.env in tiller.yaml. It said: ${detail}`
    : `reported an error: ${detail}`;
}
