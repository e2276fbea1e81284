import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { IsAside, Reply, Turn } from "../model";

/** One real agent: how to point it at the scripted model, and how that model uses the agent's own tools. */
export type RealAgent = {
  /** Tiller's name for it. */
  preset: string;
  command: string;
  isAside?: IsAside;
  /** Writes its settings in a scratch home folder, and gives its environment, apart from its key. */
  setUp(home: string, modelUrl: string): Record<string, string>;
  keyVariable: string;
  /** A reply that runs a command, and that the agent asks about first. */
  shell(command: string): Reply;
  /** A reply that makes a new file of one line. */
  write(path: string, line: string): Reply;
  plan?(step: string): Reply;
  ask?(question: string, choices: string[]): Reply;
  /** The replies that start a subagent of its own and wait for it. */
  delegate?(prompt: string): Turn[];
};

export function writeSettings(home: string, path: string, content: string): void {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content);
}

export const call = (name: string, input: object): Reply => ({ calls: [[name, input]] });

export const options = (choices: string[]) => choices.map((label) => ({ label, description: `Take ${label}` }));
