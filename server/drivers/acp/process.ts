import { fork, spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { AcpCommand } from "@/server/config/acp";
import { notFound } from "@/server/config/programs";
import { endDescendants, MARKER_VARIABLE } from "./descendants";
import type { ToReaper } from "./reaper";

const STDERR_CHARACTERS = 1500;

/** Hides keys, also one that an end of the text cuts through. */
type Mask = (text: string) => string;

/** Starts agents, and sees to it that none outlives the server. */
export class AgentLauncher {
  private reaper: ChildProcess | undefined;

  constructor(
    private readonly reaperScript: string,
    private readonly mask: Mask,
  ) {}

  /** @param PATH Where the programs that end it are found. The agent has the PATH of its own command. */
  start(command: AcpCommand, cwd: string, PATH: string): AgentProcess {
    return new AgentProcess(command, cwd, PATH, this.mask, (message) => {
      if (!this.reaper?.connected) {
        const env = {} as NodeJS.ProcessEnv;
        this.reaper = fork(this.reaperScript, { env, execArgv: [], detached: true, stdio: "ignore" });
        this.reaper.on("error", () => {}); // The next message starts another.
      }
      if (this.reaper.connected) this.reaper.send(message, () => {});
    });
  }
}

export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves when the process has ended, with a phrase that says how, such as "exited with code 1". */
  readonly ended: Promise<string>;
  private readonly mark = randomUUID();
  private stderr = "";

  constructor(
    { command, args, env }: AcpCommand,
    cwd: string,
    private readonly PATH: string,
    readonly mask: Mask,
    private readonly tellReaper: (message: ToReaper) => void,
  ) {
    const marked = { ...env, [MARKER_VARIABLE]: this.mark } as unknown as NodeJS.ProcessEnv;
    const child = spawn(command, args, { cwd, env: marked, detached: true });
    this.child = child;
    tellReaper({ mark: this.mark, group: child.pid ?? null, PATH });
    this.ended = new Promise((resolve) => {
      child.on("error", (error: NodeJS.ErrnoException) =>
        resolve(
          error.code === "ENOENT"
            ? `could not be started: ${notFound(command)}`
            : `could not be started: ${error.message}.`,
        ),
      );
      const exited = () => {
        const how = child.signalCode ? `was killed by ${child.signalCode}` : `exited with code ${child.exitCode}`;
        resolve(`${how} before it had finished.${this.stderrNote}`);
      };
      // "close" may never come, since a command that the agent left behind can keep its pipes open.
      child.on("close", exited).on("exit", () => setTimeout(exited, 500).unref());
    });
    // The pipes are used last: when the server is out of file descriptors there are none, and the handler above must be
    // in place to get that error.
    child.stdin.on("error", () => {}); // Its exit says more.
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_CHARACTERS);
    });
  }

  get stderrNote(): string {
    return this.stderr.trim() && ` Its last errors:\n${this.mask(this.stderr).trim()}`;
  }

  /** Closes the agent's input, gives it `graceMs` to save its session, then kills it and all that it has started. */
  async end(graceMs: number): Promise<void> {
    const { pid, stdin } = this.child;
    if (!pid) return;
    stdin.end();
    await Promise.race([this.ended, sleep(graceMs, null, { ref: false })]);
    await endDescendants(pid, this.mark, this.PATH);
    this.tellReaper({ mark: this.mark, group: null, PATH: this.PATH });
  }
}
