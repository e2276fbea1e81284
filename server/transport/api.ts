import { Readable } from "node:stream";
import type { HttpBindings } from "@hono/node-server";
import { getStreamAsArrayBuffer, MaxBufferError } from "get-stream";
import { Hono, type Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Logger } from "pino";
import proxyAddress from "proxy-addr";
import type { Caller, OpenConnection } from "@/server/auth/access";
import { OIDC_CALLBACK } from "@/server/auth/oidc";
import { LIMITS, OVER_ATTACHMENT_LIMIT } from "@/server/core/limits";
import { isTooDeep, TOO_DEEP } from "@/server/core/nesting";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import type { TokenScope } from "@/server/core/team";
import { count } from "@/server/core/text";
import { storedFileHeaders } from "./attachment-routes";
import { refuseCaller, type RouteAccess } from "./guard";
import { STATUS } from "./http";
import { openApi } from "./openapi";
import { Bytes, splitLine, type Reply } from "./route";
import { guardedRoutes, type RouteDeps } from "./routes";
import { signInRoutes } from "./sign-in-routes";

const LOGIN_BYTES = 4096;

function send(context: Context, reply: Reply): Response {
  context.header("cache-control", "no-store");
  if (reply.error) return context.json({ error: reply.error }, STATUS[reply.error.code]);
  if ("file" in reply) {
    const { name, type, text } = reply.file;
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "content-disposition": `attachment; filename="${name}"`,
    };
    return context.body(Readable.toWeb(Readable.from(text, { objectMode: false })) as ReadableStream, 200, headers);
  }
  if ("stored" in reply)
    return context.body(reply.stored.bytes as Uint8Array<ArrayBuffer>, 200, storedFileHeaders(reply.stored));
  if ("frames" in reply) {
    // A HEAD request must not start a stream that nobody reads.
    if (context.req.method !== "GET") return context.json(null);
    context.header("x-accel-buffering", "no");
    return streamSSE(context, async (stream) => {
      for await (const frame of reply.frames()) await stream.writeSSE({ data: JSON.stringify(frame) });
    });
  }
  return context.json(reply.value, reply.status ?? 200);
}

/** Null if the body is over the limit. One that declares its length is then not read at all. */
async function readBytes({ req }: Context, maxBuffer: number): Promise<Uint8Array | null> {
  if (req.method === "GET" || !req.raw.body) return new Uint8Array();
  if (Number(req.header("content-length")) > maxBuffer) return null;
  try {
    return new Uint8Array(await getStreamAsArrayBuffer(req.raw.body, { maxBuffer }));
  } catch (error) {
    if (error instanceof MaxBufferError) return null;
    throw error;
  }
}

async function readJson(context: Context, maxBuffer: number): Promise<Result<unknown>> {
  try {
    const bytes = await readBytes(context, maxBuffer);
    if (!bytes) return refuse("too_large", `The request's body is over the limit of ${count(maxBuffer, "byte")}.`);
    const body: unknown = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim() || "{}");
    return isTooDeep(body) ? refuse("invalid_input", `The body ${TOO_DEEP}.`) : accept(body);
  } catch (error) {
    return refuse("invalid_input", `The body is not JSON in UTF-8: ${errorText(error)}`);
  }
}

const readUpload = (context: Context): Promise<Result<unknown>> =>
  readBytes(context, LIMITS.attachmentBytes).then(
    (bytes) => (bytes ? accept(bytes) : refuse("too_large", `The file is ${OVER_ATTACHMENT_LIMIT}.`)),
    (error: unknown) => refuse("invalid_input", `The file did not arrive whole: ${errorText(error)}`),
  );

export type ApiDeps = RouteDeps & { trustedProxies: () => string[] };

