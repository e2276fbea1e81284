// The process that starts every git command. Starting a program copies the page tables of its parent, so in the large
// server each start would stop the event loop for several times as long as git then runs.
import { spawn } from "node:child_process";
import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import type { FromRunner, GitCommand, GitResult, ToRunner } from "./runner-client";

const TIMEOUT_MS = 600_000;

/** How long a command that is stopped has to remove its lock files and end. */
const GRACE_MS = 5000;

const stoppers = new Map<number, AbortController>();

process.on("message", (message: ToRunner) => {
  if (message.command) void answer(message.id, message.command);
  else stoppers.get(message.id)?.abort();
});

// When the server dies, a command that may be stopped must not go on beside the next server's. The others finish, so
// that they leave no file half written, and no lock in a person's repository.
process.on("disconnect", () => {
  for (const stopper of stoppers.values()) stopper.abort();
});

async function answer(id: number, command: GitCommand): Promise<void> {
  const stopper = new AbortController();
  if (command.canStop) stoppers.set(id, stopper);
  const result = await run(command, stopper.signal).catch((error: unknown) => ({
    output: Buffer.alloc(0),
    failure: { message: String(error), exitCode: undefined, isTooLong: false },
  }));
  stoppers.delete(id);
  process.send?.({ id, result } satisfies FromRunner, () => {});
}

/** This does without execa, whose own work for each command costs about as much as git's. */
async function run(command: GitCommand, signal: AbortSignal): Promise<GitResult> {
  const { args, cwd, env, input, inputFile, outputFile, maxBytes } = command;
  await using source = inputFile ? await open(inputFile) : null;
  await using sink = outputFile ? await open(outputFile, "w") : null;
  const git = spawn("git", args, {
    cwd,
    env: env as NodeJS.ProcessEnv,
    stdio: [source?.fd ?? (input === undefined ? "ignore" : "pipe"), sink?.fd ?? "pipe", "pipe"],
  });
  const stopped: { why?: string; isTooLong: boolean; force?: NodeJS.Timeout } = { isTooLong: false };
  function stop(why: string): void {
    stopped.why ??= why;
    git.kill();
    stopped.force ??= setTimeout(() => git.kill("SIGKILL"), GRACE_MS);
  }

  function collect(stream: Readable | null): Buffer[] {
    const chunks: Buffer[] = [];
    let room = maxBytes;
    stream?.on("data", (chunk: Buffer) => {
      chunks.push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room >= 0) return;
      stopped.isTooLong = true;
      stop(`It printed over ${maxBytes} bytes.`);
      stream.destroy();
    });
    return chunks;
  }

  const timeout = setTimeout(() => stop("It ran out of time."), TIMEOUT_MS);
  const cancel = () => stop("It was stopped.");
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  git.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    stopped.why ??= code === "ENOENT" ? `git is not installed, or ${cwd} is gone.` : message;
  });
  // Git may end without reading all of its input.
  git.stdin?.on("error", () => {}).end(input);
  const stdout = collect(git.stdout);
  const stderr = collect(git.stderr);
  const code = await new Promise<number | null>((resolve) => git.on("close", resolve));
  clearTimeout(timeout);
  clearTimeout(stopped.force);

  const output = Buffer.concat(stdout);
  if (code === 0 && !stopped.isTooLong) return { output };
  const why = stopped.why ?? `git ${git.signalCode ? `was killed by ${git.signalCode}` : `exited with ${code}`}.`;
  const message = Buffer.concat(stderr).toString().trim() || why;
  const exitCode = code !== null && code > 0 ? code : undefined;
  return { output, failure: { message, exitCode, isTooLong: stopped.isTooLong } };
}
