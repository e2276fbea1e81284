import { channel } from "node:diagnostics_channel";
import { GitRunner, type RunOptions } from "./runner-client";

// Git runs outside the sandbox here, and a repository's configuration can name programs. An agent may have written
// that configuration, or the script that it names. So a command either reads no working file, and has its few ways of
// starting a program turned off, or it reads files and never sees that configuration.

export type GitSetting = [key: string, value: string];

const ALWAYS: GitSetting[] = [
  ["core.hooksPath", "/dev/null"],
  ["hook.reference-transaction.enabled", "false"],
  ["core.fsmonitor", "false"],
  ["core.splitIndex", "false"],
  ["core.fsync", "objects,reference,index"],
  ["core.fsyncMethod", "batch"],
  ["safe.bareRepository", "explicit"],
];

/** With no protocol allowed, a missing object starts no fetch, and so no program that a remote names. */
const ALWAYS_ENV = { GIT_ALLOW_PROTOCOL: "", GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", LC_ALL: "C" };

/** Keeps the user's and the system's configuration from a command. */
export const NO_CONFIGURATION = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Announced with its arguments around every command. Only tests listen, and the crash tests kill the process there. */
const FAULT_POINTS = { before: channel("tiller:before-git"), after: channel("tiller:after-git") };

type Place = { cwd: string; env: Record<string, string>; settings: GitSetting[]; signal?: AbortSignal };

const runner = new GitRunner();

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number | undefined,
    readonly output: Buffer,
    readonly isTooLong: boolean,
  ) {
    super(message);
  }
}

/** Paths as git's `-z --stdin` takes them. */
export const nulSeparated = (paths: Iterable<string>): string => [...paths].map((path) => `${path}\0`).join("");

export const splitAtNuls = (bytes: Buffer): string[] => bytes.toString().split("\0").slice(0, -1);

/** Git, bound to a folder, an environment and settings. */
export class Git {
  constructor(private readonly place: Place) {}

  /** The same git with more variables and settings, or with another folder or signal. */
  with({ env, settings = [], ...rest }: Partial<Place>): Git {
    const { place } = this;
    return new Git({ ...place, ...rest, env: { ...place.env, ...env }, settings: [...place.settings, ...settings] });
  }

  /** For a command that must not be stopped halfway. */
  get unstoppable(): Git {
    return this.with({ signal: undefined });
  }

  async bytes(args: string[], { maxBytes = MOST_OUTPUT_BYTES, ...streams }: RunOptions = {}): Promise<Buffer> {
    const { cwd, env, settings, signal } = this.place;
    signal?.throwIfAborted();
    const flags = [...settings, ...ALWAYS].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    FAULT_POINTS.before.publish(args);
    const command = { ...streams, args: [...flags, ...args], cwd, env: { ...env, ...ALWAYS_ENV }, maxBytes };
    const { output, failure } = await runner.run(command, signal);
    FAULT_POINTS.after.publish(args);
    if (!failure) return output;
    signal?.throwIfAborted();
    throw new GitError(failure.message, failure.exitCode, output, failure.isTooLong);
  }

  /** What the command printed, without its last line break. */
  async text(args: string[], input?: string | Buffer): Promise<string> {
    return (await this.bytes(args, { input })).toString().replace(/\n$/, "");
  }

  /** For a command with `-z`. */
  async list(args: string[], input?: string): Promise<string[]> {
    return splitAtNuls(await this.bytes(args, { input }));
  }

  /** For a command that says no by its exit code, which gives null. */
  async ask(args: string[], input?: string): Promise<string | null> {
    return this.text(args, input).catch((error: unknown) => {
      if (error instanceof GitError && error.exitCode !== undefined) return null;
      throw error;
    });
  }
}
