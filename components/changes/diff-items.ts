import type { CodeViewDiffItem, DiffLineAnnotation, FileDiffMetadata } from "@pierre/diffs";
import type { ReactNode } from "react";
import type { ChangedFile } from "@/server/core/changes";
import type { Loaded } from "./diff-loader";
import { factsOf } from "./files";

export type AnnotationContent = { content: ReactNode };

/** Something that is drawn under a line of a file. Line 0 puts it above the first line. */
export type Annotation = DiffLineAnnotation<AnnotationContent>;

export type DiffItem = CodeViewDiffItem<AnnotationContent>;

/** Stands for the file's `FileNote`. */
export const NOTE: AnnotationContent = { content: null };

const noLines = (name: string): FileDiffMetadata => ({
  name,
  type: "change",
  hunks: [],
  splitLineCount: 0,
  unifiedLineCount: 0,
  isPartial: false,
  deletionLines: [],
  additionLines: [],
  deletionCharacterCount: 0,
  additionCharacterCount: 0,
});

type Parts = { file: ChangedFile; loaded: Loaded | undefined; annotations: Annotation[] | undefined; folded: boolean };

/** Makes the diff library's item for each file. The library draws an item again only if its version differs. */
export class DiffItems {
  private readonly made = new Map<string, Omit<Parts, "file"> & { hasNote: boolean; item: DiffItem }>();

  itemOf({ file, loaded, annotations, folded }: Parts): DiffItem {
    const lines = loaded?.kind === "lines" ? loaded : null;
    const hasNote = !lines || lines.endingsNow !== null || factsOf(file).length > 0;
    const last = this.made.get(file.path);
    const isSame = last?.loaded === loaded && last?.annotations === annotations && last?.folded === folded;
    if (isSame && last.hasNote === hasNote) return last.item;

    const side = lines?.diff.type === "deleted" ? "deletions" : "additions";
    const note: Annotation[] = hasNote ? [{ side, lineNumber: 0, metadata: NOTE }] : [];
    const item: DiffItem = {
      id: file.path,
      type: "diff",
      fileDiff: lines?.diff ?? noLines(file.path),
      annotations: [...note, ...(annotations ?? [])],
      collapsed: folded,
      version: (last?.item.version ?? 0) + 1,
    };
    this.made.set(file.path, { loaded, annotations, folded, hasNote, item });
    return item;
  }
}
