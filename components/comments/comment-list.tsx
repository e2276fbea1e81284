import { clsx } from "clsx";
import { withIds } from "@/components/data/comments";
import { plain } from "@/components/ui/format";
import type { LineComment } from "@/server/core/line-comments";
import { CommentLink } from "./comment-link";
import { PlaceName, Quotation } from "./quotation";

type Props = {
  taskId: string;
  message: { id: string; comments?: LineComment[] };
  /** Gives each comment one row, where there is room for that. */
  compact?: boolean;
};

/** A message's line comments, each with its line and a link to it. */
export function CommentList({ taskId, message, compact = false }: Props) {
  const comments = withIds(message);
  if (comments.length === 0) return null;
  return (
    <ul
      aria-label="Line comments"
      className={clsx("flex flex-col", compact ? "my-0.5 gap-0.5" : "mt-1.5 max-h-96 gap-2.5 overflow-y-auto")}
    >
      {comments.map((comment) => (
        <li
          key={comment.id}
          className={clsx("flex min-w-0 flex-col", compact ? "@xl:flex-row @xl:items-center @xl:gap-2" : "gap-0.5")}
        >
          <CommentLink
            taskId={taskId}
            commentId={comment.id}
            className={clsx(
              "max-w-full shrink-0 self-start text-meta leading-6 font-medium text-accent -outline-offset-2 hover:underline",
              compact ? "truncate @xl:max-w-1/3" : "wrap-anywhere",
            )}
          >
            <PlaceName place={comment} />
          </CommentLink>
          <Quotation quote={comment.quote} className={compact ? "shrink-0 truncate @xl:max-w-1/4" : undefined} />
          <p className={compact ? "truncate text-ui" : "text-body wrap-anywhere whitespace-pre-wrap"}>
            {plain(comment.text)}
          </p>
        </li>
      ))}
    </ul>
  );
}
