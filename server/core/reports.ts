import type { Instant } from "./time";

/** A time in which a task did one kind of thing. The last may still be open. */
export type Span = { kind: "model" | "tool" | "person" | "agents"; step: number; from: Instant; to: Instant | null };

/** A message has no step while it is queued. */
export type Mark = { kind: "message" | "question"; id: string; at: Instant; step: number | null; text: string };

export type Lane = {
  taskId: string;
  spans: Span[];
  marks: Mark[];
  spends: { at: Instant; costUsd: number; tokens: number }[];
};

export type SearchHit = {
  taskId: string;
  /** The task's name, and its run's if it has a parent. */
  path: string[];
  seq: number;
  step: number;
  /** The text around the first match, and the match. */
  excerpt: [before: string, match: string, after: string];
};

/** What a model was sent for one step. Long parts are cut, but never the user content that the step added. */
export type SentRequest = { tools: string[]; omitted: number; parts: { role: string; text: string }[] };
