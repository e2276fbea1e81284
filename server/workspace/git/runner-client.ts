import { fork, type ChildProcess } from "node:child_process";
import { join } from "node:path";

export type RunOptions = {
  input?: string | Buffer;
  /** Read as the input, in place of `input`. */
  inputFile?: string;
  /** Gets the output, which is then not returned. */
  outputFile?: string;
  maxBytes?: number;
};

export type GitCommand = RunOptions & {
  args: string[];
  cwd: string;
  env: Record<string, string>;
  maxBytes: number;
  canStop: boolean;
};

export type GitResult = {
  output: Buffer;
  failure?: { message: string; exitCode: number | undefined; isTooLong: boolean };
};

/** With no command, it stops the one of that id. */
export type ToRunner = { id: number; command?: GitCommand };

export type FromRunner = { id: number; result: GitResult };

/** The build of `runner.ts`, which lies beside the server's. */
const SCRIPT = join(import.meta.dirname, "git-runner.js");

/** How long the runner is kept with nothing to do, since it takes memory. */
const IDLE_MS = 60_000;

/** Has the git runner run commands. That process is started for the first, and again if it has ended. */
export class GitRunner {
  private child: ChildProcess | undefined;
  private readonly waiting = new Map<number, PromiseWithResolvers<GitResult>>();
  private lastId = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  /** It resolves once git has ended, also after an abort. */
  async run(command: Omit<GitCommand, "canStop">, signal: AbortSignal | undefined): Promise<GitResult> {
    clearTimeout(this.idleTimer);
    const child = (this.child ??= this.start());
    this.lastId += 1;
    const id = this.lastId;
    const send = (message: ToRunner) => child.send(message, () => {});
    const stop = () => send({ id });
    const ended = Promise.withResolvers<GitResult>();
    this.waiting.set(id, ended);
    signal?.addEventListener("abort", stop);
    child.ref();
    send({ id, command: { ...command, canStop: signal !== undefined } });
    return ended.promise.finally(() => {
      signal?.removeEventListener("abort", stop);
      this.waiting.delete(id);
      if (this.waiting.size === 0) this.rest(child);
    });
  }

  /** An idle runner does not keep this process from ending, and after a while it ends itself. */
  private rest(child: ChildProcess): void {
    child.unref();
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      if (this.child !== child) return;
      this.child = undefined;
      child.disconnect();
    }, IDLE_MS).unref();
  }

  /** The runner gets its own process group, so that it survives a kill of the server's group. */
  private start(): ChildProcess {
    const child = fork(SCRIPT, {
      cwd: "/",
      env: {} as NodeJS.ProcessEnv,
      execArgv: [],
      serialization: "advanced",
      detached: true,
      stdio: "ignore",
    });
    child.channel?.unref();
    const onEnd = (cause: unknown) => {
      if (this.child !== child) return;
      this.child = undefined;
      for (const { reject } of this.waiting.values()) reject(new Error("The process that runs git ended.", { cause }));
    };
    return child
      .on("message", ({ id, result }: FromRunner) => this.waiting.get(id)?.resolve(result))
      .on("exit", onEnd)
      .on("error", onEnd);
  }
}
