import { useVirtualizer } from "@tanstack/react-virtual";
import { clsx } from "clsx";
import { Check, ChevronDown, ChevronRight, File, FileMinus, FileOutput, FilePlus, MessageSquare } from "lucide-react";
import { useEffect, useEffectEvent, useId, useMemo, useRef, useState, type KeyboardEvent } from "react";
import { LineCounts } from "@/components/ui/line-counts";
import type { ChangedFile } from "@/server/core/changes";
import { useChangesContext } from "./context";
import { fileNameOf, folderOf, hasChangedLines, shownPath } from "./files";

const ICONS = { added: FilePlus, modified: File, deleted: FileMinus, renamed: FileOutput };

/** A folder's path ends in a slash, so no two rows have the same one. */
type Row = { path: string; file: ChangedFile } | { path: string; file: null; fileCount: number };

function rowsOf(files: ChangedFile[], closed: ReadonlySet<string>): Row[] {
  return [...Map.groupBy(files, ({ path }) => folderOf(path))].flatMap(([folder, inside]): Row[] => {
    const rows = closed.has(folder) ? [] : inside.map((file) => ({ path: file.path, file }));
    return folder ? [{ path: folder, file: null, fileCount: inside.length }, ...rows] : rows;
  });
}

function FileRow({ file }: { file: ChangedFile }) {
  const { isViewed, comments } = useChangesContext();
  const commentCount = comments.get(file.path)?.length;
  const viewed = isViewed(file);
  const Icon = viewed ? Check : ICONS[file.status];
  return (
    <>
      <Icon className="text-muted" />
      <bdi className={clsx("grow truncate", viewed && "text-muted")}>{shownPath(fileNameOf(file.path))}</bdi>
      <span className="sr-only">{viewed ? `${file.status}, viewed` : file.status}</span>
      {commentCount && (
        <span className="flex items-center gap-0.5 text-meta text-accent tabular-nums">
          <MessageSquare className="size-3!" />
          {commentCount}
          <span className="sr-only">{commentCount === 1 ? " comment" : " comments"}</span>
        </span>
      )}
      {hasChangedLines(file) && <LineCounts {...file} />}
      {file.binary && <span className="text-meta text-muted">binary</span>}
    </>
  );
}

/** The changed files by folder. `onOpen` is called when a click or Enter asks to read one. */
export function FileList({ onOpen }: { onOpen: () => void }) {
  const { files, current, goToFile } = useChangesContext();
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => rowsOf(files, closed), [files, closed]);
  // The arrow keys can rest on a folder, until another file becomes the current one.
  const [onFolder, setOnFolder] = useState<{ folder: string; from: string | undefined } | null>(null);
  const currentPath = current && (closed.has(folderOf(current.path)) ? folderOf(current.path) : current.path);
  const activePath = onFolder && onFolder.from === current?.path ? onFolder.folder : currentPath;
  const activeIndex = rows.findIndex(({ path }) => path === activePath);

  const [rowHeight] = useState(() => (matchMedia("(width < 48rem)").matches ? 44 : 28));
  // oxlint-disable-next-line react/incompatible-library -- nothing that it returns is memoized
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => list.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const drawn = virtualizer.getVirtualItems();
  const showActive = useEffectEvent(() => activeIndex >= 0 && virtualizer.scrollToIndex(activeIndex));
  useEffect(() => void showActive(), [activePath]);

  function moveTo(row: Row | undefined): void {
    if (!row) return;
    setOnFolder(row.file ? null : { folder: row.path, from: current?.path });
    if (row.file) goToFile(row.path);
  }

  function setOpen(folder: string, isOpen: boolean): void {
    const others = [...closed].filter((each) => each !== folder);
    if (folder) setClosed(new Set(isOpen ? others : [...others, folder]));
  }

  function choose(row: Row): void {
    moveTo(row);
    if (row.file) onOpen();
    else setOpen(row.path, closed.has(row.path));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const active = rows[activeIndex];
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(rows[activeIndex + 1]),
      ArrowUp: () => moveTo(rows[activeIndex - 1]),
      Home: () => moveTo(rows[0]),
      End: () => moveTo(rows.at(-1)),
      ArrowLeft: () => active && setOpen(folderOf(active.path), false),
      ArrowRight: () => active && setOpen(folderOf(active.path), true),
      Enter: () => active && choose(active),
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  return (
    <div
      ref={list}
      role="tree"
      aria-label="Changed files"
      aria-activedescendant={drawn.some(({ index }) => index === activeIndex) ? `${id}-${activeIndex}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      className="group min-h-0 overflow-y-auto outline-none"
    >
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {drawn.map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          const isInFolder = row.file !== null && folderOf(row.path) !== "";
          const isCurrent = row.path === currentPath;
          return (
            // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/interactive-supports-focus -- the tree takes the keys
            <div
              key={row.path}
              id={`${id}-${index}`}
              role="treeitem"
              aria-level={isInFolder ? 2 : 1}
              aria-selected={isCurrent}
              aria-expanded={row.file ? undefined : !closed.has(row.path)}
              title={shownPath(row.path)}
              onClick={() => choose(row)}
              style={{ top: start, height: rowHeight }}
              className={clsx(
                "absolute inset-x-0 flex cursor-pointer items-center gap-2 pr-3 -outline-offset-2 outline-accent",
                isInFolder ? "pl-6" : "pl-2.5",
                isCurrent ? "bg-accent-tint shadow-[inset_2px_0_var(--color-accent)]" : "hover:bg-chip",
                index === activeIndex && "group-focus-visible:outline-2",
              )}
            >
              {row.file ? (
                <FileRow file={row.file} />
              ) : (
                <span className="flex min-w-0 grow items-center gap-1.5 text-meta text-muted">
                  {closed.has(row.path) ? <ChevronRight /> : <ChevronDown />}
                  {/* Right to left, so that a long path loses its start. */}
                  <span dir="rtl" className="grow truncate text-left">
                    <bdi dir="ltr">{shownPath(row.path.slice(0, -1))}</bdi>
                  </span>
                  {closed.has(row.path) && row.fileCount}
                </span>
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
