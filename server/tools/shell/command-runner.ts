// The command runner: the child process that runs the shell tool's commands. It is apart from the server so that it has
// no keys, so that the sandbox's file scans never stall a request, and so that it can end every command when the server
// is killed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { rgPath } from "@vscode/ripgrep";
import { LIMITS } from "@/server/core/limits";
import { errorText } from "@/server/core/refusal";
import type {
  SandboxPaths,
  CommandResult,
  FromCommandRunner,
  SandboxNetwork,
  CommandSpec,
  ToCommandRunner,
} from "./protocol";

const TAIL_CHARACTERS = 4000;
const TAIL_MS = 100;
/** Leaves room for characters of several bytes. */
const KEPT_CHARACTERS = LIMITS.resultBytesStored / 4;
const NAMED_HOSTS = 10;

/** Takes the command and its PATH from the environment, so that neither applies before the sandbox is in place. */
const LAUNCH = [
  'set -- "$TILLER_COMMAND"',
  'export PATH="$TILLER_PATH"',
  "unset TILLER_COMMAND TILLER_PATH",
  'exec "$BASH" -c "$1" bash',
].join("; ");

const running = new Map<number, { controller: AbortController; done: Promise<void> }>();
let initialised: Promise<void> | undefined;

const sendToServer = (message: FromCommandRunner) => process.connected && process.send?.(message);

async function sandboxScript(
  commandId: string,
  { read, hide, write, protect }: SandboxPaths,
  network: SandboxNetwork,
): Promise<string> {
  const literal = (paths: string[]) => paths.map((path) => ({ path, literal: true as const }));
  const config = {
    network: { allowedDomains: network.domains, deniedDomains: [], allowAllUnixSockets: network.unixSockets },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    ripgrep: { command: rgPath },
  };
  initialised ??= SandboxManager.initialize(config);
  await initialised;
  SandboxManager.updateConfig(config);
  const proxySockets = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()].filter(
    (path) => path !== undefined,
  );
  const filesystem = {
    denyRead: ["/", ...literal(hide)],
    allowRead: literal([...read, ...proxySockets]),
    allowWrite: literal(write),
    denyWrite: literal(protect),
  };
  const wrapped = await SandboxManager.wrapWithSandbox(LAUNCH, "bash", { filesystem }, undefined, { commandId });
  // Node's own pipes are sockets, which a command cannot open as /dev/stderr.
  return `set -o pipefail; (${wrapped}) 2>&1 | cat`;
}

function blockedHostsOf(commandId: string): string[] {
  const hosts = SandboxManager.getSandboxViolationStore()
    .getViolationsForCommand(commandId)
    .flatMap(({ line }) => /^deny network-outbound ([\w.-]+:\d+) \(host is not on/.exec(line)?.[1] ?? [])
    .map((host) => host.replace(/:(80|443)$/, ""));
  return [...new Set(hosts)].slice(0, NAMED_HOSTS);
}

/** Keeps the start and the end of any amount of output. */
class OutputBuffer {
  private start = "";
  private end = "";
  private dropped = 0;

  add(text: string): void {
    if (this.start.length < KEPT_CHARACTERS / 2) this.start += text;
    else this.end += text;
    if (this.end.length < KEPT_CHARACTERS) return;
    this.dropped += this.end.length - KEPT_CHARACTERS / 2;
    this.end = this.end.slice(-KEPT_CHARACTERS / 2);
  }

  get tail(): string {
    return (this.start.slice(-TAIL_CHARACTERS) + this.end.slice(-TAIL_CHARACTERS)).slice(-TAIL_CHARACTERS);
  }

  get text(): string {
    return this.start + (this.dropped > 0 ? `\n[Cut here: ${this.dropped} characters left out.]\n` : "") + this.end;
  }
}

async function run(
  id: number,
  { command, commandPath, cwd, seconds, env, sandboxPaths }: CommandSpec,
  network: SandboxNetwork,
  stop: AbortSignal,
): Promise<CommandResult> {
  // oxlint-disable-next-line node/no-process-env -- the sandbox's library looks up its programs there
  process.env.PATH = env.PATH;
  const commandId = `command-${id}`;
  const script = sandboxPaths ? await sandboxScript(commandId, sandboxPaths, network) : LAUNCH;
  const output = new OutputBuffer();
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  let shown = "";
  const ticker = setInterval(() => {
    if (output.tail === shown) return;
    shown = output.tail;
    sendToServer({ id, type: "output", tail: shown });
  }, TAIL_MS);
  try {
    stop.throwIfAborted();
    // In a process group of its own. A sandbox also has its own process namespace, which nothing can leave.
    const child = spawn("bash", ["-c", script], {
      cwd,
      env: { ...env, TILLER_COMMAND: command, TILLER_PATH: commandPath } as unknown as NodeJS.ProcessEnv,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const streams = [child.stdout, child.stderr];
    for (const stream of streams) stream.setEncoding("utf8").on("data", (text: string) => output.add(text));
    for (const signal of [stop, timeout])
      signal.addEventListener("abort", () => child.exitCode === null && child.kill("SIGKILL"));
    child.on("exit", () => {
      killGroup(child.pid);
      // A process that left the group could keep the pipes open for ever.
      setTimeout(() => streams.forEach((stream) => stream.destroy()), 500).unref();
    });
    await once(child, "close");
    return {
      output: output.text,
      exitCode: child.exitCode,
      timedOut: timeout.aborted && child.exitCode === null,
      blockedHosts: blockedHostsOf(commandId),
    };
  } finally {
    clearInterval(ticker);
    if (sandboxPaths) SandboxManager.cleanupAfterCommand();
  }
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing was left in it.
  }
}

process.on("message", (message: ToCommandRunner) => {
  const { id } = message;
  if (message.type === "stop") return running.get(id)?.controller.abort();
  const controller = new AbortController();
  const done = run(id, message.spec, message.network, controller.signal).then(
    (result) => sendToServer({ id, type: "ended", result }),
    (error: unknown) => sendToServer({ id, type: "failed", error: errorText(error) }),
  );
  running.set(id, { controller, done: done.then(() => void running.delete(id)) });
});

async function shutDown(): Promise<void> {
  for (const { controller } of running.values()) controller.abort();
  await Promise.all([...running.values()].map(({ done }) => done));
  await SandboxManager.reset();
}

process.on("disconnect", () => void shutDown().finally(() => process.exit(0)));
