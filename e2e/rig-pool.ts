import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import { hasEnded, Rig, type RigOptions } from "@/test/support/rig";

/**
 * Lends the server of one test to the next test with the same options, because starting a server is a third of a
 * typical test's work. A server is only lent again if it can be emptied. Each Playwright worker has its own pool.
 */
export class RigPool {
  private spare: { options: RigOptions; rig: Rig } | undefined;

  async take(options: RigOptions): Promise<Rig> {
    const { spare } = this;
    this.spare = undefined;
    if (spare?.options === options) return spare.rig;
    await spare?.rig.close();
    return new Rig(options).open();
  }

  /** Throws if the server died, or the model refused any request. */
  async giveBack(options: RigOptions, rig: Rig): Promise<void> {
    if (!(await hasOnlyRuns(rig))) return rig.close();
    await empty(rig);
    this.spare = { options, rig };
  }

  async close(): Promise<void> {
    await this.spare?.rig.close();
  }
}

/** Whether the server is sound, and deleting its runs would leave it as good as new. */
async function hasOnlyRuns(rig: Rig): Promise<boolean> {
  if (!rig.server.isRunning || rig.model.faults.length > 0) return false;
  const paths = ["/people", "/invitations", "/tokens", "/rules"];
  const records = await Promise.all(paths.map((path) => rig.list(path)));
  // The one record is the built-in owner.
  if (records.flat().length > 1) return false;
  // An external agent may be slow to stop, and a rate limit outlasts the task that waits for it.
  return (await rig.list<Task>("/tasks")).every(({ driver, activity }) => driver === "model" && !activity.until);
}

async function empty(rig: Rig): Promise<void> {
  const tasks = await until("every task to end", async () => {
    const all = await rig.list<Task>("/tasks");
    const live = all.filter((task) => !hasEnded(task));
    for (const { id } of live) await rig.okOrConflict("POST", `/tasks/${id}/cancel`);
    return live.length === 0 && all;
  });
  for (const { id } of tasks.filter(({ parentId }) => parentId === null)) await rig.ok("DELETE", `/tasks/${id}`);
  for (const name of readdirSync(rig.folder).filter((each) => each !== ".tiller"))
    rmSync(join(rig.folder, name), { recursive: true });
  await rig.reconfigure({});
}
