import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { maskSecrets, maskOutputTail } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import { errorText } from "@/server/core/refusal";
import { headline } from "@/server/core/text";
import type { FileAccess } from "@/server/tools/workspace/file-access";
import type { CommandResult, FromCommandRunner, SandboxAdditions, ToCommandRunner } from "./protocol";
import { sandboxPathsFor } from "./sandbox-paths";

/** Runs commands, in a sandbox wherever this machine can make one. */
export class Shell {
  private commandRunner: ChildProcess | undefined;
  private probe: Promise<string | null> | undefined;
  private readonly listeners = new Map<number, (message: FromCommandRunner) => void>();
  private lastId = 0;

  constructor(
    private readonly commandRunnerScript: string,
    private readonly fileAccess: FileAccess,
    private readonly settings: Settings,
    private readonly additionsFor?: (folder: string) => Promise<SandboxAdditions>,
  ) {}

  /** Why commands cannot be sandboxed here, or null if they can. It is found by running one. */
  unavailableBecause(): Promise<string | null> {
    this.probe ??= this.run(
      "echo ready",
      20,
      { workspace: this.scratchFolder("probe"), signal: new AbortController().signal, showOutput() {} },
      true,
    ).then(
      ({ output }) => (output.trim().endsWith("ready") ? null : headline(output, 300)),
      (error: unknown) => headline(errorText(error), 300),
    );
    return this.probe;
  }

  async close(): Promise<void> {
    const { commandRunner } = this;
    if (!commandRunner?.connected) return;
    commandRunner.disconnect();
    await once(commandRunner, "exit");
  }

  async run(
    command: string,
    seconds: number,
    { workspace, signal, showOutput }: { workspace: string; signal: AbortSignal; showOutput: (tail: string) => void },
    sandboxed: boolean,
  ): Promise<CommandResult> {
    const config = this.settings.current();
    const additions = sandboxed ? await this.additionsFor?.(workspace) : undefined;
    const sandboxPaths = sandboxed
      ? await sandboxPathsFor(workspace, this.fileAccess, config, signal, additions)
      : null;
    signal.throwIfAborted();
    this.lastId += 1;
    const id = this.lastId;
    const ended = Promise.withResolvers<CommandResult>();
    this.listeners.set(id, (message) => {
      if (message.type === "output") showOutput(maskOutputTail(config, stripVTControlCharacters(message.tail)));
      else if (message.type === "ended")
        ended.resolve({
          ...message.result,
          output: maskSecrets(config, stripVTControlCharacters(message.result.output)),
        });
      else ended.reject(new Error(message.error));
    });
    const stop = () => this.send({ type: "stop", id });
    signal.addEventListener("abort", stop);
    const env = { ...config.childEnv, NO_COLOR: "1", GIT_PAGER: "cat", ...additions?.env };
    this.send({
      type: "run",
      id,
      spec: { command, commandPath: config.commandPath, cwd: workspace, seconds, env, sandboxPaths },
      network: config.sandbox,
    });
    return ended.promise.finally(() => {
      this.listeners.delete(id);
      signal.removeEventListener("abort", stop);
    });
  }

  private send(message: ToCommandRunner): void {
    this.commandRunner ??= this.startCommandRunner();
    this.commandRunner.send(message, () => {});
  }

  /**
   * The command runner gets its own process group, so that it survives a kill of the server's group and can end the
   * commands.
   */
  private startCommandRunner(): ChildProcess {
    const env = { ...this.settings.config.childEnv, CLAUDE_CODE_TMPDIR: "/tmp" } as unknown as NodeJS.ProcessEnv;
    const child = fork(this.commandRunnerScript, {
      cwd: this.scratchFolder("command-runner"),
      env,
      execArgv: [],
      detached: true,
      stdio: "ignore",
    });
    const onExit = () => {
      this.commandRunner = undefined;
      for (const [id, listener] of this.listeners)
        listener({ id, type: "failed", error: "The process that runs commands ended, so the outcome is unknown." });
    };
    return child
      .on("message", (message: FromCommandRunner) => this.listeners.get(message.id)?.(message))
      .on("exit", onExit)
      .on("error", onExit);
  }

  private scratchFolder(name: string): string {
    const folder = join(this.fileAccess.dataFolder, "shell", name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}
