import type { ReactNode } from "react";
import { commentToShow } from "@/components/data/comments";
import { TaskLink } from "@/components/navigation/task-link";

type Props = { taskId: string; commentId: string; className: string; children: ReactNode };

/** A link to a line comment in its task's Changes tab. */
export function CommentLink({ commentId, ...props }: Props) {
  return <TaskLink tab="changes" onClick={() => commentToShow.set(commentId)} {...props} />;
}
