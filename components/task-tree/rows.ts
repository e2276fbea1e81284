import { flatten, HAS_MARK, isLive, type Node, type RunList } from "@/components/data/board";
import type { TaskSummary } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";

export type Row =
  | { kind: "task"; node: Node; depth: number; open: boolean }
  | { kind: "finished"; key: string; nodes: Node[]; depth: number; open: boolean };

type FilterRule = {
  /** A run shows if one of its tasks matches. Without this, every run does. */
  matches?: (task: TaskSummary) => boolean;
  /** The finished runs that it needs from the server. Null if it matches only what is loaded anyway, such as live tasks. */
  list: RunList | null;
};

const CURRENT = { archived: false };

export const FILTERS = {
  "All states": { list: CURRENT },
  "Needs you": { matches: (task) => task.activity.kind === "needs_you" || task.openFailure !== null, list: null },
  Live: { matches: isLive, list: null },
  Working: { matches: (task) => task.activity.kind === "working", list: null },
  Paused: { matches: (task) => task.paused, list: null },
  Failed: { matches: HAS_MARK.failed, list: { ...CURRENT, having: "failed" } },
  Unmerged: { matches: HAS_MARK.unmerged, list: { ...CURRENT, having: "unmerged" } },
  Finished: { matches: (task) => !isLive(task), list: CURRENT },
  Archived: { list: { archived: true } },
} satisfies Record<string, FilterRule>;

export type Filter = keyof typeof FILTERS;

export const ruleOf = (filter: Filter): FilterRule => FILTERS[filter];

export const isFilter = (name: string): name is Filter => name in FILTERS;

export type TreeView = {
  filter: Filter;
  /** What the person has opened or closed. */
  toggled: Map<string, boolean>;
  collapsed: boolean;
  /** The task on screen, and its ancestors. */
  onScreen: Set<string>;
};

/** Finished subagents fold into a count from this many on. Folding just one would save no row. */
const FOLD_FROM = 2;

const needsNothing = ({ task, live, unmergedBelow }: Node): boolean =>
  live === 0 && (task.status !== "failed" || task.undone) && unmergedBelow === 0 && !hasUnmergedWork(task.mergeState);

/** The visible rows of a subtree. By default a row is open if live work or the task on screen is under it. */
export function rowsOf(node: Node, view: TreeView, depth = 0): Row[] {
  const { toggled, collapsed, onScreen } = view;
  const { matches } = ruleOf(view.filter);
  if (matches && !flatten(node).some(({ task }) => matches(task))) return [];

  const { id } = node.task;
  const open = toggled.get(id) ?? (!collapsed && (node.live > 0 || onScreen.has(id) || matches !== undefined));
  const row: Row = { kind: "task", node, depth, open };
  if (!open) return [row];

  const below = (child: Node) => rowsOf(child, view, depth + 1);
  const finished = node.children.filter((child) => needsNothing(child) && !onScreen.has(child.task.id));
  if (matches || finished.length < FOLD_FROM || node.live === 0) return [row, ...node.children.flatMap(below)];

  const folded = new Set(finished);
  const key = `${id} finished`;
  const fold: Row = { kind: "finished", key, nodes: finished, depth: depth + 1, open: toggled.get(key) ?? false };
  return [
    row,
    ...node.children.filter((child) => !folded.has(child)).flatMap(below),
    fold,
    ...(fold.open ? finished.flatMap(below) : []),
  ];
}
