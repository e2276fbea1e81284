import { connectPatiently, findTask } from "@/server/cli/connect";
import { describeFiles } from "@/server/cli/describe-changes";
import { command } from "@/server/cli/input";
import { exitWith, indented, show, type Format } from "@/server/cli/output";

export const revert = command(
  "revert",
  "Take back a task's changes to files",
  `
It takes back what every step of the task did to them, and the task is told.
In a shared folder, what others have changed stays. If that touches the same
lines, nothing changes: the files are listed, and the exit status is 1. In the
task's own checkout, the files go back to how it began, whoever changed them.

Examples:
  tiller revert 3fa8 package-lock.json src/generated
  tiller revert 3fa8 --all`,
)
  .argument("<id>", "the task")
  .argument("[paths...]", "files or folders, from the task's folder")
  .option("--all", "every file that it changed")
  .action(async (prefix: string, paths: string[], flags: Format & { all?: true }) => {
    if (flags.all && paths.length > 0) throw new Error("Give paths or --all, but not both.");
    const tiller = connectPatiently();
    const { id } = await findTask(tiller, prefix);
    if (!flags.all && paths.length === 0) {
      const { files } = await tiller.changes(id);
      const changed = files.length > 0 ? `It has changed:\n${indented(describeFiles(files))}` : "It has no changes.";
      exitWith(new Error("Name the files to revert, or give --all."), changed);
    }
    const task = await tiller.revert(id, flags.all ? undefined : paths);
    show(flags, task, `Reverted the changes of ${id} to ${flags.all ? "all files" : paths.join(", ")}`);
  });