/** The HTTP API and MCP. Only the health check, the API's description and signing in need no credential. */
export function createApi(deps: ApiDeps, log: Logger) {
  const { access, store, installation } = deps;
  const routes = guardedRoutes(deps);
  const app = new Hono<{ Bindings: HttpBindings }>();
  const api = app.basePath("/api");

  function setCookies(context: Context, headers: Headers): void {
    for (const cookie of access.cookiesFor(context.req.raw.headers, headers))
      context.header("set-cookie", cookie, { append: true });
  }

  function sendWithCookies(context: Context, reply: Reply): Response {
    if ("headers" in reply && reply.headers) setCookies(context, reply.headers);
    return send(context, reply);
  }

  /** The caller and their body, or the reason that they are turned away. */
  async function admit(
    context: Context,
    requires: RouteAccess,
    scope?: TokenScope,
    isUpload = false,
  ): Promise<Result<Caller & { body: unknown }>> {
    const { req } = context;
    const caller = await access.identify(req.raw.headers, !["GET", "HEAD"].includes(req.method), scope);
    if (caller.error) return caller;
    // PostgreSQL refuses NUL in a query. No id contains one, and a search cleans its own words.
    if (req.url.replace(/[?&]q=[^&]*/, "").includes("%00")) return refuse("not_found", "No id has NUL in it.");
    const refusal = await refuseCaller(store, caller.value, requires, req.param("id"));
    if (refusal) return refusal;
    const body = await (isUpload ? readUpload(context) : readJson(context, LIMITS.bodyBytes));
    return body.error ? body : accept({ ...caller.value, body: body.value });
  }

  let description: object | undefined;
  api.get("/openapi.json", (context) => send(context, accept((description ??= openApi(routes)))));
  api.get("/health", (context) => send(context, accept({ status: "ok" })));

  for (const { line, handle } of signInRoutes(deps)) {
    const { method, path } = splitLine(line);
    api.on(method, path, async (context) => {
      const refusal = method !== "GET" && access.refuseOrigin(context.req.raw.headers, false);
      if (refusal) return send(context, refusal);
      const body = await readJson(context, LOGIN_BYTES);
      if (body.error) return send(context, body);
      const address = () => proxyAddress(context.env.incoming, deps.trustedProxies());
      return sendWithCookies(context, await handle(body.value, address));
    });
  }
  api.get(OIDC_CALLBACK, async (context) => {
    const finished = await deps.oidc.finish(context.req.raw);
    if (finished.error) return send(context, finished);
    setCookies(context, finished.value);
    return context.redirect(finished.value.get("location") ?? "/login?error=unknown");
  });

  for (const { line, requires, scope, body, handle } of routes) {
    const { method, path } = splitLine(line);
    api.on(method, path, async (context) => {
      const call = await admit(context, requires, scope, body === Bytes);
      if (call.error) return send(context, call);
      const { req } = context;
      const param = (name: string) => req.param(name) ?? "";
      let connection: OpenConnection | undefined;
      const callerSignal = () => (connection = access.trackConnection(call.value, req.raw.signal)).signal;
      // A stream calls `callerSignal` only after its handler has returned, so that one lasts until its client leaves.
      const reply = await handle({ ...call.value, query: req.query(), param, callerSignal }).finally(() =>
        connection?.end(),
      );
      return sendWithCookies(context, reply);
    });
  }

  app.all("/mcp", async (context) => {
    const call = await admit(context, ["operator", "attached"], "mcp");
    if (call.error) return send(context, call);
    // GET would open a stream for the server's own messages, and DELETE would end a session. Tiller has neither.
    if (context.req.method !== "POST") return context.body(null, 405, { allow: "POST" });
    const { credential, label: name, member, body } = call.value;
    const { raw } = context.req;
    const agents = () => installation.agents(installation.workspaces[0] ?? "");
    const trackConnection = () => access.trackConnection(call.value, raw.signal);
    return (await import("./mcp")).serveMcp(
      raw,
      body,
      { credential, name, account: member.id },
      deps.drivers.mcp,
      agents,
      trackConnection,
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
