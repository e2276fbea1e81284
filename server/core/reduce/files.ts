import type { FileEvent } from "@/server/core/commands";
import type { EventOf } from "@/server/core/events";
import { awaitsMerge, type TaskState } from "@/server/core/state";

export function applyFiles(task: TaskState, event: EventOf<FileEvent["type"]>): void {
  task.revived ||= task.outcome !== null;
  const change = (fields: Partial<TaskState["worktree"]>) => void (task.worktree &&= { ...task.worktree, ...fields });
  switch (event.type) {
    case "worktree.opened":
      task.worktree = { ...event.worktree, open: true, preparing: false, kept: false, note: "", merge: null };
      break;
    case "worktree.preparing":
      return change({ preparing: true });
    case "worktree.prepared":
      return change({ preparing: false });
    case "worktree.closed":
      return change({ open: false, preparing: false, kept: event.kept, note: event.note });
    case "worktree.assessed":
      // A person has merged the branch with git.
      if (awaitsMerge(task.worktree?.merge) && event.state.status === "merged") task.mergedAt = event.at;
      return change({ merge: event.state, kept: event.branch !== null, ...(event.branch && { branch: event.branch }) });
    case "worktree.merged":
      task.mergedAt = event.at;
      return change({ note: `Its changes have been merged into ${event.into}` });
    case "worktree.discarded":
      task.discardedAt = event.at;
      return change({ note: event.note });
    case "files.changed":
      task.changes = event.changes;
      break;
    case "files.reverted":
      break;
  }
}
