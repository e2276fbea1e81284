import type { Task, Tiller } from "tiller-client";
import { connect, findTask } from "@/server/cli/connect";
import { brief } from "@/server/cli/describe";
import { approvalsNamed, command } from "@/server/cli/input";
import { cautionAboutMode } from "@/server/cli/mode-caution";
import { indented, show, table, type Format } from "@/server/cli/output";

export const mode = command(
  "mode",
  "Show or change how much a task does without asking",
  `
The modes are ask, auto and read_only. One applies to the task and all under it,
and settles the open approvals that it covers. An ACP agent has modes of its
own, which this lists with its other options.

Examples:
  tiller mode 3fa8 auto
  tiller mode 3fa8`,
)
  .argument("<id>", "the task")
  .argument("[mode]", "the new mode")
  .action(async (id: string, wanted: string | undefined, flags: Format) => {
    const tiller = connect();
    const found = await findTask(tiller, id);
    const task = wanted === undefined ? found : await changeMode(tiller, found, wanted);
    show(flags, task, describeMode(task));
    if (wanted && !task.external) await cautionAboutMode(tiller, task);
  });

function changeMode(tiller: Tiller, { id, agent, external, agentOptions }: Task, wanted: string): Promise<Task> {
  if (!external) return tiller.edit(id, { approvals: approvalsNamed(wanted) });
  const own = agentOptions.find(({ kind }) => kind === "mode");
  if (!own) throw new Error(`${agent} runs outside Tiller, and has offered no modes.`);
  return tiller.edit(id, { agentOptions: { [own.id]: wanted } });
}

function describeMode({ id, external, approvals, agentOptions }: Task): string {
  if (!external) return `${id} is in ${approvals}`;
  if (agentOptions.length === 0) return `${id} runs outside Tiller, and asks by its own rules`;
  const rows = agentOptions.map(({ id: option, value, pending, values }) =>
    [
      option,
      pending === null ? value : `${value} (${pending} once it confirms that)`,
      `of ${values.map((each) => each.value).join(", ")}`,
    ].map(brief),
  );
  return `${id} has these options:\n${indented(table(rows), "  ")}`;
}
