import { join } from "node:path";
import type { Logger } from "pino";
import { buildApprovals } from "@/server/approvals";
import type { Settings } from "@/server/config/settings";
import { DEMO_RULES } from "@/server/demo/agents";
import { createDrivers } from "@/server/drivers/registry";
import { Installation } from "@/server/installation";
import { Bus } from "@/server/live/bus";
import { Drafts } from "@/server/live/drafts";
import { Forks } from "@/server/rewinds/forks";
import { Rewinds } from "@/server/rewinds/rewinds";
import { Adoption } from "@/server/runner/adoption";
import { Deadlines } from "@/server/runner/deadlines";
import { LocalDispatcher } from "@/server/runner/dispatcher";
import { Scheduler } from "@/server/runner/scheduler";
import { ConfigEditor } from "@/server/setup/editor";
import type { Database } from "@/server/store/database";
import { hostNameIn } from "@/server/store/folder";
import { PresenceTable } from "@/server/store/presence";
import { Store } from "@/server/store/store";
import { installationSecret, StoredVault } from "@/server/store/vault";
import { attachmentsPort } from "@/server/tasks/attachments/files";
import { DailyLimit } from "@/server/tasks/daily-limit";
import { Ledger } from "@/server/tasks/ledger";
import { RecentLogs } from "@/server/tasks/recent-logs";
import { startRetention } from "@/server/tasks/retention";
import { TaskService } from "@/server/tasks/service";
import { McpSignIns } from "@/server/tools/mcp/oauth/sign-ins";
import { Shell } from "@/server/tools/shell/shell";
import { Toolbox } from "@/server/tools/toolbox";
import { WebPages } from "@/server/tools/web/pages";
import { FileAccess } from "@/server/tools/workspace/file-access";
import { FileNameLister } from "@/server/tools/workspace/file-names";
import { buildWorkspace } from "@/server/workspace";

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
  const logs = new RecentLogs(store);
  const dailyLimitUsd = () => settings.current().dailyCostLimitUsd;
  const deps = { ledger, logs, bus, drafts, catalog: installation, host: hostNameIn(dataFolder), dailyLimitUsd };

  const fileAccess = new FileAccess(dataFolder, settings);
  const tasks = new TaskService(ledger, bus, installation);
  const { rules, hosts, settler } = buildApprovals({ ledger, bus, settings, log }, (folder) =>
    folder === installation.demoFolder ? DEMO_RULES : [],
  );
  const commandRunner = join(import.meta.dirname, "command-runner.js");
  const shell: Shell = new Shell(commandRunner, fileAccess, settings, {
    hosts,
    additionsFor: (folder, task) => workspace.commands.sandboxAdditions(folder, task),
  });
  const workspace = buildWorkspace(
    { dataFolder, host: deps.host, settings, fileAccess, shell, ledger, tasks, bus, log },
    () => installation.workspaces,
  );
  const slots = role === "web" ? 0 : maxConcurrentTasks;
  const cluster = databaseUrl
    ? await (await import("@/server/cluster/cluster")).joinCluster(databaseUrl, deps, workspace, slots, log)
    : null;
  const { changes, subagentChanges } = cluster?.changePorts ?? workspace;
  const rewindDeps = { ...deps, tasks, changes, branchesOf: workspace.branchesOf };
  const attachments = attachmentsPort(store.attachments, (text) => installation.mask(text));
  const webPages = new WebPages(settings, hosts, join(import.meta.dirname, "page-converter.js"));
  const mcpSignIns = new McpSignIns(settings, new StoredVault(database.db, await installationSecret(database)));
  const { background } = workspace.commands;
  const tools = new Toolbox(settings, {
    attachments,
    fileAccess,
    shell,
    background,
    webPages,
    mcpSignIns,
    subagentChanges,
  });
  bus.subscribeToOwn((task) => task.outcome && tools.release(task));
  const stopping = new AbortController();
  const drivers = createDrivers(
    {
      settings,
      catalog: installation,
      tools,
      rules,
      attachments,
      log,
      dataFolder,
      buildFolder: import.meta.dirname,
      mask: (text) => installation.mask(text),
      openModel: (name, tickMs) => installation.openModel(name, tickMs),
      watchFiles: workspace.watchFiles,
      folderState: workspace.folderState,
      presence: new PresenceTable(database.db),
    },
    (driver) => new Adoption(driver, deps, stopping.signal),
  );
  const run = workspace.around(drivers.run);

  const scheduler = new Scheduler(deps, run, cluster?.dispatcher ?? new LocalDispatcher(slots), log);
  const deadlines = new Deadlines(ledger, bus, log);
  const dailyLimit = new DailyLimit({ ledger, bus, settingUsd: dailyLimitUsd, log });
  let stopRetention = async () => {};

  /** Takes on the deadlines, the held and the adopted tasks that an earlier process, or a server that has gone, was keeping. */
  async function takeOver(): Promise<void> {
    deadlines.check();
    await dailyLimit.check();
    await drivers.takeOver();
  }

  return {
    parts: {
      bus,
      drafts,
      store,
      ledger,
      installation,
      configEditor: new ConfigEditor(settings, (file) => shell.isCovering(file)),
      drivers: drivers.byKey,
      tasks,
      dailyLimit,
      changes,
      rewinds: new Rewinds(rewindDeps),
      forks: new Forks(rewindDeps),
      processes: cluster?.processes ?? workspace.processes,
      checkoutUsage: workspace.checkoutUsage,
      branchesOf: workspace.branchesOf,
      fileNames: new FileNameLister({ fileAccess, host: deps.host, workspaces: () => installation.workspaces }),
      refuseUnknownBase: workspace.refuseUnknownBase,
      commitOwnFolder: workspace.commitOwnFolder,
      host: slots > 0 ? deps.host : undefined,
      mcpSignIns,
      checkMcpServer: (name: string) => tools.check(name),
      sandboxProblem: () => shell.unavailableBecause(),
    },
    async start(): Promise<void> {
      // Reading the stored tokens has them masked before any task runs.
      await mcpSignIns.list();
      await store.spend.countBacklog();
      await workspace.start();
      await workspace.commands.start();
      deadlines.start();
      settler.start();
      dailyLimit.start();
      await scheduler.start();
      await drivers.start();
      await takeOver();
      cluster?.start(takeOver);
      stopRetention = startRetention(ledger, () => settings.config.retentionDays, workspace.upgraded(), log);
    },
    async stop(): Promise<void> {
      stopping.abort();
      await workspace.commands.stop();
      const handedOver = scheduler.stop(cluster ? HANDOVER_MS : 0);
      await Promise.all([
        handedOver,
        drivers.stop(),
        deadlines.stop(),
        settler.stop(),
        dailyLimit.stop(),
        stopRetention(),
        workspace.stop(),
      ]);
      await Promise.all([tools.close(), shell.close(), cluster?.stop()]);
    },
  };
}
