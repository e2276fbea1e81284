import { Readable } from "node:stream";
import { getConnInfo } from "@hono/node-server/conninfo";
import { getStreamAsArrayBuffer, MaxBufferError } from "get-stream";
import { Hono, type Context } from "hono";
import type { Logger } from "pino";
import { z } from "zod";
import type { Caller } from "@/server/auth/access";
import { parse } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import { count } from "@/server/core/text";
import type { Search } from "@/server/reports/search";
import { STATUS } from "./http";
import { reportRoutes } from "./report-routes";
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

/** The HTTP API. Only the health check and signing in come before the check of the caller. */
export function createApi(parts: Parts & { search: Search }, log: Logger) {
  const { access, tasks, search } = parts;
  const routes = [...taskRoutes(tasks), ...reportRoutes(tasks.store, search), ...setupRoutes(parts)];
  const api = new Hono<{ Variables: { caller: Caller } }>().basePath("/api");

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

  api.use(async (context, next) => {
    const caller = await access.identify(context.req.raw.headers, !["GET", "HEAD"].includes(context.req.method));
    if (caller.error) return send(context, caller);
    context.set("caller", caller.value);
    return next();
  });
  for (const { method, path, handle } of routes) {
    api.on(method, path, async (context) => {
      const body = await readBody(context, LIMITS.bodyBytes);
      if (body.error) return send(context, body);
      const { req } = context;
      const param = (name: string) => req.param(name) ?? "";
      return send(
        context,
        await handle({ ...context.get("caller"), body: body.value, query: req.query(), param, request: req.raw }),
      );
    });
  }

  api.notFound((context) =>
    send(context, refuse("not_found", `The API has no ${context.req.method} ${context.req.path}.`)),
  );
  api.onError((error, context) => {
    log.error({ err: error, path: context.req.path }, "A request failed");
    return send(
      context,
      refuse("unavailable", `The server could not do that: ${errorText(error).trim().split("\n").at(-1)}`),
    );
  });
  return api;
}
