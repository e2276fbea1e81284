import { hasOpenFailure } from "@/server/core/attention";
import { isHeldForToday } from "@/server/core/daily-limit";
import type { MessageContent } from "@/server/core/message-content";
import type { OpenQuestion } from "@/server/core/questions";
import { deadlineOf, hasWork } from "@/server/core/readiness";
import type { Message, Question } from "@/server/core/shapes";
import { hasUnmergedWork, statusOf, type TaskState } from "@/server/core/state";
import { privateTo } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import type * as Row from "./generated/sqlite/client";

// Rows hold only what this program wrote, so reading them casts instead of validating.

export const encode = (value: unknown): string => JSON.stringify(value);

/** For a column that is not JSON-encoded. PostgreSQL refuses NUL. */
export const plain = (text: string): string => text.toWellFormed().replaceAll("\0", "");

/** A value's column, and the row's `size`. */
export function sized<Column extends string>(column: Column, value: unknown) {
  const text = encode(value);
  return { ...({ [column]: text } as Record<Column, string>), size: text.length };
}

export const pathOf = (ancestors: string[]): string => ancestors.map((id) => `${id}/`).join("");

export const periodOf = (time: Instant): number => Math.floor(Date.parse(time) / 10_000);

/** The columns that follow a task's state. */
export const taskColumns = (task: TaskState) => ({
  seq: task.seq,
  status: statusOf(task),
  live: task.outcome === null,
  active: task.claimed || hasWork(task),
  archived: task.archived,
  unmerged: task.outcome !== null && hasUnmergedWork(task.worktree?.merge),
  openFailure: hasOpenFailure(task),
  privateTo: privateTo(task),
  host: (!task.outcome && task.host) || null,
  hostGone: task.hostGone,
  heldForToday: (!task.outcome && isHeldForToday(task)) || null,
  deadline: deadlineOf(task),
  updatedAt: task.updatedAt,
  period: periodOf(task.updatedAt),
  tokens: task.usage.inputTokens + task.usage.outputTokens,
  costUsd: task.usage.costUsd,
});

/** The columns that have what a message says, and the row's `size`. */
export function contentColumns(content: MessageContent) {
  const text = encode(content.text);
  const comments = content.comments?.length ? encode(content.comments) : null;
  return { text, comments, size: text.length + (comments?.length ?? 0) };
}

/** A query that does not go through Prisma gets a boolean from SQLite as a number. */
export const toMessage = (row: Omit<Row.Message, "standing"> & { standing: boolean | number }): Message => ({
  id: row.id,
  taskId: row.taskId,
  text: JSON.parse(row.text) as string,
  comments: JSON.parse(row.comments ?? "[]") as Message["comments"],
  attachments: JSON.parse(row.attachments ?? "[]") as Message["attachments"],
  when: row.when as Message["when"],
  status: row.status as Message["status"],
  step: row.step,
  reason: row.reason,
  author: JSON.parse(row.author) as Message["author"],
  withdrawnBy: JSON.parse(row.withdrawnBy ?? "null") as Message["withdrawnBy"],
  hurriedBy: JSON.parse(row.hurriedBy ?? "null") as Message["hurriedBy"],
  answerTo: row.answerTo,
  standing: Boolean(row.standing),
  original: JSON.parse(row.original ?? "null") as Message["original"],
  at: row.at,
});

export const toQuestion = (row: Row.Question): Question => ({
  ...(JSON.parse(row.asked) as OpenQuestion),
  taskId: row.taskId,
  to: row.to as Question["to"],
  status: row.status as Question["status"],
  answer: JSON.parse(row.answer ?? "null") as Question["answer"],
  answeredBy: JSON.parse(row.answeredBy ?? "null") as Question["answeredBy"],
});
