import { posix } from "node:path";
import type { Changes } from "tiller-client";
import { connectPatiently, findTask } from "@/server/cli/connect";
import {
  describeFiles,
  describePreview,
  describeSize,
  describeSkipped,
  patchForTerminal,
} from "@/server/cli/describe-changes";
import { command, positive } from "@/server/cli/input";
import { note, print, writeExactly, type Format } from "@/server/cli/output";
import { filesAt } from "@/server/core/files-at";
import { jsonLine } from "@/server/core/plain-text";

type Flags = Format & { from?: number; to?: number; stat?: true };

export const diff = command(
  "diff",
  "Print a task's changes to files, as a patch",
  `
In a pipe or a file the patch is exact, and git apply takes it. On a terminal,
invisible characters are spelled out. What it leaves out goes to standard error.

Examples:
  tiller diff 3fa8 --stat
  tiller diff 3fa8 src/checkout --from 12
  tiller diff 3fa8 | git apply`,
)
  .argument("<id>", "the task")
  .argument("[path]", "only this file or folder, from the task's folder")
  .option("--from <step>", "only what this step and the later ones changed", positive)
  .option("--to <step>", "only what this step and the earlier ones changed", positive)
  .option("--stat", "list the files, and say whether they would merge")
  .action(async (prefix: string, path: string | undefined, { from, to, stat, json }: Flags) => {
    const tiller = connectPatiently();
    const { id } = await findTask(tiller, prefix);
    const all = await tiller.changes(id, { from, to });
    const wanted = posix.normalize(`${path ?? "."}/`).slice(0, -1);
    const changes = { ...all, files: wanted === "." ? all.files : filesAt(wanted, all.files) };
    const patch = stat ? undefined : await tiller.patch(id, { path, from, to, version: all.version });
    if (json) return print(jsonLine({ ...changes, patch }));

    if (changes.files.length === 0) note(`tiller: There are no changes${path === undefined ? "" : ` in ${path}`}.`);
    else if (patch === undefined) print(summaryOf(changes));
    else writeExactly(process.stdout, process.stdout.isTTY ? patchForTerminal(patch) : patch);
    if (changes.skipped.length > 0) note(`tiller: Not shown:\n${describeSkipped(changes.skipped)}`);
  });

function summaryOf({ files, merge }: Changes): string {
  const sum = (field: "additions" | "deletions") => files.reduce((total, file) => total + file[field], 0);
  const size = describeSize({ files: files.length, additions: sum("additions"), deletions: sum("deletions") });
  return [describeFiles(files), size, ...(merge ? [describePreview(merge)] : [])].join("\n");
}
