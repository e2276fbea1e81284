import type { CodeView, ScrollAnchor } from "@pierre/diffs";
import type { CodeViewHandle } from "@pierre/diffs/react";
import { useLayoutEffect, useRef, type RefObject } from "react";
import type { AnnotationContent, DiffItem } from "./diff-items";
import { movedLine } from "./moved-line";

export type Viewer = CodeView<AnnotationContent>;

type Position = { anchor: ScrollAnchor; diff?: DiffItem["fileDiff"] };

const topOf = (id: string): ScrollAnchor => ({ type: "item", id, viewportOffset: 0 });

/**
 * Keeps the line at the top of the diff in its place. The library holds on to a line's number, which is wrong once lines
 * are added above it. It holds nothing at the very top, and forgets everything while the tab is hidden.
 * Call the function that this returns on each scroll.
 */
export function useReadingPosition(
  view: RefObject<CodeViewHandle<AnnotationContent, undefined> | null>,
  items: DiffItem[],
  startPath: string | undefined,
): (viewer: Viewer) => void {
  const position = useRef<Position | null>(startPath === undefined ? null : { anchor: topOf(startPath) });
  const last = useRef<{ viewer?: Viewer; firstPath?: string }>({});

  useLayoutEffect(() => {
    const viewer = view.current?.getInstance();
    const firstPath = items[0]?.id;
    const libraryHasLostIt = viewer !== last.current.viewer || firstPath !== last.current.firstPath;
    last.current = { viewer, firstPath };
    if (!viewer || !position.current) return;
    const { anchor, diff } = position.current;
    const item = items.find(({ id }) => id === anchor.id);
    if (!item) return;
    const hasChanged = anchor.type === "line" && diff !== undefined && diff !== item.fileDiff;
    // The old side of a file stays as it is.
    const mayHaveMoved = hasChanged && anchor.side !== "deletions";
    const moved = mayHaveMoved ? { ...anchor, lineNumber: movedLine(anchor.lineNumber, diff, item.fileDiff) } : anchor;
    position.current = { anchor: moved, diff: item.fileDiff };
    if (!libraryHasLostIt && !hasChanged) return;
    // The line may be among unchanged lines that the person had expanded, and that are folded again.
    const drawn = viewer.getRenderedItems().find(({ id }) => id === moved.id);
    if (drawn?.type === "diff" && moved.type === "line") drawn.instance.revealLine(moved.lineNumber, moved.side);
    viewer.scrollToAnchor(moved, "instant");
  });

  return (viewer) => {
    const anchor =
      viewer.getScrollAnchor(viewer.getScrollTop()) ?? (viewer.getScrollTop() <= 0 && items[0] && topOf(items[0].id));
    position.current = anchor ? { anchor, diff: items.find(({ id }) => id === anchor.id)?.fileDiff } : null;
  };
}
