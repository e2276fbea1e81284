import type { CodeViewHandle, CodeViewReactOptions } from "@pierre/diffs/react";
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState, type RefObject } from "react";
import { flushSync } from "react-dom";
import { useCommand } from "@/components/commands/use-command";
import { lineName } from "@/components/comments/quotation";
import { isLive } from "@/components/data/board";
import { useCell } from "@/components/data/cell";
import { commentToShow } from "@/components/data/comments";
import { useDraftPlaces } from "@/components/data/draft-comments";
import { useCan } from "@/components/data/me";
import { Key } from "@/components/ui/keys";
import { cutQuote, quoteLine, type LinePlace } from "@/server/core/line-comments";
import { COMMENT_ON_LINE } from "./commands";
import { LIBRARY_SIDE, type CommentAnnotation } from "./comment-annotations";
import { editDraft } from "./comment-editor";
import { drawnRows, firstOnScreen, isAt, revealCommentedLines, textOf, type Row } from "./comment-rows";
import { useChangesContext } from "./context";
import type { AnnotationContent } from "./diff-items";

type View = RefObject<CodeViewHandle<AnnotationContent, undefined> | null>;
type Options = CodeViewReactOptions<AnnotationContent, undefined>;

/** The room, in pixels, that a line needs below it for the box of a new comment. */
const EDITOR_ROOM = 110;

function scrollToLine(view: View, { path, line, side }: LinePlace, align: "nearest" | "center"): void {
  view.current?.scrollTo({
    type: "line",
    id: path,
    lineNumber: line,
    side: LIBRARY_SIDE[side],
    align,
    behavior: "instant",
  });
}

/** Scrolls to the comment that a link has asked for: to its file at once, and to its line when that has loaded. */
function useLinkedComment(view: View, annotations: Map<string, CommentAnnotation[]>, isDrawn: boolean): void {
  const { comments, unfold } = useChangesContext();
  const wanted = useCell(commentToShow, (id) => id);
  const path = [...comments].find(([, onFile]) => onFile.some(({ id }) => id === wanted))?.[0];
  const placed = annotations.get(path ?? "")?.find(({ comment }) => comment.id === wanted);
  useEffect(() => {
    if (path === undefined || !isDrawn) return undefined;
    unfold(path);
    // The tab first goes back to where it was last read.
    const frame = requestAnimationFrame(() => {
      const viewer = view.current?.getInstance();
      viewer?.scrollTo({ type: "item", id: path, align: "start", behavior: "instant" });
      // Only a file that is drawn can unfold its lines, and a folded line has no place to scroll to.
      viewer?.render(true);
      revealCommentedLines(viewer);
      if (placed?.lineNumber) scrollToLine(view, { ...placed.comment, path, line: placed.lineNumber }, "center");
      if (placed) commentToShow.set(null);
    });
    return () => cancelAnimationFrame(frame);
  }, [view, path, placed, isDrawn, unfold]);
}

