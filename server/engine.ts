import { join } from "node:path";
import type { Logger } from "pino";
import type { Settings } from "@/server/config/settings";
import { acpDriver } from "@/server/drivers/acp/driver";
import { Attached } from "@/server/drivers/attached/attached";
import { GptmeWatcher } from "@/server/drivers/gptme/watcher";
import { McpSessions } from "@/server/drivers/mcp/sessions";
import { modelDriver } from "@/server/drivers/model/driver";
import { Worktrees } from "@/server/drivers/worktrees";
import { Installation } from "@/server/installation";
import { Bus } from "@/server/live/bus";
import { Drafts } from "@/server/live/drafts";
import { Adoption } from "@/server/runner/adoption";
import { Deadlines } from "@/server/runner/deadlines";
import { LocalDispatcher } from "@/server/runner/dispatcher";
import { Scheduler } from "@/server/runner/scheduler";
import type { Database } from "@/server/store/database";
import { hostOf } from "@/server/store/folder";
import { PresenceTable } from "@/server/store/presence";
import { Store } from "@/server/store/store";
import { Ledger } from "@/server/tasks/ledger";
import { startRetention } from "@/server/tasks/retention";
import { TaskService } from "@/server/tasks/service";
import { Shell } from "@/server/tools/shell/shell";
import { Toolbox } from "@/server/tools/toolbox";
import { FileAccess } from "@/server/tools/workspace/file-access";

/** How long a stopping server lets its tasks finish their steps, where another can take them on. */
const HANDOVER_MS = 20_000;

/** Builds all that runs tasks and changes them. Nothing runs until `start`. */
export async function buildEngine(settings: Settings, database: Database, dataFolder: string, log: Logger) {
  const { databaseUrl, role, maxConcurrentTasks } = settings.config;
  const bus = new Bus();
  const drafts = new Drafts();
  const store = new Store(database);
  const installation = new Installation(settings, join(dataFolder, "demo"));
  const ledger = new Ledger(store, bus);
  const deps = { ledger, bus, drafts, catalog: installation, host: hostOf(dataFolder) };
  const adoption = new Adoption(deps);
  const mask = (text: string) => installation.mask(text);

  const fileAccess = new FileAccess(dataFolder, settings);
  const shell = new Shell(join(import.meta.dirname, "command-runner.js"), fileAccess, settings);
  const tools = new Toolbox(settings, { fileAccess, shell }, (workspace) => store.rules(workspace));
  const model = modelDriver({
    tools,
    catalog: installation,
    openModel: (name, pace) => installation.openModel(name, pace),
    mask,
  });
  const acp = acpDriver({
    settings,
    adoption,
    data: dataFolder,
    reaperScript: join(import.meta.dirname, "acp-reaper.js"),
    isDenied: (tool, subject) => tools.isDenied(tool, subject),
  });
  const driver = new Worktrees(fileAccess.worktrees, settings).around((task) =>
    (task.state.external ? acp : model)(task),
  );

  const slots = role === "web" ? 0 : maxConcurrentTasks;
  const cluster = databaseUrl
    ? await (await import("@/server/cluster/cluster")).joinCluster(databaseUrl, deps, slots, log)
    : null;
  const scheduler = new Scheduler(deps, driver, cluster?.dispatcher ?? new LocalDispatcher(slots), log);
  const deadlines = new Deadlines(ledger, bus, log);

  const workspace = () => settings.config.workspaces[0] ?? "";
  const onError = (error: unknown) => log.error({ err: error }, "An external agent could not be followed");
  const gptme = new GptmeWatcher({ adoption, logs: () => settings.config.gptmeLogs, mask, log });
  const attached = new Attached({ adoption, presence: new PresenceTable(database.db), workspace, onError });
  const mcpSessions = new McpSessions(adoption, workspace, onError);
  let stopRetention = async () => {};

  async function adopt(): Promise<void> {
    deadlines.check();
    attached.contact.start();
    await mcpSessions.start();
  }

  return {
    parts: {
      bus,
      drafts,
      store,
      installation,
      attached,
      mcpSessions,
      tasks: new TaskService(ledger, bus, installation),
      host: slots > 0 ? deps.host : undefined,
      checkMcpServer: (name: string) => tools.check(name),
      sandboxProblem: () => shell.unavailableBecause(),
    },
    async start(): Promise<void> {
      deadlines.start();
      await scheduler.start();
      await gptme.start();
      await adopt();
      cluster?.start(adopt);
      stopRetention = startRetention(ledger, () => settings.config.retentionDays, log);
    },
    async stop(): Promise<void> {
      adoption.stop();
      mcpSessions.stop();
      const handedOver = scheduler.stop(cluster ? HANDOVER_MS : 0);
      await Promise.all([handedOver, attached.contact.stop(), deadlines.stop(), stopRetention(), gptme.stop()]);
      await Promise.all([tools.close(), shell.close(), cluster?.stop()]);
    },
  };
}
