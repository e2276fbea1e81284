/**
 * The paths that a sandboxed command may use, all literal. `hide` lists exceptions to `read`, and `protect` exceptions
 * to `write`.
 */
export type SandboxPaths = { read: string[]; hide: string[]; write: string[]; protect: string[] };

/** What commands in a folder need besides that folder. `top` is the folder, or the checkout that it is part of. */
export type SandboxAdditions = { top: string; read: string[]; write: string[]; env: Record<string, string> };

export type SandboxNetwork = { domains: string[]; unixSockets: boolean };

export type CommandSpec = {
  command: string;
  cwd: string;
  seconds: number;
  /** Its PATH is where bash and the sandbox's own programs are found. */
  env: Record<string, string>;
  /** The PATH of the command itself. */
  commandPath: string;
  sandboxPaths: SandboxPaths | null;
};

export type CommandResult = {
  output: string;
  exitCode: number | null;
  timedOut: boolean;
  /** The hosts that the sandbox kept it from, each as `sandbox.allowed_domains` would list it. */
  blockedHosts: string[];
};

export type ToCommandRunner =
  | { type: "run"; id: number; spec: CommandSpec; network: SandboxNetwork }
  | { type: "stop"; id: number };

export type FromCommandRunner = { id: number } & (
  | { type: "output"; tail: string }
  | { type: "ended"; result: CommandResult }
  | { type: "failed"; error: string }
);
