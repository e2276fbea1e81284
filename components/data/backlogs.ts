import { Backlog, BACKLOG_PAGE, type ReadMark } from "@/server/core/attention";
import type { TaskSummary } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { Outcome } from "@/server/core/vocabulary";

// The ended tasks that wait for the person at this page: unread, unmerged or failed.

/** The part of the board that tells what waits. */
export type Backlogs = {
  tasks: Map<string, TaskSummary>;
  /** The account of the person at this page. */
  reader: string;
  /** How far they have read each task, by its id. */
  read: Map<string, ReadMark>;
  /** The backlogs that have older tasks than the board does. */
  overflows: Backlog[];
};

/** Keeps the further of each task's marks, whatever order they arrive in. */
export function withMarks(known: Map<string, ReadMark>, marks: Iterable<ReadMark>): Map<string, ReadMark> {
  const merged = new Map(known);
  for (const { taskId, step, endedAt } of marks) {
    const before = merged.get(taskId) ?? { step, endedAt };
    const later = (endedAt ?? "") > (before.endedAt ?? "") ? endedAt : before.endedAt;
    merged.set(taskId, { taskId, step: Math.max(step, before.step), endedAt: later });
  }
  return merged;
}

export const isUnread = ({ reader, read }: Backlogs, { id, endingToRead: ending }: TaskSummary): boolean =>
  ending !== null && ending.knownTo !== reader && ending.at > (read.get(id)?.endedAt ?? "");

/** Whether a task is in a backlog. An open failure is in its own alone, and an archived run is in none. */
export function isIn(backlog: Backlog, board: Backlogs, task: TaskSummary): boolean {
  if (task.openFailure !== null) return backlog === "failed";
  if (backlog === "unread") return isUnread(board, task);
  if (backlog === "failed" || !hasUnmergedWork(task.mergeState)) return false;
  return Outcome.safeParse(task.status).success && !board.tasks.get(task.rootId)?.archived;
}

const latestFirst = (a: TaskSummary, b: TaskSummary): number =>
  a.activity.since + a.id < b.activity.since + b.id ? 1 : -1;

/** The tasks that are in any of these backlogs, the latest to end first. */
export const tasksIn = (board: Backlogs, ...backlogs: Backlog[]): TaskSummary[] =>
  [...board.tasks.values()].filter((task) => backlogs.some((each) => isIn(each, board, task))).toSorted(latestFirst);

/** Unread tasks come first, and of those, the ones with work to merge. */
export function toReview(board: Backlogs): TaskSummary[] {
  const rank = (task: TaskSummary) => (isUnread(board, task) ? Number(!hasUnmergedWork(task.mergeState)) : 2);
  return tasksIn(board, "unread", "unmerged").toSorted((a, b) => rank(a) - rank(b));
}

export const hasMoreToReview = ({ overflows }: Backlogs): boolean => overflows.some((each) => each !== "failed");

/** The tasks that a fresh load would bring for the backlogs, and the backlogs that it would cut short. */
export function firstPages(board: Backlogs): { tasks: TaskSummary[]; overflows: Backlog[] } {
  const lists = Backlog.options.map((backlog) => ({ backlog, tasks: tasksIn(board, backlog) }));
  return {
    tasks: lists.flatMap(({ tasks }) => tasks.slice(0, BACKLOG_PAGE)),
    overflows: lists
      .filter(({ backlog, tasks }) => tasks.length > BACKLOG_PAGE || board.overflows.includes(backlog))
      .map(({ backlog }) => backlog),
  };
}

/** Whether a backlog has shrunk while the server has more of it. */
export const needsTopUp = (board: Backlogs): boolean =>
  board.overflows.some((backlog) => tasksIn(board, backlog).length < BACKLOG_PAGE);
