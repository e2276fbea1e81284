import type { ProxySettings } from "@/server/config/proxy";
import type { Result } from "@/server/core/refusal";
import type { CoveredFiles } from "./covered-files";

/**
 * The paths that a sandboxed command may use, all literal. `hide` lists exceptions to `read`, and `protect` exceptions
 * to `write`. A protected path that does not exist cannot be created.
 */
export type SandboxPaths = { read: string[]; hide: string[]; write: string[]; protect: string[] };

export type SandboxSpec = {
  paths: SandboxPaths;
  /** The folder that is its `/tmp`. Commands with the same one share a loopback too. */
  tmp: string;
  unixSockets: boolean;
  upstream: ProxySettings;
};

export type CommandSpec = {
  command: string;
  cwd: string;
  /** Null for a background process, which has no time limit. */
  seconds: number | null;
  /** Its PATH is where bash and the sandbox's own programs are found. */
  env: Record<string, string>;
  /** The PATH of the command itself. */
  commandPath: string;
  sandbox: SandboxSpec | null;
};

export type CommandEnd = { output: string; exitCode: number | null; timedOut: boolean };

/** `id` names a command, and `connection` one of its attempts to reach a host. */
export type ToCommandRunner = { id: number } & (
  | { type: "run"; spec: CommandSpec }
  | { type: "stop" }
  | { type: "verdict"; connection: number; addresses: Result<string[]> }
);

export type FromCommandRunner = { id: number } & (
  | { type: "started"; covered: CoveredFiles | null }
  /** What it has printed since the last such message. Of a flood, `skipped` characters before `text` are left out. */
  | { type: "output"; text: string; skipped: number }
  | { type: "connecting"; connection: number; host: string; port: number }
  | { type: "gaveUp"; connection: number }
  | { type: "ended"; result: CommandEnd }
  | { type: "failed"; error: string }
);
