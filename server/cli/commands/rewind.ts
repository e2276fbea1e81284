import { Option, type Command } from "commander";
import { connectPatiently, findTask } from "@/server/cli/connect";
import { describeRewind, describeSaid } from "@/server/cli/describe-rewind";
import { command, optionalTextOf, stepNumber } from "@/server/cli/input";
import { note, show, type Format } from "@/server/cli/output";

type Flags = Format & { model?: string; forget?: string[]; dryRun?: true };

const stepOption = (description: string) => new Option("--step <number>", description).argParser(stepNumber);

/** What a rewind and a fork both take. */
const fromStep = (base: Command): Command =>
  base
    .argument("<id>", "the task")
    .argument("[text...]", "a message for it to read first, or - for standard input")
    .option("--model <provider:model>", "go on with another model")
    .option(
      "--forget <id>",
      "drop a message or an answer that --dry-run lists. Repeat it for more",
      (id, ids?: string[]) => [...(ids ?? []), id],
    )
    .option("-n, --dry-run", "say what it would do, and change nothing");

export const rewind = fromStep(
  command(
    "rewind",
    "Take a task and its files back to just before a step",
    `
It says what it does, and does it without asking: --dry-run only says it, and
--undo takes it back. tiller tail shows the numbers of the steps. If someone else
has changed the same lines since, nothing changes, and the exit status is 1.

Examples:
  tiller rewind 3fa8 --step 7 --dry-run
  tiller rewind 3fa8 --step 7 "Use the retry helper that is there."
  tiller rewind 3fa8 --undo`,
  ),
)
  .addOption(stepOption("the step to take again").conflicts("undo"))
  .option("--undo", "take back its latest rewind")
  .option("--no-files", "leave the files as they are")
  .action(async (prefix: string, words: string[], flags: Flags & { step?: number; undo?: true; files: boolean }) => {
    const { step, undo, files, model, forget = [] } = flags;
    if (!step && !undo) throw new Error(`Give --step or --undo. To see the steps: tiller tail ${prefix} --no-follow`);
    const text = await optionalTextOf(words);
    const tiller = connectPatiently();
    const { id } = await findTask(tiller, prefix);
    const preview = await tiller.previewRewind(id, { step, undo });
    const description = describeRewind(preview, { files, forget });
    if (flags.dryRun) return show(flags, preview, description);

    if (!flags.json) note(description);
    const task = await tiller.rewind(id, { step, undo, undoes: preview.undoes, files, model, forget, text });
    const done = undo ? `Took back the rewind of ${id}` : `Rewound ${id} to step ${step}`;
    const outcome = task.rewinding ? `${id} is still being rewound` : done;
    show(flags, task, `${outcome}. To undo that: tiller rewind ${id} --undo`);
  });

export const fork = fromStep(
  command(
    "fork",
    "Start a new run from a step of a task, and print its id",
    `
The fork works in a checkout of its own, with the history and the changes that
the task had before that step. The task itself is left alone.

Example:
  tiller tail $(tiller fork 3fa8 --step 7 --model ollama:qwen3 "Try a queue.")`,
  ),
)
  .addOption(stepOption("the step that the fork takes in its own way").makeOptionMandatory())
  .option("--name <name>", "its name on the dashboard")
  .option("--id <id>", "an id of your own, which makes the command safe to repeat")
  .action(async (prefix: string, words: string[], flags: Flags & { step: number; name?: string; id?: string }) => {
    const { step, model, name, forget = [] } = flags;
    const text = await optionalTextOf(words);
    const tiller = connectPatiently();
    const { id } = await findTask(tiller, prefix);
    if (flags.dryRun) {
      const preview = await tiller.previewFork(id, step);
      return show(flags, preview, describeSaid(preview, forget).join("\n") || "Nothing has been said to it since.");
    }
    const forked = await tiller.fork(id, { id: flags.id, step, model, name, forget, text });
    show(flags, forked, forked.id);
  });
