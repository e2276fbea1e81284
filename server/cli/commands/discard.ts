import { connectPatiently, findTask } from "@/server/cli/connect";
import { command } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

export const discard = command(
  "discard",
  "Remove an ended task's checkout and branch",
  `
Work that is not merged is lost: tiller diff --stat lists it. The checkout's
files that git ignores are lost too. Merged work, and the transcript, stay.

Example:
  tiller discard 3fa8`,
)
  .argument("<id>", "the task")
  .action(async (prefix: string, flags: Format) => {
    const tiller = connectPatiently();
    const before = await findTask(tiller, prefix);
    const task = await tiller.discard(before.id);
    const isMerged = task.mergeState?.status === "merged";
    const done = isMerged ? `Removed the checkout of ${task.id}. Its merged work stays.` : `Discarded ${task.id}`;
    const hadAny = before.mergeState?.onDisk || before.branch;
    show(flags, task, hadAny ? done : `${task.id} has no checkout or branch left.`);
  });
