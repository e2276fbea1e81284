import { Backlog, BACKLOG_PAGE, type NewReadMarks, type ReadMark } from "@/server/core/attention";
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

/** The mark that says that a task's present ending has been seen. */
export const endingSeen = ({ id, endingToRead }: TaskSummary): ReadMark => ({
  taskId: id,
  step: 0,
  endedAt: endingToRead?.at ?? null,
});

export const isUnread = ({ reader, read }: Backlogs, { id, endingToRead: ending }: TaskSummary): boolean =>
  ending !== null && ending.knownTo !== reader && ending.at > (read.get(id)?.endedAt ?? "");

/** Whether a task is in a backlog. An open failure is in its own alone, and an archived run is in none. */
function isIn(backlog: Backlog, board: Backlogs, task: TaskSummary): boolean {
  if (board.tasks.get(task.rootId)?.archived) return false;
  if (task.openFailure !== null) return backlog === "failed";
  if (backlog === "unread") return isUnread(board, task);
  return backlog === "unmerged" && hasUnmergedWork(task.mergeState) && Outcome.safeParse(task.status).success;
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

/** The marks that make the `listed` tasks read, and with them all that are too old to have been loaded. */
export function marksForAll(board: Backlogs, listed: TaskSummary[]): NewReadMarks {
  const ids = new Set(listed.map(({ id }) => id));
  const unread = tasksIn(board, "unread");
  // The board can also have tasks from far beyond its page, such as unmerged ones.
  const lastOfPage = unread.slice(0, BACKLOG_PAGE).findLast(({ id }) => ids.has(id));
  return {
    marks: unread.filter(({ id }) => ids.has(id)).map(endingSeen),
    allBefore: board.overflows.includes("unread") ? lastOfPage?.endingToRead?.at : undefined,
  };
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

/** How many tasks the board lacks of the first pages of those backlogs of which the server has more. */
export const shortfallOf = (board: Backlogs): number =>
  board.overflows.reduce((sum, backlog) => sum + Math.max(0, BACKLOG_PAGE - tasksIn(board, backlog).length), 0);
