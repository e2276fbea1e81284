import { z } from "zod";
import { Attachment } from "./attachments";
import { Backlog, ReadMark } from "./attention";
import { TaskEvent } from "./events";
import { publishedAs } from "./published";
import { Message, Question, Task, TaskSummary } from "./shapes";
import { Timestamp } from "./vocabulary";

// The shapes of what `server/reports` reads.

/** Every task of the live runs, of the latest finished ones, and of those that wait for the caller. */
export const Overview = z.object({
  tasks: z.array(TaskSummary),
  /** Older finished runs were left out. */
  more: z.boolean(),
  /** There are archived runs, or, if the archive was asked for, runs outside it. */
  others: z.boolean(),
  /** The kinds of backlog that have older tasks than these. */
  overflows: z.array(Backlog),
  /** How far the caller has read these tasks. A task with no mark has not been opened. */
  read: z.array(ReadMark),
});
export type Overview = z.infer<typeof Overview>;

/** Consecutive events of a task's log, with the messages and questions that they mention or that are still open. */
export const Stretch = z.object({
  events: z.array(TaskEvent),
  messages: z.array(Message),
  questions: z.array(Question),
});
export type Stretch = z.infer<typeof Stretch>;

/** A time in which a task did one kind of thing. `to` is null while it still does. */
const Span = z.object({
  kind: z.enum(["model", "tool", "person", "agents"]),
  step: z.int(),
  from: Timestamp,
  to: Timestamp.nullable(),
});
export type Span = z.infer<typeof Span>;

/** A message or a question on a timeline. A message has no step while it is queued. */
const Mark = z.object({
  kind: z.enum(["message", "question"]),
  id: z.string(),
  at: Timestamp,
  step: z.int().nullable(),
  text: z.string(),
});
export type Mark = z.infer<typeof Mark>;

/** One task's row of a timeline. */
const Lane = z.object({
  taskId: z.string(),
  spans: z.array(Span),
  marks: z.array(Mark),
  spends: z.array(z.object({ at: Timestamp, costUsd: z.number(), tokens: z.number() })),
});
export type Lane = z.infer<typeof Lane>;

export const Timeline = z.object({ lanes: z.array(Lane) });

export const SearchHit = z.object({
  taskId: z.string(),
  seq: z.int(),
  step: z.int(),
  path: z.array(z.string()).describe("The name of its run, if the task has a parent, and then its own"),
  /** The text before the first match, the match, and the text after it. */
  excerpt: publishedAs(z.tuple([z.string(), z.string(), z.string()]), z.array(z.string())),
});
export type SearchHit = z.infer<typeof SearchHit>;

/** What a model was sent for one step. Long parts are cut, but never the user content that the step added. */
export const SentRequest = z.object({
  tools: z.array(z.string()),
  /** How many parts are left out after the first two. */
  omitted: z.int(),
  parts: z.array(z.object({ role: z.string(), text: z.string() })),
});
export type SentRequest = z.infer<typeof SentRequest>;

export const Export = z.object({
  version: z.int(),
  rootId: z.string(),
  tasks: z.array(Task.extend(Stretch.shape)),
  attachments: z.array(
    Attachment.extend({ base64: z.string().nullable().describe("Its bytes, as they were uploaded") }),
  ),
});
