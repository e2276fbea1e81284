import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import type { HostsPort } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import { headline } from "@/server/core/text";
import { isInside, type FileAccess } from "@/server/tools/workspace/file-access";
import { commandEnv, NO_HOOK_INSTALLS } from "./command-env";
import { Connections, type Connector } from "./connections";
import type { CoveredFiles } from "./covered-files";
import { removeLeftPlaceholders } from "./placeholders";
import type { CommandEnd, CommandSpec, FromCommandRunner, SandboxPaths, ToCommandRunner } from "./protocol";
import { unmetRequirement } from "./requirements";
import { sandboxPathsFor, type MayWrite, type SandboxAdditions } from "./sandbox-paths";

export type CommandRequest = {
  command: string;
  /** Null for no time limit. */
  seconds: number | null;
  workspace: string;
  /** Null runs it outside the sandbox. Without a task, it gets neither a lasting `/tmp` nor a network. */
  sandbox: { mayWrite: MayWrite; task?: TaskState; connector?: Connector } | null;
  signal: AbortSignal;
  /** `covered` is null outside the sandbox. `top` is the folder that was searched for key files. */
  onStarted?: (covered: CoveredFiles | null, top: string) => void;
  /** Gets each new piece of output, unmasked, and the number of characters that were left out before it. */
  onOutput?: (text: string, skipped: number) => void;
};

/** `refusals` say which hosts it did not reach, and why. */
export type CommandResult = CommandEnd & { refusals: string[] };

type ForTasks = { hosts: HostsPort; additionsFor: (folder: string, task: TaskState) => Promise<SandboxAdditions> };

/** Runs commands, in a sandbox wherever this machine can make one. */
export class Shell {
  private commandRunner: ChildProcess | undefined;
  private quickProbe: Promise<string | null> | undefined;
  private probe: Promise<string | null> | undefined;
  private readonly listeners = new Map<number, (message: FromCommandRunner) => void>();
  private readonly sandboxes = new Map<number, SandboxPaths>();
  private lastId = 0;

  constructor(
    private readonly commandRunnerScript: string,
    private readonly fileAccess: FileAccess,
    private readonly settings: Settings,
    private readonly forTasks?: ForTasks,
  ) {}

  /** Why commands cannot be sandboxed here, or null if they can. It is found by running one. */
  unavailableBecause(): Promise<string | null> {
    this.probe ??= this.seemsUnavailableBecause().then((why) => why ?? this.trySandbox());
    return this.probe;
  }

  /** As `unavailableBecause`, but it starts no command runner, and so can miss a rare fault. */
  seemsUnavailableBecause(): Promise<string | null> {
    this.quickProbe ??= unmetRequirement(this.settings.config.childEnv.PATH);
    return this.probe ?? this.quickProbe;
  }

  /** Whether a running command is kept from a file only by its sandbox's cover, which a new file of that name would lack. */
  isCovering(file: string): boolean {
    return [...this.sandboxes.values()].some(
      ({ read, hide, protect }) =>
        protect.includes(file) || (hide.includes(file) && read.some((folder) => isInside(folder, file))),
    );
  }

  /** Removes what the commands of a killed process left in workspaces. Call it before any command runs. */
  cleanUpAfterCrash(): void {
    removeLeftPlaceholders(this.runnerFolder);
  }

  async close(): Promise<void> {
    const { commandRunner } = this;
    if (!commandRunner?.connected) return;
    commandRunner.disconnect();
    await once(commandRunner, "exit");
  }

