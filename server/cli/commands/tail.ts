import { connect, findTask } from "@/server/cli/connect";
import { exitCodeOf, follow, narrator } from "@/server/cli/follow";
import { command } from "@/server/cli/input";
import { print, type Format } from "@/server/cli/output";
import { jsonLine } from "@/server/core/plain-text";

export const tail = command(
  "tail",
  "Show what a task has done, and follow it to its end",
  `
With --json it prints the task's log as JSON Lines. The exit status is as for
tiller run. Ctrl-C stops following, and leaves the task running.

Examples:
  tiller tail 3fa8
  tiller tail 3fa8 --json --no-follow > log.jsonl`,
)
  .argument("<id>", "the task")
  .option("--no-follow", "stop at the present, with status 0")
  .option("--tree", "with --json: add its subagents' events, and each event's taskId")
  .action(async (id: string, flags: Format & { follow: boolean; tree?: true }) => {
    const tiller = connect();
    const top = await findTask(tiller, id);
    const narrate = narrator(process.stdout, top);
    await follow(
      tiller,
      top.id,
      (update) => {
        if (!flags.json) narrate(update);
        else if (update.type !== "event") return;
        else if (flags.tree) print(jsonLine({ ...update.event, taskId: update.task.id }));
        else if (update.task.id === top.id) print(jsonLine(update.event));
      },
      { toPresent: !flags.follow },
    );
    if (flags.follow) process.exitCode = exitCodeOf((await connect().task(top.id)).status);
  });
