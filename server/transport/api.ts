import { Readable } from "node:stream";
import { getConnInfo } from "@hono/node-server/conninfo";
import { getStreamAsArrayBuffer, MaxBufferError } from "get-stream";
import { Hono, type Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Logger } from "pino";
import { z } from "zod";
import type { Caller } from "@/server/auth/access";
import { parse, type TokenScope } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import { count } from "@/server/core/text";
import type { Attached } from "@/server/drivers/attached/attached";
import type { Hosts } from "@/server/drivers/mcp/hosts";
import { attachRoutes } from "./attach-routes";
import { STATUS } from "./http";
import { openApi } from "./openapi";
import { reportRoutes, type Sources } from "./report-routes";
import type { Reply } from "./route";
import { setupRoutes, type Parts } from "./setup-routes";
import { taskRoutes } from "./task-routes";

const LOGIN_BYTES = 4096;

const Login = z.object({ token: z.string().trim() });

function send(context: Context, reply: Reply): Response {
  context.header("cache-control", "no-store");
  if (reply.error) return context.json({ error: reply.error }, STATUS[reply.error.code]);
  for (const cookie of reply.headers?.getSetCookie() ?? []) context.header("set-cookie", cookie, { append: true });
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
    return accept(JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim() || "{}"));
  } catch (error) {
    if (error instanceof MaxBufferError) return tooLarge;
    return refuse("invalid_input", `The body is not JSON in UTF-8: ${errorText(error)}`);
  }
}

export type ApiParts = Parts & Sources & { attached: Attached; hosts: Hosts };

/** The HTTP API and MCP. Only the health check, the API's description and signing in need no credential. */
export function createApi(parts: ApiParts, log: Logger) {
  const { access, tasks, installation } = parts;
  const stays = new Set<{ credential: string; controller: AbortController }>();
  function whileHere({ signal }: Request, credential: string): AbortSignal {
    const stay = { credential, controller: new AbortController() };
    stays.add(stay);
    stay.controller.signal.addEventListener("abort", () => stays.delete(stay));
    if (signal.aborted) stay.controller.abort();
    signal.addEventListener("abort", () => stay.controller.abort());
    return stay.controller.signal;
  }
  function disconnect(credential: string): void {
    parts.disconnect(credential);
    for (const stay of stays) if (stay.credential === credential) stay.controller.abort();
  }

  const routes = [
    ...taskRoutes(tasks),
    ...reportRoutes(parts),
    ...setupRoutes({ ...parts, disconnect }),
    ...attachRoutes(parts.attached),
  ];
  const app = new Hono();
  const api = app.basePath("/api");

  /** The caller and their body, or the reason that they are turned away. */
  async function admit(context: Context, scope?: TokenScope): Promise<Result<Caller & { body: unknown }>> {
    const caller = await access.identify(context.req.raw.headers, !["GET", "HEAD"].includes(context.req.method), scope);
    if (caller.error) return caller;
    const body = await readBody(context, LIMITS.bodyBytes);
    return body.error ? body : accept({ ...caller.value, body: body.value });
  }

  let description: object | undefined;
  api.get("/openapi.json", (context) => send(context, accept((description ??= openApi(routes)))));
  api.get("/health", (context) => send(context, accept({ status: "ok" })));
  api.post("/login", async (context) => {
    const body = await readBody(context, LOGIN_BYTES);
    const login = body.error ? body : parse(Login, body.value);
    if (login.error) return send(context, login);
    const signedIn = await access.signIn(
      login.value.token,
      context.req.raw.headers,
      getConnInfo(context).remote.address ?? "",
    );
    return send(context, signedIn.error ? signedIn : { value: {}, headers: signedIn.value });
  });

  for (const { method, path, scope, handle } of routes) {
    api.on(method, path, async (context) => {
      const call = await admit(context, scope);
      if (call.error) return send(context, call);
      const { req } = context;
      // PostgreSQL refuses NUL. Only a search takes text that is not an id.
      if (req.url.replace(/[?&]q=[^&]*/, "").includes("%00"))
        return send(context, refuse("not_found", "No id has NUL in it."));
      const param = (name: string) => req.param(name) ?? "";
      const here = () => whileHere(req.raw, call.value.credential);
      return send(
        context,
        await handle({ ...call.value, query: req.query(), param, request: req.raw, whileHere: here }),
      );
    });
  }

  app.all("/mcp", async (context) => {
    const call = await admit(context, "mcp");
    if (call.error) return send(context, call);
    // The server has nothing to say unasked, and keeps no session.
    if (context.req.method !== "POST") return context.body(null, 405, { allow: "POST" });
    const { credential, label: name, body } = call.value;
    const agents = () => installation.agents(installation.workspaces[0] ?? "");
    return (await import("./mcp")).serveMcp(context.req.raw, body, { credential, name }, parts.hosts, agents);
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
