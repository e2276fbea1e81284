import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Abilities } from "@/server/core/vocabulary";
import type { Subject } from "../contract";
import type { IsSideRequest, Reply, Turn } from "../model";

/** One real agent: how to point it at the scripted model, and how that model uses the agent's own tools. */
export type RealAgent = Pick<Subject, "hidesCalls" | "ask"> & {
  /** Tiller's name for it. */
  preset: string;
  command: string;
  can: Abilities;
  neverAsks?: boolean;
  reportsCost?: boolean;
  hidesReasoning?: boolean;
  /** What tiller.yaml gives it, so that it edits without asking. */
  editing?: { mode: string; args?: string[] };
  isSideRequest?: IsSideRequest;
  /** Writes its settings in a scratch home folder, and gives its environment. None of it concerns approvals. */
  setUp(home: string, modelUrl: string, signedIn: boolean): Record<string, string>;
  /** Its task's error when it is not signed in. */
  signedOut: RegExp;
  /** The requests of a turn whose tokens it reports. */
  counts: "all" | "last" | "none";
  /** A reply that runs a command, and that the agent asks about first. */
  shell(command: string): Reply;
  /** A reply that makes a new file of one line. */
  write(path: string, line: string): Reply;
  plan?: (step: string) => Reply;
  /** The replies that start a subagent of its own, and wait for it unless it is to work in the background. */
  delegate?: (prompt: string, background: boolean) => Turn[];
};

export function writeSettings(home: string, path: string, content: string): void {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content);
}

export const KEY = "dummy-key";

export const call = (name: string, input: object): Reply => ({ calls: [[name, input]] });

export const options = (choices: string[]) => choices.map((label) => ({ label, description: `Take ${label}` }));
