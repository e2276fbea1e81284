import { resolve } from "node:path";
import { Option } from "commander";
import {
  isKnownEvent,
  TillerError,
  type Attachment,
  type Limits,
  type StartTaskBody,
  type Task,
  type Tiller,
} from "tiller-client";
import { attachOption, idsOf, upload, warnOfUnseenImages } from "@/server/cli/attachments";
import { connect } from "@/server/cli/connect";
import { brief } from "@/server/cli/describe";
import { describeSize, describeWork } from "@/server/cli/describe-changes";
import { exitCodeOf, follow, narrator, sayWarnings, type Update } from "@/server/cli/follow";
import { approvalsOption, command, limitsIn, textOf, withLimits } from "@/server/cli/input";
import { cautionAboutMode } from "@/server/cli/mode-caution";
import { exitWith, indented, note, show, type Format } from "@/server/cli/output";
import { PATIENCE_SECONDS, Unattended } from "@/server/cli/unattended";
import { DEFAULT_AGENT, Name } from "@/server/core/inputs";
import { hasUnmergedWork } from "@/server/core/state";

type Flags = Format &
  Limits &
  Pick<StartTaskBody, "id" | "name" | "model" | "workspace" | "private" | "base" | "approvals"> & {
    attach?: string[];
    input: boolean;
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

With --no-input it never waits for a person. It denies each approval, declines
each question, wraps up a task that is stuck or at a limit, and lists all that.
A task that completes without what it was denied still exits with 0.

Examples:
  tiller run "Why does the login test fail?" --attach ci.log
  tiller run --worktree --approvals auto --no-input "Upgrade the router."
  tiller run searcher "Where do we retry?"
  git diff | tiller run reviewer --max-cost-usd 0.5 > review.md
  tiller run general --worktree --base release "Fix the flaky login test."
  tiller tail $(tiller run --detach searcher "List the endpoints")`,
  ),
)
  .argument("[agent]", `its name, as tiller doctor lists it. Before a quoted prompt, by default ${DEFAULT_AGENT}`)
  .argument("[prompt...]", "by default, standard input")
  .addOption(approvalsOption())
  .addOption(attachOption())
  .addOption(new Option("--no-input", "refuse whatever would wait for a person").conflicts("detach"))
  .option("-d, --detach", "print its id, and leave it running")
  .option("-q, --quiet", "show no progress, only warnings")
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
  .action(async (first: string | undefined, rest: string[], flags: Flags) => {
    const { agent, words } = await agentAndWords(first, rest);
    if (!flags.input && words.length === 0 && process.stdin.isTTY)
      throw new Error("With --no-input, give the prompt as an argument or through a pipe.");
    const prompt = await textOf(words);
    const { name, model, workspace, approvals } = flags;
    const tiller = connect();
    const earlier = flags.id && flags.attach ? await attachmentsOf(tiller, flags.id) : [];
    const attachments = await upload(tiller, flags.attach, earlier);
    const starting = tiller.start({
      id: flags.id,
      agent,
      prompt,
      name,
      model,
      workspace,
      approvals,
      attachments: idsOf(attachments),
      private: flags.private,
      isolation: flags.worktree && "worktree",
      base: flags.base,
      limits: limitsIn(flags),
    });
    if (!flags.detach) cancelOnInterrupt(starting);
    const started = await starting;
    if (approvals) await cautionAboutMode(tiller, started);
    if (flags.detach) {
      warnOfUnseenImages(started, attachments);
      return show(flags, started, started.id);
    }

    if (!flags.quiet) note(`${tiller.url}/tasks/${started.id}`);
    const narrate = flags.quiet ? sayWarnings(started) : narrator(process.stderr, started);
    const unattended = flags.input ? undefined : new Unattended(started.id);
    function take(update: Update): void {
      narrate(update);
      unattended?.take(update);
    }
    await follow(tiller, started.id, take, { patienceSeconds: unattended && PATIENCE_SECONDS });
    const task = await connect().task(started.id);
    // Also with --quiet, since the result may be only a reply to a message.
    for (const text of flags.json ? [] : task.earlierResults)
      note(`tiller: Before a message came, its result was:\n${indented(text)}`);
    if (flags.json || task.result !== null) show(flags, task, task.result ?? "");
    else if (flags.quiet) note(`tiller: ${task.error ?? "The task was cancelled."}`);
    await unattended?.report(task);
    if (!flags.json || unattended) await sayWhereWorkIs(task, { inFolderToo: !flags.input });
    process.exitCode ??= exitCodeOf(task.status);
  });

/**
 * A lone argument is the prompt, unless it is an agent's name. One plain word is always taken for a name, so that a
 * misspelt one is refused.
 */
async function agentAndWords(first = "", rest: string[]): Promise<{ agent: string; words: string[] }> {
  const asAgent = { agent: first, words: rest };
  if (rest.length > 0 || /^\w[\w.-]*$/.test(first)) return asAgent;
  const mayBeName = Name.safeParse(first).success;
  const { workspaces } = mayBeName ? await connect().call("getSetup") : { workspaces: [] };
  if (workspaces.some(({ agents }) => agents.some(({ name }) => name === first))) return asAgent;
  return { agent: DEFAULT_AGENT, words: first ? [first] : [] };
}

/** Those of a task's prompt, if there is such a task. */
async function attachmentsOf(tiller: Tiller, id: string): Promise<Attachment[]> {
  try {
    for await (const event of tiller.events(id))
      if (isKnownEvent(event) && event.type === "task.created") return event.attachments ?? [];
  } catch (error) {
    if (!(error instanceof TillerError && error.code === "not_found")) throw error;
  }
  return [];
}

/** Names the task's branch, and that of each subagent whose work is unmerged. `inFolderToo` adds changes on no branch. */
async function sayWhereWorkIs(root: Task, { inFolderToo }: { inFolderToo: boolean }): Promise<void> {
  for await (const task of connect().tasks({ root: root.id })) {
    const work = describeWork(task);
    const who = task.id === root.id ? "It" : `The subagent ${brief(task.name ?? task.agent)}`;
    if (work && task.id === root.id) note(`tiller: ${work}`);
    else if (work && hasUnmergedWork(task.mergeState)) note(`tiller: ${who} has unmerged work. ${work}`);
    else if (!work && inFolderToo && !root.mergeState && task.changes?.files)
      note(`tiller: ${who} changed ${describeSize(task.changes)}, in place. To see that: tiller diff ${task.id}`);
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