/** The ways to begin a comment on a line of the diff: a click, a tap, or a cursor that the keys move. */
export function useCommenting(
  view: View,
  scroller: RefObject<HTMLElement | null>,
  annotations: Map<string, CommentAnnotation[]>,
  isDrawn: boolean,
) {
  const { task, loader } = useChangesContext();
  const { begin } = useDraftPlaces(task.id);
  const canComment = useCan("operator") && (isLive(task) ? task.can.steer !== null : task.can.resume);
  const [cursor, setCursor] = useState<(LinePlace & { text: string }) | null>(null);
  const lastCommented = useRef<LinePlace | null>(null);
  useLinkedComment(view, annotations, isDrawn);

  function commentOn(row: Row): void {
    const { element, ...place } = row;
    const roomBelow = (scroller.current?.getBoundingClientRect().bottom ?? 0) - element.getBoundingClientRect().bottom;
    const draftHere = annotations
      .get(place.path)
      ?.find(
        ({ comment, lineNumber }) =>
          comment.stage === "draft" && isAt({ ...comment, path: place.path, line: lineNumber }, place),
      );
    const loaded = loader.loaded.value.get(place.path);
    const lines = loaded?.kind === "lines" ? loaded.lines?.[place.side] : undefined;
    const quoted = lines ? quoteLine(lines, place.line) : { quote: cutQuote(textOf(row)) };
    lastCommented.current = place;
    // The box must have the focus before the next key, which would otherwise run a command.
    flushSync(() => {
      setCursor(null);
      editDraft(draftHere?.comment.id ?? begin({ ...place, ...quoted }));
    });
    if (roomBelow < EDITOR_ROOM) scrollToLine(view, place, "center");
    view.current?.getInstance()?.render(true);
  }

  function moveCursorTo(row: Row | undefined): void {
    if (!row) return;
    setCursor({ path: row.path, line: row.line, side: row.side, text: textOf(row) });
    scrollToLine(view, row, "nearest");
  }

  /** The line at the cursor, or one near it. Undefined if the cursor is not among the lines that are drawn. */
  function rowFromCursor(distance: number): Row | undefined {
    const rows = drawnRows(view.current?.getInstance());
    const index = cursor ? rows.findIndex((row) => isAt(row, cursor)) : -1;
    return index < 0 ? undefined : rows[Math.min(Math.max(index + distance, 0), rows.length - 1)];
  }

  const firstRow = () =>
    scroller.current ? firstOnScreen(view.current?.getInstance(), scroller.current, lastCommented.current) : undefined;

  function chooseOrComment(): void {
    scroller.current?.focus({ preventScroll: true });
    const row = rowFromCursor(0);
    if (row) commentOn(row);
    else moveCursorTo(firstRow());
  }
  useCommand(COMMENT_ON_LINE, chooseOrComment, canComment);

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!cursor || event.target !== scroller.current) return;
    const move = (distance: number) => () => moveCursorTo(rowFromCursor(distance) ?? firstRow());
    const actions: Record<string, () => void> = {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      Enter: chooseOrComment,
      Escape: () => setCursor(null),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  });
  useEffect(() => {
    const listening = new AbortController();
    scroller.current?.addEventListener("keydown", onKeyDown, listening);
    scroller.current?.addEventListener("blur", () => setCursor(null), listening);
    return () => listening.abort();
  });

  // The library draws every file again when its options change, so they reach the latest `commentOn` through a ref.
  const latestCommentOn = useRef(commentOn);
  useLayoutEffect(() => void (latestCommentOn.current = commentOn));
  const options = useMemo((): Options => {
    if (!canComment) return {};
    return {
      lineHoverHighlight: "number",
      onLineClick(clicked, { item }) {
        // A mouse selects text in the line itself. A finger has no small target to hit.
        if (clicked.type !== "diff-line" || !(clicked.numberColumn || clicked.event.pointerType === "touch")) return;
        const side = clicked.annotationSide === "deletions" ? "old" : "new";
        latestCommentOn.current({ path: item.id, line: clicked.lineNumber, side, element: clicked.lineElement });
      },
    };
  }, [canComment]);

  const selectedLines = useMemo(
    () =>
      cursor && { id: cursor.path, range: { start: cursor.line, end: cursor.line, side: LIBRARY_SIDE[cursor.side] } },
    [cursor],
  );
  return { options, selectedLines, cursorHint: <CursorHint cursor={cursor} /> };
}

function CursorHint({ cursor }: { cursor: (LinePlace & { text: string }) | null }) {
  return (
    <output className="pointer-events-none absolute right-4 bottom-3 z-10 text-meta text-secondary">
      {cursor && (
        <span className="flex items-center gap-1.5 rounded-md border border-edge bg-card px-2.5 py-1.5">
          <Key>↵</Key> Comment on {lineName(cursor)}
          <span className="sr-only">: {cutQuote(cursor.text)}.</span>
          <Key>↑</Key>
          <Key>↓</Key> Another line <Key>Esc</Key> Leave
        </span>
      )}
    </output>
  );
}
