import { resolve } from "node:path";
import { Option } from "commander";
import type { Limits, StartTaskBody, Task } from "tiller-client";
import { connect } from "@/server/cli/connect";
import { brief } from "@/server/cli/describe";
import { describeWork } from "@/server/cli/describe-changes";
import { exitCodeOf, follow, narrator } from "@/server/cli/follow";
import { command, limitsIn, textOf, withLimits } from "@/server/cli/input";
import { exitWith, indented, note, show, type Format } from "@/server/cli/output";
import { hasUnmergedWork } from "@/server/core/state";

type Flags = Format &
  Limits &
  Pick<StartTaskBody, "id" | "name" | "model" | "workspace" | "private" | "base"> & {
    detach?: true;
    quiet?: true;
    worktree?: true;
  };

export const run = withLimits(
  command(
    "run",
    "Start a task, show its progress, and print its result",
    `
Progress goes to standard error, and the result alone to standard output.
The exit status is 0 if it completes, 1 if it fails and 2 if it is cancelled.
Ctrl-C cancels the task. To leave one running, use --detach and tiller tail.

Examples:
  tiller run searcher "Where do we retry?"
  git diff | tiller run reviewer --max-cost-usd 0.5 > review.md
  tiller run general --worktree --base release "Fix the flaky login test."
  tiller tail $(tiller run --detach searcher "List the endpoints")`,
  ),
)
  .argument("<agent>", "its name, as tiller doctor lists it")
  .argument("[prompt...]", "by default, standard input")
  .option("-d, --detach", "print its id, and leave it running")
  .option("-q, --quiet", "show no progress")
  .option("--id <id>", "an id of your own, which makes the command safe to repeat")
  .option("--name <name>", "its name on the dashboard")
  .option("--private", "hide it from all but you and the owners")
  .option("--model <provider:model>", "the model of agents that name none")
  .option("--workspace <folder>", "one of the server's workspaces", (path) => resolve(path))
  .option("--worktree", "work in a checkout of its own, on a new branch")
  .addOption(
    new Option("--base <branch>", "the branch that its checkout starts from, and merges into").implies({
      worktree: true,
    }),
  )
  .action(async (agent: string, words: string[], flags: Flags) => {
    const prompt = await textOf(words);
    const { name, model, workspace } = flags;
    const tiller = connect();
    const starting = tiller.start({
      id: flags.id,
      agent,
      prompt,
      name,
      model,
      workspace,
      private: flags.private,
      isolation: flags.worktree && "worktree",
      base: flags.base,
      limits: limitsIn(flags),
    });
    if (!flags.detach) cancelOnInterrupt(starting);
    const started = await starting;
    if (flags.detach) return show(flags, started, started.id);

    if (!flags.quiet) note(`${tiller.url}/tasks/${started.id}`);
    await follow(tiller, started.id, flags.quiet ? () => {} : narrator(process.stderr, started));
    const task = await connect().task(started.id);
    // Also with --quiet, since the result may be only a reply to a message.
    for (const text of flags.json ? [] : task.earlierResults)
      note(`tiller: Before a message came, its result was:\n${indented(text)}`);
    if (flags.json || task.result !== null) show(flags, task, task.result ?? "");
    else if (flags.quiet) note(`tiller: ${task.error ?? "The task was cancelled."}`);
    if (!flags.json) await sayWhereWorkIs(task);
    process.exitCode ??= exitCodeOf(task.status);
  });

/** Names the task's branch, and that of each subagent whose work is unmerged. */
async function sayWhereWorkIs(root: Task): Promise<void> {
  for await (const task of connect().tasks({ root: root.id })) {
    const work = describeWork(task);
    if (work && task.id === root.id) note(`tiller: ${work}`);
    else if (work && hasUnmergedWork(task.mergeState))
      note(`tiller: The subagent ${brief(task.name ?? task.agent)} has unmerged work. ${work}`);
  }
}

/** A signal can come twice, since the launcher passes on what the terminal has also sent. */
function cancelOnInterrupt(starting: Promise<{ id: string }>): void {
  let cancelling: Promise<unknown> | undefined;
  process.on("SIGINT", () => {
    process.exitCode = 130;
    cancelling ??= starting
      .then(async ({ id }) => {
        await connect().cancel(id, "Interrupted at the command line.");
        note(`\ntiller: Cancelled ${id}.`);
        process.exit();
      })
      .catch(exitWith);
  });
}
