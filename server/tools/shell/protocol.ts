/** What a sandboxed command may reach. Every entry is a literal path. */
export type Bounds = { read: string[]; hide: string[]; write: string[]; protect: string[] };

export type Network = { domains: string[]; unixSockets: boolean };

export type Order = {
  command: string;
  cwd: string;
  seconds: number;
  /** Its PATH is where bash and the sandbox's own programs are found. */
  env: Record<string, string>;
  /** The PATH of the command itself. */
  commandPath: string;
  bounds: Bounds | null;
};

export type Ending = { output: string; exitCode: number | null; timedOut: boolean };

export type ToHost = { type: "run"; id: number; order: Order; network: Network } | { type: "stop"; id: number };

export type FromHost = { id: number } & (
  | { type: "output"; tail: string }
  | { type: "ended"; ending: Ending }
  | { type: "failed"; error: string }
);
