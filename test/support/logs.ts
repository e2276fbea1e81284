// Builds logs and task summaries by hand, for the tests of pure code.
import type { Log } from "@/server/core/entries";
import type { NewEvent, TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import type { Stretch } from "@/server/core/reports";
import type { TaskSummary } from "@/server/core/shapes";
import type { Author, ReplyPart } from "@/server/core/vocabulary";

export const OWNER: Author = { kind: "person", name: "Owner" };

export const USAGE = { inputTokens: 10, outputTokens: 2, costUsd: null };

/** That many seconds after a fixed moment. */
export const second = (seconds: number): string => new Date(Date.UTC(2027, 0, 1, 0, 0, seconds)).toISOString();

/** Numbers events from 1. Each happens at the second of its number. */
export const numbered = (facts: NewEvent[]): TaskEvent[] =>
  facts.map((fact, index) => ({ ...fact, seq: index + 1, at: second(index + 1) }));

export const opened = (step: number, more: Partial<Extract<NewEvent, { type: "step.opened" }>> = {}): NewEvent => ({
  type: "step.opened",
  step,
  attempt: 1,
  messageIds: [],
  notices: [],
  wrapUp: false,
  ...more,
});

export function replied(step: number, text: string, ...tools: string[]): NewEvent {
  const calls = tools.map((tool): ReplyPart => ({ type: "call", id: "call_0", tool, input: "{}" }));
  return { type: "reply.recorded", step, parts: [{ type: "text", text }, ...calls], usage: USAGE, ordered: [] };
}

/** The message's text is its id. */
export const queued = (id: string): NewEvent => ({
  type: "message.queued",
  id,
  text: id,
  when: "next_step",
  author: OWNER,
});

/** A log of steps that each deliver one message. Step n is the events 4n - 3 to 4n, and opens at the second of them. */
export const steps = (count: number): TaskEvent[] =>
  numbered(
    Array.from({ length: count }, (_, index) => index + 1).flatMap((step): NewEvent[] => [
      queued(`m${step}`),
      opened(step, { messageIds: [`m${step}`] }),
      replied(step, `Reply ${step}.`),
      { type: "message.delivered", ids: [`m${step}`] },
    ]),
  );

/** What a page has of the task `t` if it has heard every one of these events, in order. */
export function wholeLog(events: TaskEvent[]): Log {
  const log: Log = { taskId: "t", events, messages: new Map(), questions: new Map() };
  for (const event of events) project(log.taskId, log, event);
  return log;
}

/** The server's reply for the events `from` to `to`, at the moment when `to` was the latest. */
export function stretchOf(events: TaskEvent[], from: number, to: number): Stretch {
  const { messages, questions } = wholeLog(events.slice(0, to));
  return { events: events.slice(from - 1, to), messages: [...messages.values()], questions: [...questions.values()] };
}

/** A running root, unless `more` says otherwise. */
export const summary = (id: string, seq: number, more: Partial<TaskSummary> = {}): TaskSummary => ({
  id,
  seq,
  parentId: null,
  rootId: id,
  ordinal: 0,
  isolated: false,
  takesAttachments: true,
  takesImages: true,
  approvals: "ask",
  changes: null,
  changesVersion: null,
  mergeState: null,
  resultStart: "",
  endingToRead: null,
  openFailure: null,
  agent: "worker",
  name: null,
  title: id,
  model: "test:scripted",
  agentOptions: [],
  driver: "model",
  can: { steer: "step", confirm: true, interrupt: true, pause: true, resume: true },
  account: "owner",
  private: false,
  status: "running",
  activity: { kind: "working", text: "Working", since: second(seq) },
  step: 1,
  branch: null,
  limits: {},
  usage: USAGE,
  createdAt: second(0),
  updatedAt: second(seq),
  workspace: "/workspace",
  priority: 0,
  revived: false,
  archived: false,
  contextTokens: 0,
  contextWindow: null,
  questions: [],
  processes: [],
  progress: null,
  external: false,
  failing: false,
  wrappingUp: false,
  paused: false,
  queuedMessages: 0,
  earlierResultCount: 0,
  forkedFrom: null,
  undoneSteps: [],
  standingCount: 0,
  rewinding: false,
  lastRewind: null,
  undone: false,
  ...more,
});
