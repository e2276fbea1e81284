import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { maskSecrets, maskWindow } from "@/server/config/load";
import type { Settings } from "@/server/config/settings";
import type { CallResult } from "@/server/core/commands";
import { errorText } from "@/server/core/refusal";
import { byteLength, cutMiddle, headline } from "@/server/core/text";
import { defineAction, type ActionContext, type Tool } from "@/server/tools/tool";
import type { Fence } from "@/server/tools/workspace/file-access";
import { gitSettings } from "./git-settings";
import type { Ending, FromHost, ToHost } from "./protocol";
import { boundsFor } from "./sandbox-paths";

/** Enough for the exit code and a last line, however little room the model has. */
const SHORTEST_EXCERPT = 100;

/** Runs commands, in a sandbox wherever this machine can make one. */
export class Shell {
  private host: ChildProcess | undefined;
  private probe: Promise<string | null> | undefined;
  private readonly listeners = new Map<number, (message: FromHost) => void>();
  private lastId = 0;

  constructor(
    private readonly hostScript: string,
    private readonly fence: Fence,
    private readonly settings: Settings,
  ) {}

  /** Why commands cannot be sandboxed here, or null if they can. It is found by running one. */
  unavailableBecause(): Promise<string | null> {
    this.probe ??= this.run(
      "echo ready",
      20,
      { workspace: this.scratch("probe"), signal: new AbortController().signal, showOutput() {} },
      true,
    ).then(
      ({ output }) => (output.trim().endsWith("ready") ? null : headline(output, 300)),
      (error: unknown) => headline(errorText(error), 300),
    );
    return this.probe;
  }

  readonly tool: Tool = defineAction({
    name: "shell",
    description:
      "Runs a bash command in the workspace, with no input, and gives its output. It is usually sandboxed: it can write only in the workspace, and has no network. Whatever it starts ends with it.",
    effect: "writes",
    input: z.object({
      command: z
        .string()
        .min(1)
        .max(20_000)
        .refine((command) => !command.includes("\0"), "must not hold a NUL"),
      timeout: z.number().positive().max(3600).default(120).describe("Seconds, up to 3600"),
    }),
    assess: async ({ command }) => ({
      subject: command,
      unsandboxed: (await this.unavailableBecause()) ? true : undefined,
    }),
    propose: async ({ command }) => ({ format: "command", detail: command }),
    run: async ({ command, timeout }, context) =>
      resultOf(await this.run(command, timeout, context, !(await this.unavailableBecause())), timeout, context),
  });

  async close(): Promise<void> {
    const { host } = this;
    if (!host?.connected) return;
    host.disconnect();
    await once(host, "exit");
  }

  private async run(
    command: string,
    seconds: number,
    { workspace, signal, showOutput }: Pick<ActionContext, "workspace" | "signal" | "showOutput">,
    sandboxed: boolean,
  ): Promise<Ending> {
    const config = this.settings.current();
    const bounds = sandboxed ? await boundsFor(workspace, this.fence, config, signal) : null;
    const settings = this.scratch("settings");
    const git = bounds && (await gitSettings(settings, config.childEnv));
    bounds?.read.push(settings);
    signal.throwIfAborted();
    const id = (this.lastId += 1);
    const ended = Promise.withResolvers<Ending>();
    this.listeners.set(id, (message) => {
      if (message.type === "output") showOutput(maskWindow(config, stripVTControlCharacters(message.tail)));
      else if (message.type === "ended")
        ended.resolve({
          ...message.ending,
          output: maskSecrets(config, stripVTControlCharacters(message.ending.output)),
        });
      else ended.reject(new Error(message.error));
    });
    const stop = () => this.send({ type: "stop", id });
    signal.addEventListener("abort", stop);
    const env = { ...config.childEnv, NO_COLOR: "1", GIT_PAGER: "cat", ...git };
    this.send({
      type: "run",
      id,
      order: { command, commandPath: config.commandPath, cwd: workspace, seconds, env, bounds },
      network: config.sandbox,
    });
    return ended.promise.finally(() => {
      this.listeners.delete(id);
      signal.removeEventListener("abort", stop);
    });
  }

  private send(message: ToHost): void {
    (this.host ??= this.startHost()).send(message, () => {});
  }

  /** In a process group of its own, so that it outlives a kill of the server's for just long enough to clean up. */
  private startHost(): ChildProcess {
    const env = { ...this.settings.config.childEnv, CLAUDE_CODE_TMPDIR: "/tmp" } as unknown as NodeJS.ProcessEnv;
    const host = fork(this.hostScript, {
      cwd: this.scratch("host"),
      env,
      execArgv: [],
      detached: true,
      stdio: "ignore",
    });
    const gone = () => {
      this.host = undefined;
      for (const [id, listener] of this.listeners)
        listener({ id, type: "failed", error: "The process that runs commands ended, so the outcome is unknown." });
    };
    return host
      .on("message", (message: FromHost) => this.listeners.get(message.id)?.(message))
      .on("exit", gone)
      .on("error", gone);
  }

  private scratch(name: string): string {
    const folder = join(this.fence.dataFolder, "shell", name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}

/** The end of a command's output usually matters most, so the middle is what the model goes without. */
function resultOf(
  { output, exitCode, timedOut }: Ending,
  seconds: number,
  { signal, resultBytes }: ActionContext,
): CallResult {
  const stopped = signal.aborted && exitCode === null;
  const status = timedOut
    ? `Timed out after ${seconds} s.`
    : stopped
      ? "Interrupted while it ran."
      : exitCode === null
        ? "Killed by a signal."
        : `Exit code ${exitCode}.`;
  const whole = `${status}\n${output}`.trimEnd();
  let length = resultBytes;
  while (length > SHORTEST_EXCERPT && byteLength(cutMiddle(whole, length)) > resultBytes)
    length = Math.floor(length * 0.95);
  return { outcome: stopped ? "stopped" : exitCode === 0 ? "ok" : "error", output: cutMiddle(whole, length), whole };
}
