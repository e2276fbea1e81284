import type { FileEvent } from "@/server/core/commands";
import type { TaskState } from "@/server/core/state";

export function applyFiles(task: TaskState, event: FileEvent): void {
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
      return change({ merge: event.state, kept: event.branch !== null, ...(event.branch && { branch: event.branch }) });
    case "worktree.merged":
      return change({ note: `Its changes have been merged into ${event.into}` });
    case "worktree.discarded":
      return change({ note: event.note });
    case "files.changed":
      task.changes = event.changes;
      break;
    case "files.reverted":
      break;
  }
}
