import { Option } from "commander";
import { attachOption, idsOf, upload, warnOfUnseenImages } from "@/server/cli/attachments";
import { connect, findTask } from "@/server/cli/connect";
import { describeReceipt } from "@/server/cli/describe";
import { command, messageTextOf, positive } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

type Flags = Format & {
  now?: true;
  afterTurn?: true;
  standing?: true;
  wait?: true;
  timeout?: number;
  attach?: string[];
};

export const steer = command(
  "steer",
  "Send a task a message, which it reads at its next step",
  `
With --wait, the exit status is 0 only if the message was delivered.
Ctrl-C stops the waiting, and leaves the message sent.

Examples:
  tiller steer 3fa8 "Only look in packages/api." --wait
  tiller steer 3fa8 --standing "Never touch the migrations."
  tiller steer 3fa8 --attach broken.png "The menu is cut off."
  tiller steer 3fa8 --after-turn < notes.md`,
)
  .argument("<id>", "the task")
  .argument("[text...]", "by default, standard input")
  .addOption(new Option("--now", "interrupt the request or tools in flight").conflicts("afterTurn"))
  .option("--after-turn", "keep it queued until the task would finish")
  .option("--standing", "also give it to every subagent, those started later too")
  .addOption(attachOption())
  .option("--wait", "wait for the final receipt")
  .addOption(new Option("--timeout <seconds>", "wait no longer than this").argParser(positive).implies({ wait: true }))
  .action(async (id: string, words: string[], flags: Flags) => {
    const text = await messageTextOf(words, flags.attach);
    const tiller = connect();
    const when = flags.now ? "now" : flags.afterTurn ? "after_turn" : "next_step";
    const task = await findTask(tiller, id);
    const attachments = await upload(tiller, flags.attach);
    const message = await tiller.steer(task.id, text, {
      when,
      attachments: idsOf(attachments),
      standing: flags.standing,
      wait: flags.timeout ?? flags.wait,
    });
    show(flags, message, describeReceipt(message));
    if (!message.reason) warnOfUnseenImages(task, attachments);
    if (flags.wait && message.status !== "delivered") process.exitCode = 1;
  });
