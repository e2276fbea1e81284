import { clsx } from "clsx";
import { ChevronDown, ChevronRight, Columns2, Square, SquareCheck, Undo2 } from "lucide-react";
import { Button } from "@/components/ui/button";
import type { ChangedFile } from "@/server/core/changes";
import { useChangesContext } from "./context";
import { FileOrigin } from "./file-origin";
import { fileNameOf, folderOf, shownPath } from "./files";

/** In pixels. The diff library lays files out before it draws them, so it must know. */
export const headerHeight = (isNarrow: boolean): number => (isNarrow ? 64 : 36);

type Props = { file: ChangedFile; isNarrow: boolean; isSplit: boolean; onSplit: () => void };

export function FileHeader({ file, isNarrow, isSplit, onSplit }: Props) {
  const { task, current, isViewed, toggleViewed, isFolded, toggleFolded, askToRevert } = useChangesContext();
  const path = shownPath(file.path);
  const viewed = isViewed(file);
  const folded = isFolded(file);
  const isCurrent = file.path === current?.path;
  return (
    <div
      // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role -- these are not the fields of a form
      role="group"
      aria-label={path}
      style={{ height: headerHeight(isNarrow) }}
      className="group flex items-center gap-0.5 border-b bg-centre pr-3 pl-1 font-sans shadow-[0_-1px_var(--color-divider)]"
    >
      <Button
        look="quiet"
        className="px-1.5!"
        aria-label="Diff"
        aria-expanded={!folded}
        onClick={() => toggleFolded(file)}
      >
        {folded ? <ChevronRight /> : <ChevronDown />}
      </Button>
      <div className={clsx("flex min-w-0 grow", isNarrow ? "flex-col gap-0.5" : "items-baseline gap-2.5")}>
        <span title={path} className={clsx("flex max-w-full min-w-0 font-mono text-code", viewed && "text-muted")}>
          {folderOf(path) && <bdi className="truncate">{folderOf(path)}</bdi>}
          <bdi className="max-w-full shrink-0 truncate">{fileNameOf(path)}</bdi>
        </span>
        <span className={clsx("text-meta text-muted", isNarrow ? "line-clamp-2" : "min-w-24 shrink-[4] truncate")}>
          <FileOrigin taskId={task.id} file={file} />
        </span>
      </div>
      <div
        className={clsx(
          "flex shrink-0 items-center gap-0.5",
          !isCurrent && "group-focus-within:opacity-100 group-hover:opacity-100 pointer-fine:opacity-0",
        )}
      >
        {!isNarrow && (
          <Button look={isSplit ? "tinted" : "quiet"} aria-pressed={isSplit} onClick={onSplit}>
            <Columns2 /> Split
          </Button>
        )}
        {askToRevert && (
          <Button look="quiet" onClick={() => askToRevert(file.path)}>
            <Undo2 /> <span className={clsx(isNarrow && "sr-only")}>Revert…</span>
          </Button>
        )}
      </div>
      <Button look="quiet" aria-pressed={viewed} onClick={() => toggleViewed(file)}>
        {viewed ? <SquareCheck className="text-accent" /> : <Square />}
        <span className={clsx(isNarrow && "sr-only")}>Viewed</span>
      </Button>
    </div>
  );
}
