import { Readable } from "node:stream";
import type { HttpBindings } from "@hono/node-server";
import { getStreamAsArrayBuffer, MaxBufferError } from "get-stream";
import { Hono, type Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Logger } from "pino";
import proxyAddress from "proxy-addr";
import type { Auth } from "@/server/auth";
import type { Caller, OpenConnection } from "@/server/auth/access";
import { OIDC_CALLBACK } from "@/server/auth/oidc";
import type { TokenScope } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { isTooDeep, TOO_DEEP } from "@/server/core/nesting";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import { count } from "@/server/core/text";
import type { Attached } from "@/server/drivers/attached/attached";
import type { McpSessions } from "@/server/drivers/mcp/sessions";
import { attachRoutes } from "./attach-routes";
import { refuseCaller, type RouteAccess } from "./guard";
import { STATUS } from "./http";
import { openApi } from "./openapi";
import { reportRoutes, type Sources } from "./report-routes";
import type { Reply } from "./route";
import { setupRoutes, type Parts } from "./setup-routes";
import { signInRoutes } from "./sign-in-routes";
import { taskRoutes } from "./task-routes";
import { teamRoutes } from "./team-routes";

const LOGIN_BYTES = 4096;

function send(context: Context, reply: Reply): Response {
  context.header("cache-control", "no-store");
  if (reply.error) return context.json({ error: reply.error }, STATUS[reply.error.code]);
  if (reply.file) {
    const { name, type, text } = reply.file;
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "content-disposition": `attachment; filename="${name}"`,
    };
    return context.body(Readable.toWeb(Readable.from(text, { objectMode: false })) as ReadableStream, 200, headers);
  }
  const { frames } = reply;
  if (frames && context.req.method === "GET") {
    context.header("x-accel-buffering", "no");
    return streamSSE(context, async (stream) => {
      for await (const frame of frames()) await stream.writeSSE({ data: JSON.stringify(frame) });
    });
  }
  return context.json(reply.value, reply.status ?? 200);
}

async function readBody({ req }: Context, maxBuffer: number): Promise<Result<unknown>> {
  if (req.method === "GET" || !req.raw.body) return accept({});
  const tooLarge = refuse("too_large", `The request's body is over the limit of ${count(maxBuffer, "byte")}.`);
  if (Number(req.header("content-length")) > maxBuffer) return tooLarge;
  try {
    const bytes = await getStreamAsArrayBuffer(req.raw.body, { maxBuffer });
    const body: unknown = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim() || "{}");
    return isTooDeep(body) ? refuse("invalid_input", `The body ${TOO_DEEP}.`) : accept(body);
  } catch (error) {
    if (error instanceof MaxBufferError) return tooLarge;
    return refuse("invalid_input", `The body is not JSON in UTF-8: ${errorText(error)}`);
  }
}

export type ApiParts = Parts &
  Sources &
  Auth & { attached: Attached; mcpSessions: McpSessions; trustedProxies: () => string[] };

/** The HTTP API and MCP. Only the health check, the API's description and signing in need no credential. */
export function createApi(parts: ApiParts, log: Logger) {
  const { access, store, tasks, installation } = parts;
  const routes = [
    ...taskRoutes(tasks, parts.audit),
    ...reportRoutes(parts),
    ...setupRoutes(parts),
    ...teamRoutes(parts),
    ...attachRoutes(parts.attached),
  ];
  const app = new Hono<{ Bindings: HttpBindings }>();
  const api = app.basePath("/api");

  function setCookies(context: Context, reply: Headers | undefined): void {
    for (const cookie of reply ? access.cookiesFor(context.req.raw.headers, reply) : [])
      context.header("set-cookie", cookie, { append: true });
  }

  /** The caller and their body, or the reason that they are turned away. */
  async function admit(
    context: Context,
    requires: RouteAccess,
    scope?: TokenScope,
  ): Promise<Result<Caller & { body: unknown }>> {
    const { req } = context;
    const caller = await access.identify(req.raw.headers, !["GET", "HEAD"].includes(req.method), scope);
    if (caller.error) return caller;
    // PostgreSQL refuses NUL. Only a search takes text that is not an id.
    if (req.url.replace(/[?&]q=[^&]*/, "").includes("%00")) return refuse("not_found", "No id has NUL in it.");
    const refusal = await refuseCaller(store, caller.value, requires, req.param("id"));
    if (refusal) return refusal;
    const body = await readBody(context, LIMITS.bodyBytes);
    return body.error ? body : accept({ ...caller.value, body: body.value });
  }

  let description: object | undefined;
  api.get("/openapi.json", (context) => send(context, accept((description ??= openApi(routes)))));
  api.get("/health", (context) => send(context, accept({ status: "ok" })));

  api.get("/login", async (context) => send(context, accept(await parts.signIn.ways())));
  for (const [path, enter] of Object.entries(signInRoutes(parts))) {
    api.post(path, async (context) => {
      const body: Result<unknown> =
        access.refuseOrigin(context.req.raw.headers, false) ?? (await readBody(context, LOGIN_BYTES));
      if (body.error) return send(context, body);
      const reply = await enter(body.value, proxyAddress(context.env.incoming, parts.trustedProxies()));
      setCookies(context, reply.headers);
      return send(context, reply);
    });
  }
  api.get(OIDC_CALLBACK, async (context) => {
    const finished = await parts.oidc.finish(context.req.raw);
    if (finished.error) return send(context, finished);
    setCookies(context, finished.value);
    return context.redirect(finished.value.get("location") ?? "/login?error=unknown");
  });

  for (const { method, path, requires, scope, handle } of routes) {
    api.on(method, path, async (context) => {
      const call = await admit(context, requires, scope);
      if (call.error) return send(context, call);
      const { req } = context;
      const param = (name: string) => req.param(name) ?? "";
      let stay: OpenConnection | undefined;
      const whileHere = () => (stay = access.trackConnection(call.value, req.raw.signal)).signal;
      // A stream's stay begins after this, and ends when its client leaves.
      const reply = await handle({ ...call.value, query: req.query(), param, whileHere }).finally(() => stay?.end());
      setCookies(context, reply.headers);
      return send(context, reply);
    });
  }

  app.all("/mcp", async (context) => {
    const call = await admit(context, ["operator", "attached"], "mcp");
    if (call.error) return send(context, call);
    // The server has nothing to say unasked, and keeps no session.
    if (context.req.method !== "POST") return context.body(null, 405, { allow: "POST" });
    const { credential, label: name, member, body } = call.value;
    const { raw } = context.req;
    const agents = () => installation.agents(installation.workspaces[0] ?? "");
    const stay = () => access.trackConnection(call.value, raw.signal);
    return (await import("./mcp")).serveMcp(
      raw,
      body,
      { credential, name, account: member.id },
      parts.mcpSessions,
      agents,
      stay,
    );
  });

  app.notFound(async (context) => {
    const caller = await access.identify(context.req.raw.headers, false);
    return send(
      context,
      caller.error ? caller : refuse("not_found", `The API has no ${context.req.method} ${context.req.path}.`),
    );
  });
  app.onError((error, context) => {
    log.error({ err: error, path: context.req.path }, "A request failed");
    return send(
      context,
      refuse("unavailable", `The server could not do that: ${errorText(error).trim().split("\n").at(-1)}`),
    );
  });
  return app;
}
