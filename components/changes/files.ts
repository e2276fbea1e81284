import type { ChangedFile } from "@/server/core/changes";
import { shownPath } from "@/server/core/plain-text";

const LOCK_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved|[^/]*\.lock(\.json|\.hcl|file)?)$/;

const MODE = { executable: "100755", link: "120000", submodule: "160000" };

const KIND_OF_MODE: Record<string, string> = { [MODE.link]: "symbolic link", [MODE.submodule]: "submodule" };

export const isLockFile = ({ path }: ChangedFile): boolean => LOCK_FILE.test(path);

export const hasChangedLines = ({ additions, deletions }: ChangedFile): boolean => additions + deletions > 0;

export { shownPath };

/** The folder of a path, with its last slash. It is empty at the top. */
export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

export const fileNameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** Folder by folder, with the files at the top last. Git's order, by path, is kept within a folder. */
export function inFolderOrder(files: ChangedFile[]): ChangedFile[] {
  const byFolder = Map.groupBy(files, ({ path }) => folderOf(path));
  const folders = [...byFolder.keys()].filter(Boolean).toSorted();
  return [...folders, ""].flatMap((folder) => byFolder.get(folder) ?? []);
}

/** The files whose path, now or before a rename, holds every word of a filter. */
export function matching(files: ChangedFile[], filter: string): ChangedFile[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return files;
  return files.filter(({ path, oldPath = "" }) => {
    const paths = `${path} ${oldPath}`.toLowerCase();
    return words.every((word) => paths.includes(word));
  });
}

function modeFact({ old: before, new: after }: ChangedFile): string | null {
  const [kindBefore, kindAfter] = [before, after].map((side) => side && (KIND_OF_MODE[side.mode] ?? "file"));
  if (kindBefore && kindAfter && kindBefore !== kindAfter) return `Was a ${kindBefore}, and is now a ${kindAfter}.`;
  const kind = kindAfter ?? kindBefore;
  if (kind !== "file") return `A ${kind}.`;
  if (!after || before?.mode === after.mode) return null;
  if (after.mode === MODE.executable) return before ? "Made executable." : "Executable.";
  return before && "No longer executable.";
}

/** What happened to a file that its lines do not show, as sentences. */
export function factsOf(file: ChangedFile): string[] {
  const isEmpty = (file.new ?? file.old)?.bytes === 0 && !hasChangedLines(file) && !file.binary;
  return [
    file.oldPath !== undefined && `Renamed from ${shownPath(file.oldPath)}.`,
    modeFact(file),
    isEmpty && "The file is empty.",
    file.uncertain && "Something else was working in the folder too, so part of this change may not be this task’s.",
  ].filter((fact) => typeof fact === "string");
}
