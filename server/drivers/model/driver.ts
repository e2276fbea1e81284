import type { Catalog } from "@/server/core/assign";
import type { Driver } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { folderOf } from "@/server/core/state";
import { abortable } from "./abortable";
import { systemPrompt } from "./briefing";
import { runCalls } from "./calls";
import { History } from "./history";
import type { Job } from "./job";
import type { Model } from "./model";
import { request } from "./request";

type Equipment = Pick<Job, "tools" | "mask"> & {
  catalog: Catalog;
  /** Rejects, with a reason for people, if the model cannot be used. */
  openModel: (model: string, pace: () => number) => Promise<Model>;
};

/** The built-in loop: a model, called one step at a time, and its tools. */
export function modelDriver(equipment: Equipment): Driver {
  return async (task) => {
    const job = { task, history: new History(task.takeEvents()), tools: equipment.tools, mask: equipment.mask };
    const model = await getReady(job, equipment);
    if (!model) return;
    while (true) {
      await runCalls(job);
      if (!(await task.openStep())) return; // finished, waiting, paused, at a limit or cancelled
      const outcome = await request(job, model);
      if (!outcome) return;
      await task.record(outcome); // completes the task too, unless mail is unread or children are live
    }
  };
}

/** Opens the model, and on the first claim fixes the system prompt and the tools for the life of the task. */
function getReady({ task, history, tools, mask }: Job, { catalog, openModel }: Equipment): Promise<Model | null> {
  const { assignment } = history;
  return task.guard(undefined, async (signal) => {
    const opening = Promise.all([
      openModel(assignment.model, () => task.tickMs),
      history.briefing ? null : tools.offer(assignment),
    ]);
    const ready = await abortable(opening, signal).catch(errorText);
    if (signal.aborted) return null;
    if (typeof ready === "string") return task.record({ type: "fail", error: mask(ready) }).then(() => null);
    const [model, offered] = ready;
    if (offered)
      await task.record({
        type: "brief",
        system: systemPrompt(assignment, folderOf(task.state), catalog.agents(assignment.workspace)),
        tools: offered,
      });
    return model;
  });
}
