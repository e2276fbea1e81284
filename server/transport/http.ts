import type { ServerResponse } from "node:http";
import type { Refusal, RefusalCode } from "@/server/core/refusal";

export const STATUS = {
  invalid_input: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  id_conflict: 409,
  conflict: 409,
  task_finished: 409,
  task_live: 409,
  already_sent: 409,
  question_closed: 409,
  unsupported: 409,
  stale: 409,
  too_large: 413,
  limit_reached: 429,
  unavailable: 503,
  outcome_unknown: 504,
} as const satisfies Record<RefusalCode, number>;

export function sendRefusal(response: ServerResponse, refusal: Refusal): void {
  response.writeHead(STATUS[refusal.error.code], { "content-type": "application/json" }).end(JSON.stringify(refusal));
}
