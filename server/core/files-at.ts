import type { ChangedFile } from "./changes";

/**
 * The changed files that a path names, now or before a rename: itself, and all in it. It names both if a folder has
 * taken the place of a file, or a file that of a folder.
 */
export const filesAt = <File extends Pick<ChangedFile, "path" | "oldPath">>(wanted: string, files: File[]): File[] =>
  files.filter(({ path, oldPath = path }) => [path, oldPath].some((each) => `${each}/`.startsWith(`${wanted}/`)));
