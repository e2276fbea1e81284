import { randomBytes } from "node:crypto";
import { Server, type IncomingMessage, type ServerResponse } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import type { Access } from "@/server/auth/access";
import { sendRefusal } from "./http";

const PUBLIC = /^\/(login|join|icon[\w-]*\.(svg|png)|manifest\.json|notifications\.js|_next\/static\/.*)$/;

function contentPolicy(nonce: string, dev: boolean): string {
  return [
    "default-src 'none'",
    // The Changes tab colours code with a WebAssembly module, and shows changed images from data addresses.
    `script-src 'self' 'wasm-unsafe-eval' 'nonce-${nonce}'${dev ? " 'unsafe-eval'" : ""}`,
    `style-src 'self' ${dev ? "'unsafe-inline'" : `'nonce-${nonce}'`}`,
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    ...["font-src", "connect-src", "manifest-src", "worker-src", "form-action"].map(
      (directive) => `${directive} 'self'`,
    ),
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export type PageOptions = { root: string; dev: boolean; server: Server };

async function startNext({ root, dev, server }: PageOptions) {
  const next = (await import("next")).default;
  // In production Next gets a server that never listens, or it would answer the socket's upgrades too.
  const app = next({ dir: root, dev, quiet: !dev, httpServer: dev ? server : new Server() });
  await app.prepare();
  return { render: app.getRequestHandler(), close: () => app.close() };
}

/** The dashboard. Nobody who is not signed in gets as far as Next, but for the sign-in page and static files. */
export function createPages(access: Access, options: PageOptions) {
  // Next is much of a start's time and memory, so tasks and the API do not wait for it.
  let started: ReturnType<typeof startNext> | undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reads = request.method === "GET" || request.method === "HEAD";
    if (!reads || !PUBLIC.test(URL.parse(request.url ?? "", "http://host")?.pathname ?? "")) {
      const caller = await access.identify(fromNodeHeaders(request.headers), !reads);
      // Next's router would follow a redirect, and cache the sign-in page as the page that it asked for.
      // Given a refusal, it caches nothing, and loads the address as a whole page if someone goes there.
      const fromRouter = request.headers.rsc !== undefined;
      if (caller.error?.code === "unauthenticated" && reads && !fromRouter) {
        return void response
          .writeHead(302, { location: `/login?next=${encodeURIComponent(request.url ?? "/")}` })
          .end();
      }
      if (caller.error) return sendRefusal(response, caller);
    }
    // Next takes the nonce for its own scripts from the request.
    const policy = contentPolicy(randomBytes(16).toString("base64"), options.dev);
    request.headers["content-security-policy"] = policy;
    response.setHeader("content-security-policy", policy);
    await (await (started ??= startNext(options))).render(request, response);
  }
  return { handle, close: async () => (await started)?.close() };
}
