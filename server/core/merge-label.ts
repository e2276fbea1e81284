import type { MergeState, TaskStatus } from "./vocabulary";

/** What has become of the work in a task's checkout, in a few words. Null if there is no such work. */
export function mergeLabelOf({ status, mergeState }: { status: TaskStatus; mergeState: MergeState | null }) {
  if (!mergeState) return null;
  const { into, skipped } = mergeState;
  switch (mergeState.status) {
    case "unmerged":
      // A task that was cut short may have left its work half done.
      return status === "completed" ? "Ready to merge" : "Unmerged";
    case "conflicts":
      return `Conflicts with ${into}`;
    case "merged":
      return skipped > 0 ? `Partly merged into ${into}` : `Merged into ${into}`;
    case "discarded":
      return "Discarded";
    case "unchanged":
      return skipped > 0 ? "Work left in its checkout" : null;
  }
}
