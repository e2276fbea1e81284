import { MessageSquare, Plus, X } from "lucide-react";
import { CommentLink } from "@/components/comments/comment-link";
import { count } from "@/server/core/text";

type Props = { taskId: string; comments: { id: string }[]; areSent: boolean; onToggle: () => void };

/** Says whether the next message takes the draft comments along. */
export function CommentsChip({ taskId, comments, areSent, onToggle }: Props) {
  const [first] = comments;
  if (!first) return null;
  const toggleLabel = areSent ? "Keep the comments for a later message" : "Send the comments with this message";
  return (
    <>
      <span>{areSent ? "with" : "without"} </span>
      <CommentLink
        taskId={taskId}
        commentId={first.id}
        className="flex shrink-0 items-center gap-1 rounded-sm bg-chip px-1.5 py-0.5 font-medium text-accent hover:underline"
      >
        <MessageSquare className="size-3!" />
        {count(comments.length, "line comment")}
      </CommentLink>
      <button
        type="button"
        aria-label={toggleLabel}
        title={toggleLabel}
        className="-my-1 -ml-1 grid size-6 place-items-center rounded-sm hover:bg-chip hover:text-primary"
        onClick={onToggle}
      >
        {areSent ? <X /> : <Plus />}
      </button>
    </>
  );
}
