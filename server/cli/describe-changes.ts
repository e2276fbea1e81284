import { styleText } from "node:util";
import type { Changes, Task } from "tiller-client";
import { shownPath, withInvisiblesShown } from "@/server/core/plain-text";
import { count } from "@/server/core/text";
import type { ChangeCount } from "@/server/core/vocabulary";
import { indented, listed, table } from "./output";

export const lineCounts = ({ additions, deletions }: Omit<ChangeCount, "files">): string =>
  `+${additions} -${deletions}`;

export const describeSize = (size: ChangeCount): string => `${count(size.files, "file")}, ${lineCounts(size)}`;

export const describeFiles = (files: Changes["files"]): string =>
  table(
    files.map((file) => [
      file.status,
      shownPath(file.oldPath ? `${file.oldPath} -> ${file.path}` : file.path),
      file.binary ? "binary" : lineCounts(file),
      file.steps.length > 0 ? `${file.steps.length > 1 ? "steps" : "step"} ${file.steps.join(", ")}` : "",
    ]),
  );

export const describeSkipped = (skipped: Changes["skipped"]): string =>
  listed(skipped.map(({ path, reason }) => (path === "." ? reason : `${path}: ${reason}`)));

export const describePreview = ({ into, conflicts }: NonNullable<Changes["merge"]>): string =>
  conflicts.length > 0 ? `It conflicts with ${into} in:\n${listed(conflicts)}` : `It merges cleanly into ${into}.`;

/** Where the work of a task that has ended is, and the commands that act on it. Null unless it had a checkout. */
export function describeWork({ id, branch, changes, mergeState }: Task): string | null {
  if (!mergeState) return null;
  const { status, into, skipped } = mergeState;
  const review = [`tiller diff ${id}`, "shows it"];
  const discard = [`tiller discard ${id}`, "throws it away"];
  const withCommands = (text: string, ...commands: string[][]) => `${text}\n${indented(table(commands), "  ")}`;
  const onBranch = `Its work is on the branch ${branch}${changes ? `: ${describeSize(changes)}` : ""}.`;
  switch (status) {
    case "unmerged":
      return withCommands(onBranch, review, [`tiller merge ${id}`, `merges it into ${into}`], discard);
    case "conflicts": {
      const resolve = [`tiller merge ${id} --resolve`, "has the task resolve the conflicts"];
      return withCommands(`${onBranch} It conflicts with ${into}.`, review, resolve, discard);
    }
    case "unchanged":
      if (skipped === 0) return "It changed nothing that git would commit, so no branch was kept.";
      return withCommands("Its checkout has work that a branch cannot hold.", review, discard);
    case "merged":
      return `Its work has been merged into ${into}.`;
    case "discarded":
      return "Its work has been discarded.";
  }
}

const LINE_STYLES = [
  [/^diff --git /, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
] as const;

/** A patch in colour, in which no character is invisible or can drive the terminal. */
export const patchForTerminal = (patch: string): string =>
  withInvisiblesShown(patch)
    .split("\n")
    .map((line) => {
      const style = LINE_STYLES.find(([start]) => start.test(line))?.[1];
      return style ? styleText(style, line) : line;
    })
    .join("\n");
