import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { isUnread, toReview } from "@/components/data/backlogs";
import { useBoard } from "@/components/data/tasks";
import { openTask } from "@/components/navigation/open-task";
import { useOpenTaskId } from "@/components/navigation/task-address";

const NEXT_TO_REVIEW = defineCommand({ group: "Anywhere", label: "Next to review", keys: ["u"] });

/** Opens each unread task in turn, at its transcript. Then it goes round those with unmerged work, at their changes. */
export function useReviewCommand(): void {
  const currentId = useOpenTaskId();
  const next = useBoard((board) => {
    const tasks = toReview(board);
    const unread = tasks.find((task) => task.id !== currentId && isUnread(board, task));
    if (unread) return { taskId: unread.id };
    const following = tasks[(tasks.findIndex(({ id }) => id === currentId) + 1) % tasks.length];
    return following ? { taskId: following.id, tab: "changes" } : null;
  });
  useCommand(NEXT_TO_REVIEW, () => next && openTask(next), Boolean(next));
}
