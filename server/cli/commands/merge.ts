import { Option } from "commander";
import { TillerError, type Changes, type Tiller } from "tiller-client";
import { connectPatiently, findTask } from "@/server/cli/connect";
import { describeSkipped } from "@/server/cli/describe-changes";
import { command } from "@/server/cli/input";
import { exitWith, listed, note, show, type Format } from "@/server/cli/output";

type Flags = Format & { message?: string; squash?: true; deleteIgnored?: true; resolve?: true };

export const merge = command(
  "merge",
  "Merge the work in an ended task's checkout",
  `
It lands on the branch that the task started from, or in its parent's checkout.
If it conflicts, or files are in the way, nothing changes: they are listed, and
the exit status is 1. After a merge the checkout and its branch are removed,
unless the checkout has files that would be lost, which are then named.

Examples:
  tiller merge 3fa8
  tiller merge 3fa8 --squash -m "Apply coupons by priority" --delete-ignored
  tiller merge 3fa8 --resolve && tiller tail 3fa8 && tiller merge 3fa8`,
)
  .argument("<id>", "the task")
  .option("-m, --message <text>", "the commit's message. With none, it fast-forwards where it can")
  .option("--squash", "land the work as one commit")
  .option("--delete-ignored", "let the files that git ignores go with the checkout")
  .addOption(
    new Option("--resolve", "merge nothing, and have the task resolve its conflicts").conflicts([
      "message",
      "squash",
      "deleteIgnored",
    ]),
  )
  .action(async (prefix: string, flags: Flags) => {
    const tiller = connectPatiently();
    const { id } = await findTask(tiller, prefix);
    if (!flags.resolve) return mergeTask(tiller, id, flags);
    show(flags, await tiller.resolveConflicts(id), `${id} is resolving its conflicts. To follow it: tiller tail ${id}`);
  });

async function mergeTask(tiller: Tiller, id: string, flags: Flags): Promise<void> {
  const { skipped, merge: preview } = await tiller.changes(id);
  const ignored = preview?.ignored ?? [];
  const request = { message: flags.message, squash: flags.squash, deleteIgnored: flags.deleteIgnored && ignored };
  const task = await tiller.merge(id, request).catch((error: unknown) => {
    const conflicts = error instanceof TillerError && error.code === "conflict" && preview?.conflicts.length;
    exitWith(error, conflicts ? `To have the task resolve them: tiller merge ${id} --resolve` : undefined);
  });
  show(flags, task, `Merged ${id} into ${task.mergeState?.into}`);
  if (flags.json) return;
  if (task.mergeState?.onDisk) note(whyItStays(id, skipped, flags.deleteIgnored ? [] : ignored));
  else if (ignored.length > 0) note(`tiller: Deleted with its checkout:\n${listed(ignored)}`);
}

const whyItStays = (id: string, skipped: Changes["skipped"], ignored: string[]): string =>
  [
    "tiller: Its checkout is kept.",
    skipped.length > 0 && `A branch cannot hold these, so they were not merged:\n${describeSkipped(skipped)}`,
    ignored.length > 0 && `Git ignores these, so only the checkout has them:\n${listed(ignored)}`,
    `To remove it: tiller discard ${id}`,
  ]
    .filter(Boolean)
    .join("\n");
