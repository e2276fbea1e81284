import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import koffi from "koffi";
import { onTestFinished } from "vitest";
import type { Task } from "@/server/core/shapes";
import { until } from "./gate";
import type { ScriptedTask, Rig, RigOptions } from "./rig";

/** The folder does not exist when the server starts. */
export const WATCHING: RigOptions = { config: () => ({ gptme: { logs: "~/logs" } }) };

const flock = koffi.load(null).func("int flock(int, int)");

let clock = Date.now();

export const line = (role: string, content: string, more: object = {}): string =>
  `${JSON.stringify({ role, content, timestamp: new Date((clock += 1)).toISOString().slice(0, -1), ...more })}\n`;

export const block = (tool: string, body: string): string => `\`\`\`${tool}\n${body}\n\`\`\``;

type Options = { parent?: Folder; tools?: string[]; meta?: object; before?: string };

type Queued = { content: string; steer?: boolean };

/** A conversation in gptme's format, for which the test plays gptme's part. It starts open, with its prompt logged. */
export class Folder {
  readonly scripted: ScriptedTask;
  readonly path: string;
  private readonly locks = new Map<string, number>();

  constructor(rig: Rig, { parent, tools = ["shell", "subagent"], meta = {}, before = "" }: Options = {}) {
    this.scripted = rig.plan();
    const { key, prompt } = this.scripted;
    this.path = join(rig.folder, "logs", parent ? `subagent-${key}-abcd` : key);
    mkdirSync(this.path, { recursive: true });
    if (parent)
      this.write("subagent-meta.json", JSON.stringify({ agent_id: key, prompt, parent_logdir: parent.path, ...meta }));
    else this.write("config.toml", `[chat]\nmodel = "local/qwen"\ntools = ${JSON.stringify(tools)}\n`);
    this.open();
    this.append(line("system", "You are gptme.", { hide: true }), before, line("user", prompt));
    onTestFinished(() => [...this.locks.keys()].forEach((name) => this.unlock(name)));
  }

  open(): void {
    this.lock(".lock");
    this.write(".lock", String(process.pid));
    rmSync(join(this.path, "prompt-queue-closed"), { force: true });
  }

  /** As a subagent's thread ends: its process lives on, and keeps the lock. */
  close(): void {
    this.write("prompt-queue-closed", "");
  }

  die(): void {
    this.unlock(".lock");
  }

  /** Gives its answer, and exits. */
  complete(answer = "Done."): void {
    this.append(
      line("assistant", block("complete", answer)),
      line("system", "Task complete. Autonomous session finished."),
    );
    this.close();
    this.die();
  }

  lock(name: string): void {
    const descriptor = openSync(join(this.path, name), "a");
    flock(descriptor, 2);
    this.locks.set(name, descriptor);
  }

  unlock(name: string): void {
    const descriptor = this.locks.get(name);
    if (descriptor !== undefined) closeSync(descriptor);
    this.locks.delete(name);
  }

  append(...text: string[]): void {
    appendFileSync(join(this.path, "conversation.jsonl"), text.join(""));
  }

  write(name: string, text: string): void {
    writeFileSync(join(this.path, name), text);
  }

  read(name: string): string {
    return existsSync(join(this.path, name)) ? readFileSync(join(this.path, name), "utf8") : "";
  }

  /** The queue's records, once there are that many. */
  queued(count = 1): Promise<Queued[]> {
    return until(`${count} in the queue`, () => {
      const lines = this.read("prompt-queue.jsonl").split("\n").slice(0, -1);
      return lines.length >= count && lines.map((each) => JSON.parse(each) as Queued);
    });
  }

  /** Moves the queue's records to the log. */
  async drain(count = 1): Promise<Queued[]> {
    const records = await this.queued(count);
    rmSync(join(this.path, "prompt-queue.jsonl"));
    this.append(...records.map(({ content }) => line("user", content.trim())));
    return records;
  }

  /** What its task shows, a line for each reply, call, result and input. */
  async transcript(): Promise<string[]> {
    return (await this.scripted.events()).flatMap((event) => {
      if (event.type === "reply.recorded")
        return event.parts.map((part) => `${part.type}: ${"text" in part && part.text}`);
      if (event.type === "call.observed") return `${event.tool}: ${event.input}`;
      if (event.type === "call.finished") return `${event.outcome}: ${event.output}`;
      return event.type === "input.observed" ? `input: ${event.text}` : [];
    });
  }

  /** Logs a reply, and waits until the task shows it. */
  async say(text: string): Promise<void> {
    this.append(line("assistant", text));
    await this.shows(text);
  }

  async shows(text: string): Promise<void> {
    await until(`"${text}" to show`, async () => (await this.transcript()).includes(`text: ${text}`));
  }
}

/** The prompts of all tasks, after a whole search of the folder that began after this call. */
export async function promptsIn(rig: Rig): Promise<string[]> {
  const markers: string[] = [];
  while (markers.length < 2) markers.push((await new Folder(rig).scripted.task()).prompt);
  return (await rig.list<Task>("/tasks")).map(({ prompt }) => prompt).filter((prompt) => !markers.includes(prompt));
}
