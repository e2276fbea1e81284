import type { RunMark } from "@/server/core/inputs";
import type { TaskSummary } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { addSpent, spentIn, type Spent } from "@/server/core/usage";
import { firstPages, type Backlogs } from "./backlogs";

/** The tasks that the page knows: every live run, the latest finished ones, and those that wait for this person. */
export type Board = Backlogs & {
  /** Tasks that were asked for by id, and do not exist. */
  missing: string[];
  more: boolean;
  /** There are archived runs, or, if the archive is being shown, runs outside it. */
  others: boolean;
};

export const isLive = ({ status }: TaskSummary): boolean =>
  status !== "completed" && status !== "failed" && status !== "cancelled";

/** A task that is being cancelled, or is failing, is still live, but refuses messages and controls. */
export const isEnding = ({ status, failing }: TaskSummary): boolean => status === "cancelling" || failing;

/** Keeps the newer of each task, whatever order they arrive in. */
export function withNews(tasks: Map<string, TaskSummary>, news: Iterable<TaskSummary>): Map<string, TaskSummary> {
  const merged = new Map(tasks);
  for (const task of news) if (task.seq > (merged.get(task.id)?.seq ?? 0)) merged.set(task.id, task);
  return merged;
}

/** Which finished runs the page has asked for. */
export type Wanted = RunList & { runs: number; shown: Set<string> };

/** Which finished runs the list shows. */
export type RunList = { archived: boolean; having?: RunMark };

export const HAS_MARK: Record<RunMark, (task: TaskSummary) => boolean> = {
  failed: (task) => task.status === "failed",
  unmerged: (task) => hasUnmergedWork(task.mergeState),
};

/** Drops the finished runs that a fresh load would leave out. */
export function pruned(board: Board, { runs, archived, having, shown }: Wanted): Board {
  const all = [...board.tasks.values()];
  const finished = all.filter((task) => !task.parentId && !isLive(task) && task.archived === archived);
  finished.sort((a, b) => (a.updatedAt + a.id < b.updatedAt + b.id ? 1 : -1));
  const marked = having && new Set(all.filter(HAS_MARK[having]).map((task) => task.rootId));
  const listed = finished.filter((root) => marked?.has(root.id) ?? true);
  const latest = [...finished.slice(0, runs), ...listed.slice(0, runs)];
  const { tasks: waiting, overflows } = firstPages(board);
  const kept = new Set(
    [...latest, ...waiting, ...all.filter((task) => isLive(task) || shown.has(task.id))].map((task) => task.rootId),
  );
  const tasks = new Map(all.filter((task) => kept.has(task.rootId)).map((task) => [task.id, task]));
  return {
    ...board,
    tasks,
    overflows,
    more: board.more || listed.some(({ id }) => !kept.has(id)),
    others: board.others || tasks.size < all.length,
  };
}

/** A task with its children, and the totals of its subtree. */
export type Node = Spent & {
  task: TaskSummary;
  children: Node[];
  /** Live tasks, this one included. */
  live: number;
  needYouBelow: number;
  unmergedBelow: number;
};

export type Forest = { roots: Node[]; nodes: Map<string, Node>; more: boolean };

const forests = new WeakMap<Board, Forest>();

/** The runs, newest first, and each one's tasks in the order started. */
export function forestOf(board: Board): Forest {
  const known = forests.get(board);
  if (known) return known;
  const byParent = Map.groupBy(board.tasks.values(), (task) => task.parentId);
  const nodes = new Map<string, Node>();

  function grow(task: TaskSummary): Node {
    const children = (byParent.get(task.id) ?? []).toSorted((a, b) => a.ordinal - b.ordinal).map(grow);
    const node = {
      task,
      children,
      ...children.reduce(addSpent, spentIn(task.usage)),
      live: Number(isLive(task)),
      needYouBelow: 0,
      unmergedBelow: 0,
    };
    for (const child of children) {
      node.live += child.live;
      node.needYouBelow += child.needYouBelow + Number(child.task.activity.kind === "needs_you");
      node.unmergedBelow += child.unmergedBelow + Number(hasUnmergedWork(child.task.mergeState));
    }
    nodes.set(task.id, node);
    return node;
  }

  const roots = (byParent.get(null) ?? [])
    .toSorted((a, b) => (a.createdAt + a.id < b.createdAt + b.id ? 1 : -1))
    .map(grow);
  const forest = { roots, nodes, more: board.more };
  forests.set(board, forest);
  return forest;
}

/** From the root down to the task itself. */
export function lineageOf(board: Board, id: string | null): TaskSummary[] {
  const task = id === null ? undefined : board.tasks.get(id);
  return task ? [...lineageOf(board, task.parentId), task] : [];
}

/** A task and all under it, each parent before its children. */
export const flatten = (node: Node): Node[] => [node, ...node.children.flatMap(flatten)];
