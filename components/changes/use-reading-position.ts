import type { CodeView, ScrollAnchor } from "@pierre/diffs";
import type { CodeViewHandle } from "@pierre/diffs/react";
import { useLayoutEffect, useRef, type RefObject } from "react";
import type { AnnotationContent, DiffItem } from "./diff-items";
import { movedLine } from "./moved-line";

export type Viewer = CodeView<AnnotationContent>;

type Position = { anchor: ScrollAnchor; diff: DiffItem["fileDiff"] | undefined };

/**
 * Keeps the line at the top of the diff in its place. The library holds on to a line's number, which is wrong once lines
 * are added above it, and forgets everything while the tab is hidden. Call the function that this returns on each scroll.
 */
export function useReadingPosition(
  view: RefObject<CodeViewHandle<AnnotationContent, undefined> | null>,
  items: DiffItem[],
): (viewer: Viewer) => void {
  const position = useRef<Position | null>(null);
  const lastViewer = useRef<Viewer | null>(null);

  useLayoutEffect(() => {
    const viewer = view.current?.getInstance() ?? null;
    const wasHidden = viewer !== lastViewer.current;
    lastViewer.current = viewer;
    if (!viewer || !position.current) return;
    const { anchor, diff } = position.current;
    const item = items.find(({ id }) => id === anchor.id);
    if (!item) return;
    const mayHaveMoved = anchor.type === "line" && anchor.side !== "deletions" && diff && diff !== item.fileDiff;
    const moved = mayHaveMoved ? { ...anchor, lineNumber: movedLine(anchor.lineNumber, diff, item.fileDiff) } : anchor;
    position.current = { anchor: moved, diff: item.fileDiff };
    if (!wasHidden && !mayHaveMoved) return;
    viewer.scrollToAnchor(moved, "instant");
    viewer.render(true);
  }, [view, items]);

  return (viewer) => {
    const anchor = viewer.getScrollAnchor(viewer.getScrollTop());
    position.current = anchor ? { anchor, diff: items.find(({ id }) => id === anchor.id)?.fileDiff } : null;
  };
}
