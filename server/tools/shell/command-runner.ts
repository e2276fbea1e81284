// The command runner: the child process that runs the shell tool's commands. It is apart from the server so that it has
// no keys, so that the sandbox's file scans never stall a request, and so that it can end every command when the server
// is killed.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { errorText, refuse, type Result } from "@/server/core/refusal";
import { TimeLimit } from "@/server/tools/time-limit";
import { coveredFilesOf } from "./covered-files";
import { RecentOutput, WholeOutput } from "./output-buffers";
import type { CommandEnd, CommandSpec, FromCommandRunner, ToCommandRunner } from "./protocol";
import { sandboxScript } from "./sandbox-script";
import { closeNetworks, type Reach } from "./task-network";

const OUTPUT_MS = 100;

/** Takes the command and its PATH from the environment, so that neither applies before the sandbox is in place. */
const LAUNCH = [
  'set -- "$TILLER_COMMAND"',
  'export PATH="$TILLER_PATH"',
  "unset TILLER_COMMAND TILLER_PATH",
  'exec "$BASH" -c "$1" bash',
].join("; ");

/** Ends the script's process group if this process is killed, which closes the script's input. */
const DIE_WITH_RUNNER = "exec 3<&0 </dev/null; ({ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &); exec 3<&-";

const running = new Map<number, { controller: AbortController; done: Promise<void> }>();
const awaitedVerdicts = new Map<number, (addresses: Result<string[]>) => void>();
let connections = 0;

const sendToServer = (message: FromCommandRunner) => process.connected && process.send?.(message);

/** Has the server decide on one connection of a command. */
function askServer(id: number, host: string, port: number, signal: AbortSignal): Promise<Result<string[]>> {
  connections += 1;
  const connection = connections;
  const verdict = Promise.withResolvers<Result<string[]>>();
  function giveUp(): void {
    sendToServer({ id, type: "gaveUp", connection });
    verdict.resolve(refuse("stale", "The client has gone."));
  }
  awaitedVerdicts.set(connection, verdict.resolve);
  signal.addEventListener("abort", giveUp);
  sendToServer({ id, type: "connecting", connection, host, port });
  return verdict.promise.finally(() => {
    awaitedVerdicts.delete(connection);
    signal.removeEventListener("abort", giveUp);
  });
}

async function run(id: number, spec: CommandSpec, stop: AbortSignal): Promise<CommandEnd> {
  // oxlint-disable-next-line node/no-process-env -- the sandbox's library looks up its programs there
  process.env.PATH = spec.env.PATH;
  const cleanUps: (() => void)[] = [];
  let limit: TimeLimit | undefined;
  const reach: Reach = (host, port, signal) => {
    const verdict = askServer(id, host, port, signal);
    return limit?.pausedFor(verdict) ?? verdict;
  };
  try {
    const { script, env } = spec.sandbox
      ? await sandboxScript(LAUNCH, { id, reach, cleanUps }, spec.sandbox)
      : { script: LAUNCH, env: {} };
    stop.throwIfAborted();
    limit = new TimeLimit(spec.seconds);
    sendToServer({ id, type: "started", covered: spec.sandbox && coveredFilesOf(spec.sandbox.paths) });
    const { output, exitCode } = await runScript(id, script, { ...spec, env: { ...spec.env, ...env } }, [
      stop,
      limit.signal,
    ]);
    return { output, exitCode, timedOut: limit.signal.aborted && exitCode === null };
  } finally {
    limit?.cancel();
    for (const cleanUp of cleanUps.toReversed()) cleanUp();
  }
}

async function runScript(
  id: number,
  script: string,
  { command, commandPath, cwd, env }: CommandSpec,
  stops: AbortSignal[],
) {
  const whole = new WholeOutput();
  const recent = new RecentOutput();
  function sendOutput(): void {
    const unread = recent.takeUnread();
    if (unread.text) sendToServer({ id, type: "output", ...unread });
  }
  // In a process group of its own. A sandbox also has its own process namespace, which nothing can leave.
  const child = spawn("bash", ["--norc", "-c", `${DIE_WITH_RUNNER}; ${script}`], {
    cwd,
    env: { ...env, TILLER_COMMAND: command, TILLER_PATH: commandPath } as unknown as NodeJS.ProcessEnv,
    detached: true,
  });
  const streams = [child.stdout, child.stderr];
  for (const stream of streams)
    stream.setEncoding("utf8").on("data", (text: string) => {
      whole.add(text);
      recent.add(text);
    });
  for (const signal of stops) signal.addEventListener("abort", () => child.exitCode === null && child.kill("SIGKILL"));
  child.on("exit", () => {
    killGroup(child.pid);
    // A process that left the group could keep the pipes open for ever.
    setTimeout(() => streams.forEach((stream) => stream.destroy()), 500).unref();
  });
  const ticker = setInterval(sendOutput, OUTPUT_MS);
  await once(child, "close").finally(() => clearInterval(ticker));
  sendOutput();
  return { output: whole.text, exitCode: child.exitCode };
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing was left in it.
  }
}

rmSync("sockets", { recursive: true, force: true });
mkdirSync("sockets", { mode: 0o700 });

process.on("message", (message: ToCommandRunner) => {
  const { id } = message;
  if (message.type === "stop") return running.get(id)?.controller.abort();
  if (message.type === "verdict") return awaitedVerdicts.get(message.connection)?.(message.addresses);
  const controller = new AbortController();
  const done = run(id, message.spec, controller.signal).then(
    (result) => sendToServer({ id, type: "ended", result }),
    (error: unknown) => sendToServer({ id, type: "failed", error: errorText(error) }),
  );
  running.set(id, { controller, done: done.then(() => void running.delete(id)) });
});

async function shutDown(): Promise<void> {
  for (const { controller } of running.values()) controller.abort();
  await Promise.all([...running.values()].map(({ done }) => done));
  closeNetworks();
}

process.on("disconnect", () => void shutDown().finally(() => process.exit(0)));