  async run(request: CommandRequest): Promise<CommandResult> {
    const { signal } = request;
    const { spec, top } = await this.specOf(request);
    signal.throwIfAborted();
    this.lastId += 1;
    const id = this.lastId;
    const connections = new Connections(this.forTasks?.hosts, request.sandbox?.connector);
    const ended = Promise.withResolvers<CommandEnd>();
    this.listeners.set(id, (message) => {
      switch (message.type) {
        case "started":
          return request.onStarted?.(message.covered, top);
        case "output":
          return request.onOutput?.(message.text, message.skipped);
        case "connecting":
          return void connections
            .decide(message.connection, message.host, message.port)
            .then((addresses) => this.send({ id, type: "verdict", connection: message.connection, addresses }));
        case "gaveUp":
          return connections.giveUp(message.connection);
        case "ended":
          return ended.resolve(message.result);
        case "failed":
          return ended.reject(new Error(message.error));
      }
    });
    const stop = () => this.send({ type: "stop", id });
    signal.addEventListener("abort", stop);
    this.commandRunner ??= this.startCommandRunner();
    if (spec.sandbox) this.sandboxes.set(id, spec.sandbox.paths);
    this.send({ type: "run", id, spec });
    const result = await ended.promise.finally(() => {
      this.listeners.delete(id);
      this.sandboxes.delete(id);
      connections.close();
      signal.removeEventListener("abort", stop);
    });
    const output = maskSecrets(this.settings.config, stripVTControlCharacters(result.output));
    return { ...result, output, refusals: connections.refusals };
  }

  private async specOf({ command, seconds, workspace, sandbox, signal }: CommandRequest) {
    const config = this.settings.current();
    const env = commandEnv(config, sandbox !== null);
    const spec: CommandSpec = { command, commandPath: config.commandPath, cwd: workspace, seconds, env, sandbox: null };
    if (!sandbox) return { spec, top: workspace };
    const { task, mayWrite } = sandbox;
    const additions = (task && (await this.forTasks?.additionsFor(workspace, task))) ?? {
      top: workspace,
      tmp: this.scratchFolder("probe-tmp"),
      read: [],
      env: {},
    };
    const paths = await sandboxPathsFor(
      { workspace, fileAccess: this.fileAccess, config, additions, mayWrite },
      signal,
    );
    const mayCommitForPerson = mayWrite === "filesAndGit" && !additions.checkout;
    spec.env = {
      ...env,
      ...additions.env,
      ...(!mayCommitForPerson && NO_HOOK_INSTALLS),
      ...(mayWrite !== "nothing" && additions.checkout?.cacheEnv),
    };
    spec.sandbox = { paths, tmp: additions.tmp, unixSockets: config.sandbox.unixSockets, upstream: config.proxy };
    return { spec, top: additions.top };
  }

  private trySandbox(): Promise<string | null> {
    const place = { workspace: this.scratchFolder("probe"), signal: new AbortController().signal };
    return this.run({ ...place, command: "echo ready", seconds: 20, sandbox: { mayWrite: "nothing" } }).then(
      ({ output }) => (output.trim().endsWith("ready") ? null : headline(output, 300)),
      (error: unknown) => headline(errorText(error), 300),
    );
  }

  private send(message: ToCommandRunner): void {
    this.commandRunner?.send(message, () => {});
  }

  /**
   * The command runner gets its own process group, so that it survives a kill of the server's group and can end the
   * commands.
   */
  private startCommandRunner(): ChildProcess {
    const { childEnv, certificates } = this.settings.config;
    mkdirSync(this.runnerFolder, { recursive: true });
    const child = fork(this.commandRunnerScript, {
      cwd: this.runnerFolder,
      env: { ...childEnv, ...certificates } as unknown as NodeJS.ProcessEnv,
      execArgv: [],
      detached: true,
      stdio: "ignore",
    });
    const onExit = () => {
      if (this.commandRunner !== child) return;
      this.commandRunner = undefined;
      this.cleanUpAfterCrash();
      for (const [id, listener] of this.listeners)
        listener({ id, type: "failed", error: "The process that runs commands ended, so the outcome is unknown." });
    };
    return child
      .on("message", (message: FromCommandRunner) => this.listeners.get(message.id)?.(message))
      .on("exit", onExit)
      .on("error", onExit);
  }

  private get runnerFolder(): string {
    return join(this.fileAccess.dataFolder, "shell/command-runner");
  }

  private scratchFolder(name: string): string {
    const folder = join(this.fileAccess.dataFolder, "shell", name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}
