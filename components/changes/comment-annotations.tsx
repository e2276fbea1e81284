import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { isAllSteps } from "@/components/data/changes";
import type { TaskComment } from "@/components/data/comments";
import { useDraftPlaces } from "@/components/data/draft-comments";
import { withInvisiblesShown } from "@/components/ui/format";
import type { ChangedFile } from "@/server/core/changes";
import { cutQuote, followLine, quoteLine } from "@/server/core/line-comments";
import { CommentCard, type Standing } from "./comment-card";
import { useChangesContext } from "./context";
import type { Annotation } from "./diff-items";
import type { Loaded } from "./diff-loader";

/** The diff library's name for each side. */
export const LIBRARY_SIDE = { new: "additions", old: "deletions" } as const;

/** A draft is begun from the diff on screen, and learns its surroundings once the whole file has arrived. */
const isJustBegun = ({ stage, surroundings }: TaskComment): boolean => stage === "draft" && !surroundings;

/** Where a comment goes in a file's diff. Line 0 is the file's head. Null while the whole file is on its way. */
function placeOf(comment: TaskComment, loaded: Loaded): { line: number; standing: Standing } | null {
  if (loaded.kind !== "lines" || comment.quote === null) return { line: 0, standing: "elsewhere" };
  if (!loaded.lines) return isJustBegun(comment) ? { line: comment.line, standing: "at its line" } : null;
  const line = followLine(loaded.lines[comment.side], comment);
  return line === null ? { line: 0, standing: "outdated" } : { line, standing: "at its line" };
}

export type CommentAnnotation = Annotation & { comment: TaskComment };

function annotationsOf(
  taskId: string,
  file: ChangedFile,
  comments: TaskComment[],
  loaded: Loaded,
): CommentAnnotation[] {
  return comments.flatMap((comment) => {
    const place = placeOf(comment, loaded);
    if (!place) return [];
    const headSide = loaded.kind === "lines" && loaded.diff.type === "deleted" ? "old" : "new";
    const content = (
      <div key={comment.id} className="px-3 py-2 @max-xl:pr-2 @max-xl:pl-0">
        <CommentCard taskId={taskId} comment={comment} standing={place.standing} steps={file.steps} />
      </div>
    );
    const side = LIBRARY_SIDE[place.line === 0 ? headSide : comment.side];
    return { side, lineNumber: place.line, metadata: { content }, comment };
  });
}

type Made = { comments: TaskComment[]; loaded: Loaded; steps: string; annotations: CommentAnnotation[] };

/** Makes each file's annotations again only when they would differ, since the library then draws the file again. */
class Annotations {
  private readonly made = new Map<string, Made>();

  of(taskId: string, file: ChangedFile, comments: TaskComment[], loaded: Loaded): CommentAnnotation[] {
    const last = this.made.get(file.path);
    const steps = file.steps.join();
    if (last?.comments === comments && last.loaded === loaded && last.steps === steps) return last.annotations;
    const annotations = annotationsOf(taskId, file, comments, loaded);
    this.made.set(file.path, { comments, loaded, steps, annotations });
    return annotations;
  }
}

/** The comments of each file whose diff has loaded, at the lines where they belong now. */
export function useCommentAnnotations(loaded: ReadonlyMap<string, Loaded>): Map<string, CommentAnnotation[]> {
  const { task, range, files, comments } = useChangesContext();
  const { change } = useDraftPlaces(task.id);

  /** A draft keeps up with its file, so that it is sent with the number that its line has by then. */
  const keepUp = useEffectEvent((draft: TaskComment, lines: string[]) => {
    const text = lines[draft.line - 1];
    const isAsShown = text !== undefined && cutQuote(withInvisiblesShown(text)) === draft.quote;
    if (isJustBegun(draft) && isAsShown) return change(draft.id, quoteLine(lines, draft.line));
    const line = isAllSteps(range) ? followLine(lines, draft) : null;
    // Two windows can show two versions of the file. If both wrote, each would answer the other's change for ever.
    if (line !== null && line !== draft.line && document.hasFocus())
      change(draft.id, { line, ...quoteLine(lines, line) });
  });
  useEffect(() => {
    for (const [path, onFile] of comments) {
      const diff = loaded.get(path);
      if (diff?.kind !== "lines" || !diff.lines) continue;
      for (const draft of onFile.filter(({ stage }) => stage === "draft")) keepUp(draft, diff.lines[draft.side]);
    }
  }, [comments, loaded]);

  const [maker] = useState(() => new Annotations());
  return useMemo(() => {
    const byPath = new Map<string, CommentAnnotation[]>();
    for (const file of files) {
      const onFile = comments.get(file.path);
      const diff = loaded.get(file.path);
      if (onFile && diff) byPath.set(file.path, maker.of(task.id, file, onFile, diff));
    }
    return byPath;
  }, [maker, task.id, files, comments, loaded]);
}
