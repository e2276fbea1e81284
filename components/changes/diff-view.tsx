import { CodeView, WorkerPoolContext, type CodeViewHandle, type CodeViewReactOptions } from "@pierre/diffs/react";
import { useEffect, useImperativeHandle, useMemo, useRef, useState, type Ref } from "react";
import { z } from "zod";
import { useCommand } from "@/components/commands/use-command";
import { useCell } from "@/components/data/cell";
import { asError } from "@/components/data/http";
import { StoredValue, useStored } from "@/components/data/stored";
import { ErrorNote } from "@/components/ui/notice";
import { count } from "@/server/core/text";
import { TOGGLE_SPLIT } from "./commands";
import { useCommentAnnotations } from "./comment-annotations";
import { revealCommentedLines } from "./comment-rows";
import { useCommenting } from "./commenting";
import { useChangesContext } from "./context";
import { DiffItems, NOTE, type AnnotationContent } from "./diff-items";
import * as library from "./diff-library";
import { FileHeader, headerHeight } from "./file-header";
import { FileNote } from "./file-note";
import { hasChangedLines } from "./files";
import { wholeFiles } from "./parse-diff";
import { useFind } from "./use-find";
import { useOpening } from "./use-opening";
import { useReadingPosition, type Viewer } from "./use-reading-position";
import { useSize } from "./use-size";

const SPLIT = new StoredValue(z.boolean(), false);

/** Below this width, in pixels, a diff is always unified, and a file's header has two rows. */
const NARROW = 640;

/** How many files are laid out until the first has been drawn. */
const OPENING_FILES = 4;

export type DiffViewHandle = { scrollToFile: (path: string) => void; focus: () => void };

type Props = { ref: Ref<DiffViewHandle>; onTopFile: (path: string) => void };

function reportTopFile(viewer: Viewer, onTopFile: Props["onTopFile"]): void {
  // On the way to a file that was asked for, the one at the top is not the current one.
  if (viewer.pendingScrollTarget) return;
  const top = viewer.items.findLast((each) => each.top <= viewer.getScrollTop() + 1);
  if (top) onTopFile(top.item.id);
}

