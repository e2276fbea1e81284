import type { Catalog } from "@/server/core/assign";
import type { Work } from "@/server/core/commands";
import type { Driver } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { abortable } from "@/server/tools/abortable";
import { runCalls } from "./calls";
import { History } from "./history/history";
import { brief } from "./loop/briefing";
import type { LoopContext } from "./loop/context";
import { request } from "./loop/request";
import type { Model } from "./providers/model";

type ModelDriverDeps = Pick<LoopContext, "tools" | "mask"> & {
  catalog: Catalog;
  /** Rejects, with a reason for people, if the model cannot be used. */
  openModel: (model: string, pace: () => number) => Promise<Model>;
};

/** The built-in loop: a model, called one step at a time, and its tools. */
export function modelDriver({ tools, mask, catalog, openModel }: ModelDriverDeps): Driver {
  return async (task) => {
    const loop = { task, history: new History(task.takeEvents()), tools, mask };
    if (!loop.history.briefing && !(await recordBriefing(loop, catalog))) return;
    while (true) {
      await runCalls(loop);
      if (!(await task.openStep())) return; // finished, waiting, paused, at a limit or cancelled
      const outcome = await request(loop, (name) => openModel(name, () => task.tickMs));
      if (!outcome) return;
      await task.record(outcome); // completes the task too, unless mail is unread or children are live
    }
  };
}

/** False if the briefing failed the task, or the task was stopped first. */
function recordBriefing(loop: LoopContext, catalog: Catalog): Promise<boolean> {
  const { task, mask } = loop;
  return task.guard(undefined, async (signal) => {
    const work = await abortable(brief(loop, catalog), signal).catch((error: unknown): Work[] => [
      { type: "fail", error: mask(errorText(error)) },
    ]);
    if (signal.aborted) return false;
    await task.record(...work);
    return work.every(({ type }) => type !== "fail");
  });
}
