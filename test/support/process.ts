import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { pollDelay, until } from "./gate";

export const ROOT = resolve(import.meta.dirname, "../..");

export const TOKEN = "dummy-token-for-tests-0123456789";

/** All that a test's processes get from its environment. The test scripts set the cache, which makes starts quicker. */
export const INHERITED = { PATH: process.env.PATH, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };

/**
 * A test's server lives for seconds, which is too short for V8's optimising compilers and helper threads to pay. Without
 * them it takes about a quarter less processor time. A benchmark's server runs as a user's does.
 */
const V8_FLAGS =
  (process.env.VITEST ?? process.env.TEST_WORKER_INDEX) === undefined
    ? []
    : ["--liftoff-only", "--no-turbofan", "--no-maglev", "--single-threaded-gc", "--min-semi-space-size=16"];

const FAKE_CLOCK = new URL("fake-clock.js", import.meta.url).href;

/** The built server as a process of its own. It inherits no key and no setting from this machine. */
export class ServerProcess {
  output = "";
  url = "";
  link = "";
  /** Passed at every start. */
  flags: string[] = [];
  /** Set before the first start, for `skipTime`. */
  hasFakeClock = false;
  child: ChildProcess | undefined;
  private skippedMs = 0;
  private reviving: Promise<void> | undefined;

  constructor(
    readonly folder: string,
    readonly env: Record<string, string> = {},
    private readonly bin = resolve(ROOT, "bin/tiller.js"),
  ) {}

  get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** A restart keeps the port. Rejects with the output if the server exits instead. */
  async start(...flags: string[]): Promise<void> {
    const env = {
      ...INHERITED,
      HOME: this.folder,
      TILLER_TOKEN: TOKEN,
      ...(this.hasFakeClock && { NODE_OPTIONS: `--import=${FAKE_CLOCK}`, TEST_SKIPPED_MS: String(this.skippedMs) }),
      ...this.env,
    } as unknown as NodeJS.ProcessEnv;
    const args = [this.bin, "serve", "--port", URL.parse(this.url)?.port ?? "0", ...this.flags, ...flags];
    const child = (this.child = spawn(process.execPath, [...V8_FLAGS, ...args], {
      cwd: this.folder,
      env,
      stdio: ["ignore", "pipe", "pipe", this.hasFakeClock ? "ipc" : "ignore"],
    }));
    this.output = "";
    let closed = false;
    child.on("close", () => (closed = true));
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (data) => (this.output += String(data)));
    this.link = await until(
      "the sign-in link",
      () => {
        if (closed) throw new Error(`The server exited with ${child.exitCode}: ${this.output}`);
        return (
          this.env.TILLER_ROLE === "worker" ? /(?<=running at )http:\S+(?=\s)/ : /https?:\S+\/login#[\w-]+(?=\s)/
        ).exec(this.output)?.[0];
      },
      60,
    );
    this.url = /(?<=running at )http:\S+/.exec(this.output)?.[0] ?? "";
  }

  /** Moves the server's clock ahead, which fires each timer that is then due once. A restart keeps the clock. */
  async skipTime(seconds: number): Promise<void> {
    if (!this.child?.connected) throw new Error("Only a running server with `fakeClock` can skip time.");
    this.skippedMs += seconds * 1000;
    this.child.send(seconds * 1000);
    await once(this.child, "message");
  }

  /** Starts the server again if it has died. Callers at the same time share one start. */
  async revive(): Promise<void> {
    if (!this.isRunning) this.reviving ??= this.start().finally(() => (this.reviving = undefined));
    await (this.reviving ?? pollDelay());
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    const { child } = this;
    if (!child || !this.isRunning) return child?.exitCode ?? null;
    child.kill(signal);
    await once(child, "exit");
    return child.exitCode;
  }
}

/** Every process below this one, with its command line. */
export function descendantsOf(pid: number): { pid: number; command: string }[] {
  const { stdout } = spawnSync("ps", ["-o", "pid=,args=", "--ppid", String(pid)], { encoding: "utf8" });
  return [...stdout.matchAll(/(\d+) (.*)/g)].flatMap(([, child, command = ""]) => [
    { pid: Number(child), command },
    ...descendantsOf(Number(child)),
  ]);
}

/** A process that has ended, but that its parent has not collected, is not running. */
export const isRunning = (pid: number): boolean =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);

/** Resolves once no thread of this process or below it runs, waits for a processor or waits for the disk. Linux only. */
export async function untilQuiet(pid: number): Promise<void> {
  const pids = [pid, ...descendantsOf(pid).map((each) => each.pid)].join();
  // One look reads the threads one after another, so it can miss work that passes between two of them.
  let quietLooks = 0;
  await until("the processes to go quiet", () => {
    const { stdout } = spawnSync("ps", ["-L", "-o", "stat=", "-p", pids], { encoding: "utf8" });
    quietLooks = /^[RD]/m.test(stdout) ? 0 : quietLooks + 1;
    return quietLooks === 3;
  });
}
