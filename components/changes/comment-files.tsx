import { useEffect, useEffectEvent, useRef } from "react";
import { useCell } from "@/components/data/cell";
import { commentToShow, type TaskComment } from "@/components/data/comments";
import type { ChangedFile } from "@/server/core/changes";
import { CommentCard } from "./comment-card";

/** The comments on each changed file, by its path, and those on no file of the list. A comment follows a rename. */
export function commentsByFile(comments: TaskComment[], files: ChangedFile[]) {
  const byPath = new Map<string, TaskComment[]>();
  const others: TaskComment[] = [];
  for (const [path, onPath] of Map.groupBy(comments, (comment) => comment.path)) {
    const file = files.find((each) => each.path === path) ?? files.find(({ oldPath }) => oldPath === path);
    if (file) byPath.set(file.path, [...(byPath.get(file.path) ?? []), ...onPath]);
    else others.push(...onPath);
  }
  return { byPath, others };
}

type Props = {
  taskId: string;
  comments: TaskComment[];
  /** A link has asked for one of them. */
  onWanted: () => void;
};

export function CommentsOnOtherFiles({ taskId, comments, onWanted }: Props) {
  const section = useRef<HTMLElement>(null);
  const wantedIndex = useCell(commentToShow, (wanted) => comments.findIndex(({ id }) => id === wanted));
  const show = useEffectEvent((index: number) => {
    onWanted();
    section.current?.querySelectorAll("article")[index]?.scrollIntoView({ block: "nearest" });
    commentToShow.set(null);
  });
  useEffect(() => void (wantedIndex >= 0 && show(wantedIndex)), [wantedIndex]);

  if (comments.length === 0) return null;
  return (
    <section ref={section} aria-label="Comments on other files" className="flex flex-col gap-2">
      <h2 className="text-meta font-medium text-secondary">Comments on other files</h2>
      {comments.map((comment) => (
        <CommentCard key={comment.id} taskId={taskId} comment={comment} standing="elsewhere" steps={[]} />
      ))}
    </section>
  );
}
