import { once } from "node:events";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { pino } from "pino";
import { Access } from "@/server/auth/access";
import { createSessions } from "@/server/auth/sessions";
import type { Settings } from "@/server/config/settings";
import { refuse } from "@/server/core/refusal";
import { RUNTIME, type Runtime } from "@/server/core/runtime";
import { acpDriver } from "@/server/drivers/acp/driver";
import { Attached } from "@/server/drivers/attached/attached";
import { GptmeWatcher } from "@/server/drivers/gptme/watcher";
import { Hosts } from "@/server/drivers/mcp/hosts";
import { modelDriver } from "@/server/drivers/model/driver";
import { Worktrees } from "@/server/drivers/worktrees";
import { Installation } from "@/server/installation";
import { Bus } from "@/server/live/bus";
import { Drafts } from "@/server/live/drafts";
import { Notifier } from "@/server/notify/notifier";
import { Push } from "@/server/notify/push";
import { Search } from "@/server/reports/search";
import { Deadlines } from "@/server/runner/deadlines";
import { Guests } from "@/server/runner/guests";
import { Scheduler } from "@/server/runner/scheduler";
import { authTables } from "@/server/store/auth-tables";
import { PresenceTable } from "@/server/store/presence";
import { openSqlite } from "@/server/store/sqlite";
import { Store } from "@/server/store/store";
import { Subscriptions } from "@/server/store/subscriptions";
import { Words } from "@/server/store/words";
import { Ledger } from "@/server/tasks/ledger";
import { startRetention } from "@/server/tasks/retention";
import { TaskService } from "@/server/tasks/service";
import { Shell } from "@/server/tools/shell/shell";
import { Toolbox } from "@/server/tools/toolbox";
import { workspaceTools } from "@/server/tools/workspace";
import { Fence } from "@/server/tools/workspace/fence";
import { createApi } from "@/server/transport/api";
import { sendRefusal } from "@/server/transport/http";
import { createPages } from "@/server/transport/pages";
import { attachSocket } from "@/server/transport/socket";

export type ServeOptions = {
  /** The package's own folder. */
  root: string;
  data: string;
  host: string;
  port: number;
  dev: boolean;
};

export type Running = { url: string; signInLink: string; stop: () => Promise<void> };

/** Builds the server and starts it. Tasks carry on only once nothing else can fail the start. */
export async function serve(settings: Settings, { root, data, host, port, dev }: ServeOptions): Promise<Running> {
  const log = pino();
  const dataFolder = makeDataFolder(data);
  const database = openSqlite(dataFolder, join(root, "prisma/migrations/sqlite"));

  const [bus, drafts] = [new Bus(), new Drafts()];
  const installation = new Installation(settings, join(dataFolder, "demo"));
  const ledger = new Ledger(new Store(database.db), bus);
  const tasks = new TaskService(ledger, bus, installation);
  const fence = new Fence(dataFolder, settings);
  const shell = new Shell(join(import.meta.dirname, "shell-host.js"), fence, settings);
  const tools = new Toolbox(settings, [...workspaceTools(fence), shell.tool], (workspace) =>
    ledger.store.rules(workspace),
  );
  const worktrees = new Worktrees(fence.worktrees, settings.config.childEnv);
  const driver = modelDriver({
    tools,
    catalog: installation,
    openModel: (model, isWatched) => installation.openModel(model, isWatched),
    mask: (text) => installation.mask(text),
  });
  const workshop = { ledger, bus, drafts, catalog: installation };
  const outside = new Guests(workshop);
  const acp = acpDriver({
    settings,
    outside,
    data: dataFolder,
    reaperScript: join(import.meta.dirname, "acp-reaper.js"),
    isDenied: (tool, subject) => tools.isDenied(tool, subject),
  });
  const scheduler = new Scheduler(
    workshop,
    worktrees.around((task) => (task.state.external ? acp : driver)(task)),
    settings.config.maxConcurrentTasks,
    log,
  );
  const gptme = new GptmeWatcher({
    outside,
    logs: () => settings.config.gptmeLogs,
    mask: (text) => installation.mask(text),
    log,
  });
  const workspace = () => settings.config.workspaces[0] ?? "";
  const onError = (error: unknown) => log.error({ err: error }, "An external agent could not be followed");
  const attached = new Attached({ outside, presence: new PresenceTable(database.db), workspace, onError });
  const hosts = new Hosts(outside, workspace, onError);
  const deadlines = new Deadlines(ledger, bus, log);
  const access = new Access(createSessions(authTables(database.db), dataFolder), host, () => settings.config);

  let handle: RequestListener = (_, response) => sendRefusal(response, refuse("unavailable", "Tiller is starting."));
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    response.setHeader("x-content-type-options", "nosniff").setHeader("referrer-policy", "same-origin");
    const refusal = access.refuseHost(request.headers.host);
    if (refusal) sendRefusal(response, refusal);
    else handle(request, response);
  });
  const url = await listen(server, host, port);

  const socket = attachSocket(server, { access, bus, drafts });
  const push = new Push(new Subscriptions(database.db), dataFolder, settings);
  const notifier = new Notifier({ bus, push, settings, log, url });
  const search = new Search(new Words(database.db), ledger.store, bus, log);
  const parts = {
    installation,
    tasks,
    search,
    store: ledger.store,
    bus,
    drafts,
    attached,
    hosts,
    access,
    push,
    notifier,
    checkMcpServer: (name: string) => tools.check(name),
    sandboxFault: () => shell.unavailableBecause(),
    disconnect: socket.disconnect,
  };
  const api = createApi(parts, log);
  Object.assign(globalThis, { [RUNTIME]: { api: async (request) => api.fetch(request) } satisfies Runtime });
  const pages = await createPages(access, { root, dev, server });
  const signInLink = `${url}/login#${await access.newLinkToken()}`;

  await scheduler.start();
  await gptme.start();
  await hosts.start();
  attached.contact.start();
  deadlines.start();
  const stopRetention = startRetention(ledger, () => settings.config.retentionDays, log);
  const handleApi = getRequestListener(api.fetch, { overrideGlobalObjects: false });
  handle = (request, response) => {
    (/^\/(api\/|mcp($|\?))/.test(request.url ?? "") ? handleApi : pages.handle)(request, response).catch(
      (error: unknown) => {
        log.error({ err: error }, "A request failed");
        response.destroy();
      },
    );
  };

  async function stop(): Promise<void> {
    server.close();
    socket.close();
    hosts.stop();
    await Promise.all([attached.contact.stop(), deadlines.stop(), stopRetention(), scheduler.stop(), gptme.stop()]);
    server.closeAllConnections();
    await Promise.all([tools.close(), search.close(), notifier.close(), shell.close(), pages.close()]);
    await database.close();
  }
  return { url, signInLink, stop };
}

function makeDataFolder(path: string): string {
  const made = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (made) writeFileSync(join(path, ".gitignore"), "/*\n");
  return realpathSync.native(path);
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen(port, host), "listening").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EADDRINUSE" ? "it is in use. Choose another with --port" : cause.message;
    throw new Error(`Cannot listen on port ${port} of ${host}: ${why}.`, { cause });
  });
  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return `http://${name}:${(server.address() as AddressInfo).port}`;
}
