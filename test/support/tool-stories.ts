import assert from "node:assert/strict";
import type { BackgroundProcess } from "@/server/core/processes";
import { png, upload } from "./attachments";
import { until } from "./gate";
import { persistently } from "./git-stories";
import { shell } from "./going-back";
import { listen } from "./http";
import { background, sleepers } from "./processes";
import { hasEnded, type Rig, type ScriptedTask } from "./rig";
import { start, type STORIES } from "./stories";

// More stories of the kind that `stories.ts` has, for the commits of commands and of attachments.

const SLEEP_SECONDS = 7301;

const allowingAll = (rig: Rig, task: ScriptedTask) =>
  until("its end", async () => {
    for (const { id, status } of await task.questions())
      if (status === "open") await rig.okOrConflict("POST", `/questions/${id}/answer`, { decision: "allow" });
    return hasEnded(await task.task());
  });

export const TOOL_STORIES: typeof STORIES = {
  async backgroundProcess(rig) {
    const task = await start(rig, persistently(background(`sleep ${SLEEP_SECONDS}`)), { approvals: "auto" });
    await task.reach("completed");
    const { items } = await task.get<{ items: BackgroundProcess[] }>("/processes");
    assert.ok(items.length > 0 && items.every(({ ending }) => ending), "each process is known to have ended");
    await until("it to go", () => sleepers(SLEEP_SECONDS) === 0);
    return task;
  },

  async host(rig) {
    const site = await listen(async (_, response) => response.end("Hello."));
    const fetchSite = shell(`curl -s --noproxy '' ${site.url}`);
    const script = ({ results }: { results: string[] }) =>
      results.join().includes("Hello.") ? {} : { calls: [fetchSite] };
    const task = await start(rig, script, { approvals: "auto" });
    await allowingAll(rig, task).finally(() => site.close());
    const reached = (await task.events()).flatMap((event) => (event.type === "network.reached" ? event.host : []));
    assert.deepEqual([(await task.task()).status, new Set(reached)], ["completed", new Set([new URL(site.url).host])]);
    return task;
  },

  async refusedImage(rig) {
    const refuse = { status: 400, message: "Could not process image" };
    const attachments = [await upload(rig, "shot.png", await png(1))];
    const task = await start(rig, ({ images }) => (images.length > 0 ? { refuse } : {}), { attachments });
    assert.equal((await task.last()).count("is left out here"), 1);
    return task;
  },
};
