import type { Task, Tiller } from "tiller-client";
import { connect, findTask } from "@/server/cli/connect";
import { command, textOf } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

type Act = (tiller: Tiller, id: string, words: string[]) => Promise<Task>;

function control(name: string, summary: string, example: string, act: Act) {
  const made = command(name, summary, `\nExample:\n  tiller ${name} ${example}`).argument("<id>", "the task");
  return made.action(async () => {
    const [id = "", ...words] = made.args;
    const tiller = connect();
    const task = await act(tiller, (await findTask(tiller, id)).id, words);
    show(made.opts<Format>(), task, `${task.id} is ${task.status.replaceAll("_", " ")}`);
  });
}

export const cancel = control(
  "cancel",
  "Cancel a task and all under it",
  '3fa8 "Wrong branch"',
  async (tiller, id, words) => tiller.cancel(id, words.length > 0 ? await textOf(words) : undefined),
).argument("[reason...]", "why");

export const pause = control("pause", "Hold a task and all under it at their next step", "3fa8", (tiller, id) =>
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
  async (tiller, id, words) => tiller.continue(id, await textOf(words)),
).argument("[text...]", "by default, standard input");
