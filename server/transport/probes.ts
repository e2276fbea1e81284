import type { IncomingMessage, ServerResponse } from "node:http";
import type { Registry } from "prom-client";
import { bearerIn, isSameToken } from "@/server/auth/secrets";
import { refuse } from "@/server/core/refusal";
import { sendRefusal } from "./http";

export type Metrics = { token: string; registry: Registry };

/** Every server serves its metrics, whatever its role. */
export async function serveMetrics(
  request: IncomingMessage,
  response: ServerResponse,
  metrics: Metrics | null,
): Promise<void> {
  const token = bearerIn(request.headers.authorization ?? null);
  if (!metrics)
    return sendRefusal(response, refuse("not_found", "Metrics are off. Set TILLER_METRICS_TOKEN to serve them."));
  if (!token || !isSameToken(token, metrics.token))
    return sendRefusal(
      response,
      refuse("unauthenticated", "Send TILLER_METRICS_TOKEN as “Authorization: Bearer TOKEN”."),
    );
  const text = await metrics.registry.metrics();
  response.writeHead(200, { "content-type": metrics.registry.contentType }).end(text);
}

/** Answers for a server that only runs tasks: it has the health check, and nothing else of the API. */
export async function asWorker(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.url === "/api/health")
    response.writeHead(200, { "content-type": "application/json" }).end('{"status":"ok"}');
  else sendRefusal(response, refuse("not_found", "This server only runs tasks. Use one that serves the web."));
}
