import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Rig } from "./rig";

/** The environment of a server that keeps a trace. */
export const TRACED = { NODE_OPTIONS: `--import=${new URL("trace.js", import.meta.url).href}` };

type Entry = { kind: "git"; args: string[] } | { kind: "checkpoint" | "stall"; ms: number };

/** The git commands that a server ran, and the milliseconds of its checkpoints and of its event loop's stalls. */
export type Trace = { git: string[][]; checkpoints: number[]; stalls: number[] };

/** Gives the way to learn what a traced server has done from now on. */
export function traceFromNow({ folder }: Rig): () => Trace {
  const file = join(folder, "trace");
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []);
  const start = lines().length;
  return () => {
    const entries = lines()
      .slice(start)
      .map((line) => JSON.parse(line) as Entry);
    const timesOf = (kind: string) =>
      entries.flatMap((entry) => (entry.kind === kind && "ms" in entry ? entry.ms : []));
    return {
      git: entries.flatMap((entry) => (entry.kind === "git" ? [entry.args] : [])),
      checkpoints: timesOf("checkpoint"),
      stalls: timesOf("stall"),
    };
  };
}
