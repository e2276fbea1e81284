import type { SubtreeControl } from "./commands";
import { refuse, type Refusal } from "./refusal";
import { folderOf, type TaskState } from "./state";
import { automation } from "./vocabulary";

// What a task's state means for the tasks under it.

/** The cancel that an ending task passes down to its descendants. */
export function cancelBelow({ id, ending }: TaskState): SubtreeControl | null {
  if (!ending) return null;
  return ending.outcome === "cancelled"
    ? { type: "cancel", by: ending.by, reason: ending.reason }
    : { type: "cancel", by: automation("failed parent"), reason: `Task ${id} failed.` };
}

/** The controls in force on a parent, which a child gets when an agent starts it or starts it again. */
export function inheritedFrom(parent: TaskState): SubtreeControl[] {
  if (parent.outcome) return [];
  const cancel = cancelBelow(parent);
  if (cancel) return [cancel];
  const controls: SubtreeControl[] = [];
  // The wrap-up comes first, since a person's wrap-up lifts a pause.
  if (parent.wrapUp) controls.push({ type: "wrapUp", by: parent.wrapUp.by });
  if (parent.pausedBy) controls.push({ type: "pause", by: parent.pausedBy });
  return controls;
}

/** Why a task's tools may not start or continue a child, if they may not. An adopted child cannot be refused. */
export const refuseNewChild = (parent: TaskState): Refusal | undefined =>
  parent.wrapUp ? refuse("invalid_input", "This task is wrapping up, so it starts no more subagents.") : undefined;

/** These tasks of a run, and all under them. */
export const subtreesOf = (run: TaskState[], ids: string[]): TaskState[] =>
  run.filter(({ id, ancestors }) => [...ancestors, id].some((each) => ids.includes(each)));

/** A task, and those in the subtrees of these children that work in its folder. */
export const sharersOf = (task: TaskState, run: TaskState[], childIds: string[]): TaskState[] => [
  task,
  ...subtreesOf(run, childIds).filter((other) => !other.isolated && folderOf(other) === folderOf(task)),
];
