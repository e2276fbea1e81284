// The process that starts every git command. Starting a program copies the page tables of its parent, so in the large
// server each start would stop the event loop for several times as long as git then runs.
import { execa } from "execa";
import type { FromRunner, GitCommand, GitResult, ToRunner } from "./runner-client";

const TIMEOUT_MS = 600_000;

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

async function run(command: GitCommand, cancelSignal: AbortSignal): Promise<GitResult> {
  const { args, cwd, env, input, inputFile, outputFile, maxBytes } = command;
  const result = await execa("git", args, {
    cwd,
    env,
    extendEnv: false,
    input,
    inputFile,
    stdin: (input ?? inputFile) === undefined ? "ignore" : "pipe",
    stdout: outputFile ? { file: outputFile } : "pipe",
    buffer: { stdout: !outputFile },
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: maxBytes,
    timeout: TIMEOUT_MS,
    cancelSignal,
    cleanup: false,
    reject: false,
  });
  const output = bufferOf(result.stdout);
  if (!result.failed) return { output };
  const why = result.code === "ENOENT" ? `git is not installed, or ${cwd} is gone.` : result.shortMessage;
  const message = bufferOf(result.stderr).toString().trim() || why || "";
  return { output, failure: { message, exitCode: result.exitCode, isTooLong: result.isMaxBuffer } };
}

const bufferOf = (bytes: unknown): Buffer =>
  bytes instanceof Uint8Array ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : Buffer.alloc(0);
