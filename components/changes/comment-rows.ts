import type { LinePlace } from "@/server/core/line-comments";
import { withoutEnding } from "./parse-diff";
import type { Viewer } from "./use-reading-position";

// The diff library draws only the lines near the screen, and has no list of them. These read what it has drawn.

/** A line of the diff, and the element that has its text. */
export type Row = LinePlace & { element: HTMLElement };

export const isAt = (one: LinePlace, other: LinePlace): boolean =>
  one.path === other.path && one.line === other.line && one.side === other.side;

/** In the order of a unified diff. An unchanged line counts once, as a line of the new side. */
export function drawnRows(viewer: Viewer | undefined): Row[] {
  return (viewer?.getRenderedItems() ?? []).flatMap(({ id: path, element: file }) =>
    [...(file.shadowRoot?.querySelectorAll<HTMLElement>("[data-line]") ?? [])]
      .filter((element) => isDeletion(element) || !element.closest("[data-deletions]"))
      .toSorted((a, b) => unifiedIndexOf(a) - unifiedIndexOf(b))
      .map((element): Row => ({
        path,
        line: Number(element.dataset.line),
        side: isDeletion(element) ? "old" : "new",
        element,
      })),
  );
}

const isDeletion = ({ dataset }: HTMLElement): boolean => dataset.lineType === "change-deletion";

const unifiedIndexOf = ({ dataset }: HTMLElement): number => Number(dataset.lineIndex?.split(",")[0]);

export const textOf = ({ element }: Row): string => withoutEnding(element.textContent);

/** Of the lines on screen: the preferred one, or else the first that has changed, or else the first. */
export function firstOnScreen(
  viewer: Viewer | undefined,
  scroller: HTMLElement,
  preferred: LinePlace | null,
): Row | undefined {
  const { top, bottom } = scroller.getBoundingClientRect();
  const belowHeader = top + (viewer?.getStickyHeaderOffset() ?? 0) - 1;
  const onScreen = drawnRows(viewer).filter(({ element }) => {
    const box = element.getBoundingClientRect();
    return box.top >= belowHeader && box.top < bottom;
  });
  const changed = onScreen.find(({ element }) => element.dataset.lineType?.startsWith("change"));
  return onScreen.find((row) => preferred && isAt(row, preferred)) ?? changed ?? onScreen[0];
}

/** Unfolds the unchanged lines that have a comment, which would be hidden with them. */
export function revealCommentedLines(viewer: Viewer | undefined): void {
  for (const drawn of viewer?.getRenderedItems() ?? []) {
    if (drawn.type !== "diff" || drawn.item.collapsed) continue;
    for (const { lineNumber, side } of drawn.item.annotations ?? [])
      if (lineNumber > 0) drawn.instance.revealLine(lineNumber, side);
  }
}