/** The diffs of all the files, in one scrolling column. Only what is on screen is drawn. */
export function DiffView({ ref, onTopFile }: Props) {
  const { files, current, loader, isFolded, unfold } = useChangesContext();
  const frame = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const view = useRef<CodeViewHandle<AnnotationContent, undefined>>(null);
  const [error, setError] = useState<Error | null>(null);

  const { width, height } = useSize(frame);
  const isNarrow = width < NARROW;
  const [prefersSplit, setPrefersSplit] = useStored("split-diff", SPLIT);
  const isSplit = prefersSplit && !isNarrow;
  const toggleSplit = () => void setPrefersSplit((split) => !split);
  useCommand(TOGGLE_SPLIT, toggleSplit, !isNarrow);

  const loaded = useCell(loader.loaded, (all) => all);
  const { isOpening, finishOpening } = useOpening(files[0] === current, loaded.size > 0);
  const annotations = useCommentAnnotations(loaded);
  const commenting = useCommenting(view, scroller, annotations, width > 0 && !isOpening);
  const [maker] = useState(() => new DiffItems());
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const items = useMemo(
    () =>
      files.slice(0, isOpening ? OPENING_FILES : undefined).map((file) =>
        maker.itemOf({
          file,
          loaded: loaded.get(file.path),
          annotations: annotations.get(file.path),
          folded: isFolded(file),
        }),
      ),
    [maker, files, isOpening, loaded, annotations, isFolded],
  );
  const rememberPosition = useReadingPosition(view, items, current?.path);

  const { isFinding, setIsFinding } = useFind(loader, () => view.current?.openSearch());
  const unsearched = isFinding
    ? files.filter((file) => hasChangedLines(file) && loaded.get(file.path)?.kind !== "lines").length
    : 0;

  useImperativeHandle(ref, () => ({
    scrollToFile(id) {
      finishOpening();
      view.current?.scrollTo({ type: "item", id, align: "start", behavior: "instant" });
    },
    focus: () => scroller.current?.focus(),
  }));
  useEffect(() => {
    // The library passes no attributes on to the element that scrolls.
    if (scroller.current) Object.assign(scroller.current, { tabIndex: 0, role: "region", ariaLabel: "Diff" });
  });

  const options = useMemo((): CodeViewReactOptions<AnnotationContent, undefined> => {
    let isLookPending = false;
    function lookAtScreen(): void {
      isLookPending = false;
      const viewer = view.current?.getInstance();
      if (!viewer) return;
      loader.setOnScreen(viewer.getRenderedItems().map(({ id }) => id));
      reportTopFile(viewer, onTopFile);
      revealCommentedLines(viewer);
    }
    return {
      ...library.HIGHLIGHTING,
      ...commenting.options,
      diffStyle: isSplit ? "split" : "unified",
      diffIndicators: "classic",
      overflow: "wrap",
      hunkSeparators: "line-info-basic",
      expansionLineCount: 40,
      stickyHeaders: true,
      itemMetrics: {
        lineHeight: library.LINE_HEIGHT,
        hunkSeparatorHeight: library.SEPARATOR_HEIGHT,
        diffHeaderHeight: headerHeight(isNarrow),
        spacing: 0,
      },
      // The room at the end lets the last file reach the top, where it becomes the current one.
      layout: { gap: 0, paddingTop: 0, paddingBottom: Math.max(0, height - headerHeight(isNarrow)) },
      async loadDiffFiles({ name }) {
        const shown = loader.loaded.value.get(name);
        try {
          return wholeFiles(name, await loader.expand(name), shown?.kind === "lines" && shown.showsReturns);
        } catch (thrown) {
          setError(asError(thrown));
          throw thrown;
        }
      },
      onSearchStateChange: (search) => setIsFinding(search !== undefined),
      // A search unfolds the file that has its match.
      onItemCollapsedChange: ({ id }) => unfold(id),
      onPostRender(container) {
        container.dataset.testid = library.finishDrawing(container) ? "file-diff" : "file-without-lines";
        if (!isLookPending) requestAnimationFrame(lookAtScreen);
        isLookPending = true;
      },
    };
  }, [loader, isSplit, isNarrow, height, unfold, onTopFile, setIsFinding, commenting.options]);

  function onScroll(_: number, viewer: Viewer): void {
    rememberPosition(viewer);
    reportTopFile(viewer, onTopFile);
  }

  return (
    <div ref={frame} className="@container relative flex min-h-0 min-w-0 grow flex-col">
      <ErrorNote error={error} className="border-b px-3 py-2" onDismiss={() => setError(null)} />
      <WorkerPoolContext value={library.highlightWorker}>
        {width > 0 && (
          <CodeView
            ref={view}
            containerRef={scroller}
            className="min-h-0 grow overflow-y-auto overscroll-contain"
            items={items}
            options={options}
            selectedLines={commenting.selectedLines}
            onScroll={onScroll}
            renderCustomHeader={({ id }) => {
              const file = byPath.get(id);
              return file && <FileHeader file={file} isNarrow={isNarrow} isSplit={isSplit} onSplit={toggleSplit} />;
            }}
            renderAnnotation={(...[{ metadata }, , { id }]) => {
              const file = byPath.get(id);
              return metadata === NOTE ? file && <FileNote file={file} /> : metadata.content;
            }}
          />
        )}
      </WorkerPoolContext>
      {commenting.cursorHint}
      {unsearched > 0 && (
        <p className="absolute right-4 bottom-2 z-10 rounded-md border bg-card px-2 py-1 text-meta text-secondary">
          The search leaves out {count(unsearched, "file that has", "files that have")} not loaded.
        </p>
      )}
    </div>
  );
}
