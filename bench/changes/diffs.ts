import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { load, withPage } from "@/bench/browser";
import { median, repeat, report, timed } from "@/bench/measure";
import { commandLineOf } from "@/test/support/cli";
import { changesOf, patchOf } from "@/test/support/git";
import type { Rig, ScriptedTask } from "@/test/support/rig";

const TIMES = 7;

/** How many files each diff has, and how many lines each of those. */
const DIFFS = { "3 files": [3, 40], "2,000 files": [2000, 10], "20,000 lines": [1, 20_000] } as const;

async function taskThatAdds(rig: Rig, files: number, lines: number): Promise<ScriptedTask> {
  const program = `BEGIN { for (f = 0; f < ${files}; f++) { name = "new/" f ".ts"; for (l = 0; l < ${lines}; l++) print "const price" l " = lookup(" f ");" > name; close(name) } }`;
  const task = await rig.start([{ calls: [["shell", { command: `mkdir new && awk '${program}'` }]] }], {
    isolation: "worktree",
  });
  const { changes } = await task.reach("completed");
  if (changes?.additions !== files * lines) throw new Error(`${task.key} did not write its ${files} files.`);
  return task;
}

/** Milliseconds from the click on the Changes tab to the frame that shows lines of a diff, on a freshly loaded page. */
async function timeToOpen(page: Page, url: string, task: ScriptedTask): Promise<number> {
  await load(page, url + (await task.path()));
  const tab = page.getByRole("link", { name: /^Changes/ });
  await tab.waitFor();
  await sleep(300);
  return tab.evaluate(async (link: HTMLElement) => {
    const start = performance.now();
    link.click();
    while (!document.querySelector('[data-testid="file-diff"]')?.shadowRoot?.querySelector("[data-line]")) {
      if (performance.now() - start > 60_000) throw new Error("The tab showed no diff.");
      await new Promise(requestAnimationFrame);
    }
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  });
}

/** Measures how long the changes of an isolated task take to open. */
export async function benchDiffs(rig: Rig): Promise<void> {
  const tasks: ScriptedTask[] = [];
  for (const [files, lines] of Object.values(DIFFS)) tasks.push(await taskThatAdds(rig, files, lines));

  async function printDiff(task: ScriptedTask): Promise<void> {
    const { failed, stderr } = await commandLineOf(rig)(["diff", await task.id()]);
    if (failed) throw new Error(stderr);
  }

  /** The tasks take turns, so that a busy moment slows them all. */
  async function rowOf(name: string, time: (task: ScriptedTask) => Promise<number>) {
    const times = tasks.map((): number[] => []);
    await repeat(TIMES, async () => {
      for (const [at, task] of tasks.entries()) times[at]?.push(await time(task));
    });
    const [small = 0, ...large] = times.map(median);
    return [name, small, ...large.flatMap((ms) => [ms, ms / small])];
  }

  const { url } = rig.server;
  const [small = "", ...large] = Object.keys(DIFFS);
  report(
    "Opening a diff, in ms",
    ["Way", small, ...large.flatMap((name) => [name, "Ratio"])],
    [
      await withPage(url, (page) => rowOf("The Changes tab", (task) => timeToOpen(page, url, task))),
      await rowOf("`GET /tasks/ID/changes`", (task) => timed(() => changesOf(task))),
      await rowOf("`GET /tasks/ID/patch`", (task) => timed(() => patchOf(task))),
      await rowOf("`tiller diff`", (task) => timed(() => printDiff(task))),
    ],
  );
}
