import type { ListStandingMessagesReply } from "tiller-client";
import { connect, findTask } from "@/server/cli/connect";
import { brief, describeReceipt } from "@/server/cli/describe";
import { command } from "@/server/cli/input";
import { indented, show, table, type Format } from "@/server/cli/output";
import { fullText } from "@/server/core/message-content";

export const standing = command(
  "standing",
  "List the standing messages in force on a task, and who has read each",
  `
Those that were sent to a task above it are listed too.

Example:
  tiller standing 3fa8`,
)
  .argument("<id>", "the task")
  .action(async (prefix: string, flags: Format) => {
    const tiller = connect();
    const { id, rootId } = await findTask(tiller, prefix);
    const items = await Array.fromAsync(tiller.standing(id));
    const run = items.length > 0 && !flags.json ? await Array.fromAsync(tiller.tasks({ root: rootId })) : [];
    const names = new Map(run.map((task) => [task.id, brief(task.name ?? task.agent)]));
    const text = items.map((item) => describeStanding(item, names)).join("\n\n");
    show(flags, items, text || "No standing message is in force.");
  });

function describeStanding(
  { message, receipts }: ListStandingMessagesReply["items"][number],
  names: Map<string, string>,
) {
  const rows = receipts.map(({ taskId, status, step }) => [
    taskId,
    names.get(taskId) ?? "",
    status ? describeReceipt({ status, step }) : "Takes no messages",
  ]);
  return [
    `From ${brief(message.author.name)}:`,
    indented(fullText(message)),
    indented(table(rows), "  "),
    `  To end it: tiller withdraw ${message.taskId} ${message.id}`,
  ].join("\n");
}

export const withdraw = command(
  "withdraw",
  "Take back a queued message, or end a standing one",
  `
tiller standing and tiller steer --json give the ids of messages. Ending a standing
message withdraws its queued copies. A task that has read it is not told.

Example:
  tiller withdraw 3fa8 91c07be2d4a6f358`,
)
  .argument("<id>", "the task that it was sent to")
  .argument("<message-id>", "the message")
  .action(async (prefix: string, messageId: string, flags: Format) => {
    const tiller = connect();
    const message = await tiller.withdraw((await findTask(tiller, prefix)).id, messageId);
    const hasEnded = message.standing && !message.original;
    show(flags, message, hasEnded ? "It no longer stands. A task that has read it is not told." : "Withdrawn");
  });
