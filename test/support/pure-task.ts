import { defineAgent } from "@/server/config/agent-spec";
import { observed, type Command } from "@/server/core/commands";
import { decide } from "@/server/core/decide";
import type { TaskEvent } from "@/server/core/events";
import type { Observation } from "@/server/core/observations";
import { initialState, type TaskState } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Abilities, Assignment, Author, ReplyPart, Timing } from "@/server/core/vocabulary";

export const PERSON: Author = { kind: "person", name: "Owner", id: "owner" };
export const PARENT: Author = { kind: "agent", name: "parent" };

export const assignmentWith = (fields: Partial<Assignment> = {}): Assignment => ({
  ancestors: [],
  ordinal: 0,
  name: null,
  prompt: "Go.",
  agent: defineAgent({ name: "worker" }),
  model: "test:scripted",
  runModel: null,
  priced: true,
  contextWindow: null,
  workspace: "/project",
  folder: "/project",
  isolated: false,
  context: null,
  outputSchema: null,
  limits: {},
  priority: 0,
  by: PERSON,
  private: false,
  driver: { name: "built-in", runsOn: "worker", survivesRestart: false, tiedToHost: false, answersSubagents: true },
  ...fields,
});

/** The fields of a task whose agent something else runs. No real driver has its name, which the core must not need. */
export const adopted = (can: Partial<Abilities> = {}): Pick<Assignment, "driver" | "external"> => ({
  driver: { name: "other", runsOn: "elsewhere", survivesRestart: false, tiedToHost: false, answersSubagents: false },
  external: {
    can: { steer: "step", confirm: true, interrupt: false, pause: true, resume: false, ...can },
    session: {},
  },
});

export const messageOf = (id: string, when: Timing = "next_step") =>
  ({ type: "sendMessage", id, text: `<${id}>`, when, author: PERSON }) as const;

/** A model's reply, with a call of each of the named tools. */
export function replyOf(text: string, ...tools: string[]) {
  const calls = tools.map((tool): ReplyPart => ({ type: "call", id: tool, tool, input: "{}" }));
  const parts: ReplyPart[] = [{ type: "text", text }, ...calls];
  const usage = { inputTokens: 10, outputTokens: 5, costUsd: 0.01 };
  return { type: "recordReply", parts, usage, ordered: [] as number[] } as const;
}

/** A task that is given commands through `decide` alone, with no server, database or real clock. */
export class PureTask {
  now = "2030-01-01T00:00:00.000Z";
  state: TaskState;
  readonly log: TaskEvent[];

  constructor(fields: Partial<Assignment> = {}, id = "task") {
    const created = { type: "task.created", seq: 1, at: this.now, ...assignmentWith(fields) } as const;
    this.state = initialState(id, created);
    this.log = [created];
  }

  /** A task that a worker has claimed, with its first request open. */
  static inRequest(fields?: Partial<Assignment>): PureTask {
    const task = new PureTask(fields);
    task.do({ type: "claim", host: "here" }, { type: "openStep" });
    return task;
  }

  /** An adopted task, whose driver is following it. */
  static adopted(can?: Partial<Abilities>): PureTask {
    const task = new PureTask(adopted(can));
    task.do({ type: "reopen", by: PARENT });
    return task;
  }

  /** Gives the code of the refusal, or null if the command was accepted. */
  try(command: Command): string | null {
    const decided = decide(this.state, command, this.now);
    if (decided.error) return decided.error.code;
    this.state = decided.value.task;
    this.log.push(...decided.value.events);
    return null;
  }

  /** Gives the types of the events that the commands caused. A refusal throws. */
  do(...commands: Command[]): string[] {
    const before = this.log.length;
    for (const command of commands) {
      const refused = this.try(command);
      if (refused) throw new Error(`${command.type} was refused: ${refused}`);
    }
    return this.log.slice(before).map(({ type }) => type);
  }

  observe(...seen: Observation[]): string[] {
    return this.do(...seen.map(observed));
  }

  last<T extends TaskEvent["type"]>(type: T) {
    return this.log.findLast((event): event is Extract<TaskEvent, { type: T }> => event.type === type);
  }

  /** Moves the clock on, and gives the types of the events that this caused. */
  wait(seconds: number): string[] {
    this.now = secondsAfter(this.now, seconds);
    return this.do({ type: "passTime" });
  }
}

export const OPEN_WORKTREE = {
  type: "recordFiles",
  event: { type: "worktree.opened", worktree: { folder: "/worktree", branch: "work", base: "abc" } },
} as const;

export const CLOSE_WORKTREE = {
  type: "recordFiles",
  event: { type: "worktree.closed", kept: true, note: "Saved." },
} as const;
