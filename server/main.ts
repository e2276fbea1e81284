import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { pino, type Logger } from "pino";
import { buildAuth } from "@/server/auth";
import type { Settings } from "@/server/config/settings";
import { refuse } from "@/server/core/refusal";
import { setRuntime } from "@/server/core/runtime";
import { buildEngine } from "@/server/engine";
import { Notifier } from "@/server/notify/notifier";
import { Push } from "@/server/notify/push";
import { Search } from "@/server/reports/search";
import { Audit } from "@/server/store/audit";
import { authTables } from "@/server/store/auth-tables";
import type { Database } from "@/server/store/database";
import { lockFolder, makeDataFolder } from "@/server/store/folder";
import { People } from "@/server/store/people";
import { SearchIndex } from "@/server/store/search-index";
import { Subscriptions } from "@/server/store/subscriptions";
import { installationSecret } from "@/server/store/vault";
import { createApi, type ApiDeps } from "@/server/transport/api";
import { sendRefusal } from "@/server/transport/http";
import { createPages, type PageOptions } from "@/server/transport/pages";
import { asWorker, serveMetrics } from "@/server/transport/probes";
import { attachSocket } from "@/server/transport/socket";

export type ServeOptions = {
  /** The package's own folder. */
  root: string;
  data: string;
  host: string;
  port: number;
  dev: boolean;
};

/** A server that only runs tasks has no sign-in link. */
export type Running = { url: string; signInLink: string | null; localToken: string; stop: () => Promise<void> };

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

/** Builds the server and starts it. Tasks carry on only once nothing else can fail the start. */
export async function serve(settings: Settings, { root, data, host, port, dev }: ServeOptions): Promise<Running> {
  const log = pino();
  // A stray error in one task's work must not stop all the others. Next does the same, but only once it is loaded.
  for (const name of ["uncaughtException", "unhandledRejection"])
    process.on(name, (error: unknown) => log.error({ err: error }, "An error was not handled"));
  const { databaseUrl, role, metricsToken } = settings.config;
  const dataFolder = makeDataFolder(data);
  const unlock = lockFolder(dataFolder);
  const database = await openDatabase(databaseUrl, dataFolder, join(root, "prisma/migrations"));
  const engine = await buildEngine(settings, database, dataFolder, log);
  const { bus, store } = engine.parts;
  const secret = await installationSecret(database);
  const records = {
    tables: authTables(database),
    secret,
    people: new People(database.db),
    audit: new Audit(database.db),
  };
  const auth = buildAuth(records, { bus, listenHost: host, config: () => settings.config });
  const { access } = auth;

  let handle: Handler = async (_, response) => turnAway(response, "Tiller is starting.");
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    response.setHeader("x-content-type-options", "nosniff").setHeader("referrer-policy", "same-origin");
    const refusal = access.refuseHostHeader(request.headers.host);
    if (refusal) return sendRefusal(response, refusal);
    handle(request, response).catch((error: unknown) => {
      log.error({ err: error }, "A request failed");
      response.destroy();
    });
  });
  const url = await listen(server, host, port);

  const push = new Push(new Subscriptions(database.db), await database.key("push-keys", Push.newKeys), settings);
  const notifier = new Notifier({ bus, push, settings, log, url });
  const search = new Search(new SearchIndex(database), store, bus, log);
  const metrics = metricsToken
    ? { token: metricsToken, registry: (await import("@/server/reports/metrics")).createMetrics(store, bus, log) }
    : null;
  const trustedProxies = () => settings.config.trustedProxies;
  const parts = { ...engine.parts, ...auth, search, push, notifier, trustedProxies, dataFolder };
  const web = role === "worker" ? null : serveWeb(parts, { root, dev, server }, log);
  const signInLink = web && `${settings.config.publicUrl?.origin ?? url}/login#${await auth.signIn.newLinkToken()}`;

  await engine.start();
  handle = (request, response) =>
    request.url === "/metrics"
      ? serveMetrics(request, response, metrics)
      : (web?.handle ?? asWorker)(request, response);
  if (databaseUrl) log.info({ url, role, host: engine.parts.host }, "Tiller has joined the servers of its database");

  async function stop(): Promise<void> {
    server.close();
    // A connection that was busy just now stays open, and its client would go on using it.
    handle = async (_, response) => turnAway(response.setHeader("connection", "close"), "Tiller is stopping.");
    web?.disconnect();
    await engine.stop();
    server.closeAllConnections();
    await Promise.all([search.close(), notifier.close(), web?.close()]);
    await database.close();
    unlock();
  }
  return { url, signInLink, localToken: access.localToken, stop };
}

/**
 * `Retry-After` tells a client that the request was not begun, so that even one with no id is safe to repeat.
 * `Refresh` has a browser try again, which would otherwise show the refusal in place of the page for good.
 */
function turnAway(response: ServerResponse, message: string): void {
  sendRefusal(response.setHeader("retry-after", "1").setHeader("refresh", "2"), refuse("unavailable", message));
}

async function openDatabase(url: string | null, dataFolder: string, migrations: string): Promise<Database> {
  return url
    ? (await import("@/server/store/postgres")).openPostgres(url, join(migrations, "postgresql"))
    : (await import("@/server/store/sqlite")).openSqlite(dataFolder, join(migrations, "sqlite"));
}

/** The socket, the API and the dashboard. */
function serveWeb(parts: ApiDeps, options: PageOptions, log: Logger) {
  const socket = attachSocket(options.server, parts);
  const api = createApi(parts, log);
  setRuntime({ api: async (request) => api.fetch(request) });
  const pages = createPages(parts.access, options);
  const handleApi = getRequestListener(api.fetch, { overrideGlobalObjects: false });
  const handle: Handler = (request, response) =>
    (/^\/(api\/|mcp($|\?))/.test(request.url ?? "") ? handleApi : pages.handle)(request, response);
  return { handle, disconnect: () => socket.close(), close: pages.close };
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen(port, host), "listening").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EADDRINUSE" ? "it is in use. Choose another with --port" : cause.message;
    throw new Error(`Cannot listen on port ${port} of ${host}: ${why}.`, { cause });
  });
  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return `http://${name}:${(server.address() as AddressInfo).port}`;
}
