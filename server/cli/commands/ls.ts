import type { Task, TaskStatus } from "tiller-client";
import { connect, findTask } from "@/server/cli/connect";
import { lineCounts } from "@/server/cli/describe-changes";
import { command, positive } from "@/server/cli/input";
import { note, show, table, type Format } from "@/server/cli/output";
import { mergeLabelOf } from "@/server/core/merge-label";
import { headline } from "@/server/core/text";

type Flags = Format & { status?: TaskStatus; limit: number; all?: true };

export const ls = command(
  "ls",
  "List the latest tasks, or those of one run",
  `
Examples:
  tiller ls
  tiller ls 3fa8
  tiller ls --status running --all --json`,
)
  .argument("[id]", "any task of a run")
  .option(
    "--status <status>",
    "pending, running, waiting_for_answer, paused, cancelling, completed, failed or cancelled",
  )
  .option("-n, --limit <number>", "how many", positive, 50)
  .option("--all", "with no limit")
  .action(async (id: string | undefined, flags: Flags) => {
    const tiller = connect();
    const root = id === undefined ? undefined : (await findTask(tiller, id)).rootId;
    const tasks: Task[] = [];
    for await (const task of tiller.tasks({ root, status: flags.status, order: "newest" })) {
      if (flags.all || tasks.length < flags.limit) tasks.push(task);
      else {
        note(`These are the latest ${tasks.length}. For more, use --limit or --all.`);
        break;
      }
    }
    tasks.reverse();
    const heading = ["ID", "STATUS", "AGENT", "TASK", "NOW", ...(tasks.some(changesOf) ? ["CHANGES"] : [])];
    show(flags, tasks, tasks.length > 0 ? table([heading, ...rowsOf(tasks)]) : "There are no tasks.");
  });

/** Each subagent under its parent, where that is listed. */
function rowsOf(tasks: Task[]): string[][] {
  const listed = new Set(tasks.map(({ id }) => id));
  const children = Map.groupBy(tasks, ({ parentId }) => (parentId && listed.has(parentId) ? parentId : null));
  const under = (parent: string | null, margin: string): string[][] =>
    (children.get(parent) ?? []).flatMap((task) => {
      const { id, status, agent, name, title, activity } = task;
      const about = [margin + headline(agent, 24), headline(name ?? title, 40), headline(activity.text, 40)];
      return [[id, status, ...about, changesOf(task)], ...under(id, `${margin}  `)];
    });
  return under(null, "");
}

const changesOf = (task: Task): string =>
  [mergeLabelOf(task), task.changes?.files && lineCounts(task.changes)].filter(Boolean).join(" ");
