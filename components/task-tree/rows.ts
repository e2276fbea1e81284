import type { Node } from "@/components/data/board";

export type Row =
  | { kind: "task"; node: Node; depth: number; open: boolean }
  | { kind: "finished"; key: string; nodes: Node[]; depth: number; open: boolean };

/** Fewer finished children than this stay in sight. */
const FOLD_FROM = 3;

/**
 * The visible rows of one subtree. `toggled` holds what the person opened or closed. Otherwise a
 * row is open while there is live work under it, or it leads to the task on screen.
 */
export function rowsOf(node: Node, toggled: Map<string, boolean>, onScreen: Set<string>, depth = 0): Row[] {
  const { id } = node.task;
  const open = toggled.get(id) ?? (node.live > 0 || onScreen.has(id));
  const rows: Row[] = [{ kind: "task", node, depth, open }];
  if (!open) return rows;

  const below = (child: Node) => rowsOf(child, toggled, onScreen, depth + 1);
  const finished = node.children.filter(
    (child) => child.live === 0 && child.task.status !== "failed" && !onScreen.has(child.task.id),
  );
  if (finished.length < FOLD_FROM || node.live === 0) return [...rows, ...node.children.flatMap(below)];

  const folded = new Set(finished);
  const key = `${id} finished`;
  const fold: Row = { kind: "finished", key, nodes: finished, depth: depth + 1, open: toggled.get(key) ?? false };
  return [
    ...rows,
    ...node.children.filter((child) => !folded.has(child)).flatMap(below),
    fold,
    ...(fold.open ? finished.flatMap(below) : []),
  ];
}
