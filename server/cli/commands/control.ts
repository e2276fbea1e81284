import { InvalidArgumentError } from "commander";
import type { ControlledTask, EditTaskBody, Task, Tiller } from "tiller-client";
import { attachOption, idsOf, upload, warnOfUnseenImages } from "@/server/cli/attachments";
import { connect, findTask } from "@/server/cli/connect";
import { approvalsOption, command, messageTextOf, optionalTextOf } from "@/server/cli/input";
import { cautionAboutMode } from "@/server/cli/mode-caution";
import { note, show, type Format } from "@/server/cli/output";

type Flags = Format &
  Pick<EditTaskBody, "model" | "name" | "approvals"> & {
    standing?: true;
    attach?: string[];
    option?: Record<string, string>;
  };

type Act = (
  tiller: Tiller,
  id: string,
  words: string[],
  flags: Flags,
) => Promise<Task & Partial<Pick<ControlledTask, "results">>>;

function control(name: string, summary: string, example: string, act: Act) {
  const made = command(name, summary, `\nExample:\n  tiller ${name} ${example}`).argument("<id>", "the task");
  return made.action(async () => {
    const [id = "", ...words] = made.args;
    const tiller = connect();
    const flags = made.opts<Flags>();
    const task = await act(tiller, (await findTask(tiller, id)).id, words, flags);
    show(flags, task, `${task.id} is ${task.status.replaceAll("_", " ")}`);
    for (const { taskId, error } of task.results ?? []) {
      if (!error) continue;
      if (!flags.json) note(`tiller: ${taskId} goes on as it was. ${error.message}`);
      process.exitCode = 1;
    }
  });
}

export const cancel = control(
  "cancel",
  "Cancel a task and all under it",
  '3fa8 "Wrong branch"',
  async (tiller, id, words) => tiller.cancel(id, await optionalTextOf(words)),
).argument("[reason...]", "why");

export const pause = control("pause", "Pause a task and all under it at their next step", "3fa8", (tiller, id) =>
  tiller.pause(id),
);

export const resume = control("resume", "Let a paused task carry on", "3fa8", (tiller, id) => tiller.resume(id));

export const wrapUp = control("wrap-up", "Have a task write up what it has, and finish", "3fa8", (tiller, id) =>
  tiller.wrapUp(id),
);

export const carryOn = control(
  "continue",
  "Run a finished task again, with its history",
  '3fa8 "Now add tests."',
  async (tiller, id, words, { standing, attach }) => {
    const text = await messageTextOf(words, attach);
    const attachments = await upload(tiller, attach);
    const task = await tiller.continue(id, text, { standing, attachments: idsOf(attachments) });
    warnOfUnseenImages(task, attachments);
    return task;
  },
)
  .addOption(attachOption())
  .argument("[text...]", "by default, standard input")
  .option("--standing", "also give the message to every subagent, those started later too");

export const retry = control(
  "retry",
  "Have a failed task take its next step, with no new message",
  "3fa8 --model ollama:qwen3",
  async (tiller, id, _, { model }) => {
    // The model is left as it is on a task that cannot be retried.
    if (model !== undefined && (await tiller.task(id)).status === "failed") await tiller.edit(id, { model });
    return tiller.retry(id);
  },
).option("--model <provider:model>", "change its model first");

export const edit = control(
  "edit",
  "Change a task's name, its model or its approvals, or an ACP agent's options",
  '3fa8 --name "Auth audit" --model ollama:qwen3',
  async (tiller, id, _, { name, model, approvals, option }) => {
    const changes = { name, model, approvals, agentOptions: option };
    if (Object.values(changes).every((value) => value === undefined))
      throw new Error("Give --name, --model, --approvals or --option.");
    const task = await tiller.edit(id, changes);
    if (approvals) await cautionAboutMode(tiller, task);
    return task;
  },
)
  .option("--name <name>", "its name on the dashboard")
  .option("--model <provider:model>", "the model of its next request")
  .addOption(approvalsOption())
  .option("--option <id=value>", "one of an ACP agent's options, as tiller mode lists them", withOption);

function withOption(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, id, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (id === undefined || value === undefined) throw new InvalidArgumentError("It must be ID=VALUE.");
  return { ...earlier, [id]: value };
}
