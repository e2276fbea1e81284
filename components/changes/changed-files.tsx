import { clsx } from "clsx";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { useCommand } from "@/components/commands/use-command";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { ChangedFile, Changes, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import * as commands from "./commands";
import { typingIn } from "./comment-editor";
import { ChangesContext, type ChangesContextValue } from "./context";
import { DiffLoader } from "./diff-loader";
import type { DiffViewHandle } from "./diff-view";
import { FileList } from "./file-list";
import { inFolderOrder, matching } from "./files";
import { CodePlaceholder } from "./late-code";
import { useFileRevert } from "./revert-dialog";
import { useDiffViewCode } from "./use-diff-view";
import { useFileMarks } from "./use-file-marks";

type Props = {
  task: TaskSummary;
  range: StepRange;
  changes: Changes;
  comments: ChangesContextValue["comments"];
  isListOpen: boolean;
  setIsListOpen: (isOpen: boolean) => void;
  /** It is shown under the list of files. */
  footer: ReactNode;
};

/** The list of files beside their diffs. Give it a new `key` when the range changes. */
export function ChangedFiles({ task, range, changes, comments, isListOpen, setIsListOpen, footer }: Props) {
  const diff = useRef<DiffViewHandle>(null);
  const { data: code, isError } = useDiffViewCode();
  const filterBox = useRef<HTMLInputElement>(null);
  const [filter, setFilter] = useState("");
  const allFiles = useMemo(() => inFolderOrder(changes.files), [changes.files]);
  const files = useMemo(() => matching(allFiles, filter), [allFiles, filter]);
  const [topPath, setTopPath] = useState<string | null>(null);
  const currentIndex = Math.max(
    0,
    files.findIndex(({ path }) => path === topPath),
  );
  const current = files[currentIndex];

  const [loader] = useState(() => new DiffLoader(task.id, range));
  useEffect(() => typingIn.subscribe(() => loader.freeze(typingIn.value)), [loader]);
  useEffect(() => loader.setCommented([...comments.keys()]), [loader, comments]);
  useEffect(() => loader.follow(files, changes.version), [loader, files, changes.version]);
  useEffect(() => () => loader.stop(), [loader]);

  const { isViewed, setViewed, isFolded, setFolded, unfold } = useFileMarks(task, range, allFiles);
  const { askToRevert, revertDialog } = useFileRevert(task, current);

  function goToFile(path: string | undefined): void {
    if (path === undefined) return;
    setTopPath(path);
    diff.current?.scrollToFile(path);
  }

  /** A mark is for the version whose diff the person saw, which can be a moment behind the list. */
  function asShown(file: ChangedFile): ChangedFile {
    return loader.loaded.value.get(file.path)?.file ?? file;
  }

  function toggleViewed(file: ChangedFile): void {
    flushSync(() => setViewed([asShown(file)], !isViewed(file)));
    if (isViewed(file) || file !== current) return;
    goToFile((files.slice(currentIndex + 1).find((each) => !isViewed(each)) ?? file).path);
  }

  function toggleFolded(file: ChangedFile): void {
    flushSync(() => setFolded(file.path, !isFolded(file)));
    if (file === current) goToFile(file.path);
  }

  function readDiff(): void {
    flushSync(() => setIsListOpen(false));
    diff.current?.focus();
  }

  useCommand(commands.SHOW_CHANGES, readDiff);
  useCommand(commands.NEXT_FILE, () => goToFile(files[currentIndex + 1]?.path));
  useCommand(commands.PREVIOUS_FILE, () => goToFile((files[currentIndex - 1] ?? current)?.path));
  useCommand(commands.TOGGLE_VIEWED, () => current && toggleViewed(current));
  useCommand(commands.TOGGLE_FOLDED, () => current && toggleFolded(current));
  useCommand(commands.MARK_ALL_VIEWED, () => setViewed(files, true));
  useCommand(commands.FILTER_FILES, () => {
    flushSync(() => setIsListOpen(true));
    filterBox.current?.select();
  });

  const shared = { task, range, changes, files, current, loader, comments };
  const marks = { isViewed, toggleViewed, isFolded, toggleFolded, unfold };
  // oxlint-disable-next-line react/jsx-no-constructed-context-values -- all that reads it renders with this component
  const context: ChangesContextValue = { ...shared, ...marks, askToRevert, goToFile };
  return (
    <ChangesContext value={context}>
      <div className="relative flex min-h-0 grow">
        <div
          className={clsx(
            "flex shrink-0 flex-col bg-centre @max-3xl:absolute @max-3xl:inset-0 @3xl:w-62.5 @3xl:border-r",
            !isListOpen && "@max-3xl:invisible",
          )}
        >
          <div className="flex items-center gap-2 p-2 pb-1.5">
            <input
              ref={filterBox}
              type="search"
              aria-label="Filter the files"
              placeholder="Filter the files"
              value={filter}
              onChange={({ target }) => setFilter(target.value)}
              onKeyDown={({ key }) => key === "Enter" && readDiff()}
              className="field min-h-control border-edge py-0 md:text-meta"
            />
            <span className="shrink-0 pr-1 text-meta text-muted tabular-nums">
              {allFiles.filter(isViewed).length}/{allFiles.length} viewed
            </span>
          </div>
          {files.length > 0 && <FileList onOpen={readDiff} />}
          {files.length === 0 && <p className="px-3 py-2 text-meta text-muted @3xl:hidden">No file matches.</p>}
          {footer}
        </div>
        <div className={clsx("flex min-w-0 grow", isListOpen && "@max-3xl:invisible")}>
          {files.length > 0 &&
            (code ? <code.DiffView ref={diff} onTopFile={setTopPath} /> : <CodePlaceholder hasFailed={isError} />)}
          {files.length === 0 && (
            <Notice title="No file matches" action={<Button onClick={() => setFilter("")}>Clear the filter</Button>} />
          )}
        </div>
      </div>
      {revertDialog}
    </ChangesContext>
  );
}
