import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import pidusage from "pidusage";
import { ask, Rig } from "@/test/support/rig";
import { load, withPage } from "./browser";
import { cloneTask } from "./clone";
import { cpuOf, median, repeat, report, timed } from "./measure";

const IDLE_SECONDS = 60;
const FINISHED = Number(process.env.BENCH_TASKS ?? 100_000);

const indexed = (rig: Rig) => rig.ok("GET", "/search?q=absent");

/** A server that has copies of one task, indexed. */
async function serverWith(copies: number, make: (rig: Rig) => Promise<string>): Promise<Rig> {
  const rig = await new Rig().open();
  const id = await make(rig);
  await rig.server.stop("SIGTERM");
  if (copies > 1) cloneTask(rig, id, copies - 1, "copy");
  await rig.server.start();
  await indexed(rig);
  return rig;
}

async function waiting(rig: Rig): Promise<string> {
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  await task.waitsWith(/Asks you/);
  return task.id();
}

/** It has over 50 events. One more task waits for an answer, so that the inbox has something to show. */
async function finished(rig: Rig): Promise<string> {
  const step = (number: number) => ({
    text: `Step ${number} reads the retry loop, and finds that its backoff has no ceiling.`,
    calls: [["report_progress", { message: `Read part ${number}.` }] as [string, object]],
  });
  const task = await rig.start([{ calls: [ask("Which?")] }, ...Array.from({ length: 10 }, (_, at) => step(at))]);
  await task.answer({ text: "The wombat." });
  await task.reach("completed");
  await waiting(rig);
  return task.id();
}

export async function benchWaiting(): Promise<void> {
  const sizes = [0, 10_000, 100_000];
  const rigs = await repeat(sizes.length, (at) => (sizes[at] ? serverWith(sizes[at], waiting) : new Rig().open()));
  const restart = (rig: Rig) => rig.server.stop("SIGTERM").then(() => timed(() => rig.server.start()));
  const starts = await repeat(5, () => repeat(rigs.length, (at) => restart(rigs[at] as Rig)));
  await sleep(30_000);
  const idle = await Promise.all(rigs.map(({ server }) => cpuOf(server.child?.pid, () => sleep(IDLE_SECONDS * 1000))));
  const memory = await Promise.all(rigs.map(({ server }) => pidusage(server.child?.pid ?? 0)));
  const start = (at: number) => median(starts.map((turn) => turn[at] ?? 0));
  report(
    "Tasks that wait for an answer",
    ["Tasks", "Start-up in ms", "Against none", `CPU in ms, in ${IDLE_SECONDS} idle seconds`, "MiB"],
    sizes.map((size, at) => [
      size.toLocaleString("en-US"),
      start(at),
      start(at) / start(0),
      idle[at] ?? 0,
      (memory[at]?.memory ?? 0) / 2 ** 20,
    ]),
  );
  await Promise.all(rigs.map((rig) => rig.close()));
}

const READS = {
  "The dashboard's data": "/overview",
  "Spend by model": "/spend?days=14&by=model",
  "A task's transcript": "/tasks/copy000050/transcript",
  "The open questions": "/questions?status=open",
  "A page of tasks": "/tasks?status=completed",
  "A search for a common word": "/search?q=retry",
  "A search for the start of one": "/search?q=retr",
  "A search for two": "/search?q=wombat+answer",
  "A search that finds nothing": "/search?q=absent",
};

const PAGES = {
  "The dashboard, in a browser": ["/", 'nav[aria-label="Runs"] a'],
  "A task, in a browser": ["/tasks/copy000050", "[data-step]"],
  "The inbox, in a browser": ["/inbox", "article"],
} as const;

export async function benchHistory(): Promise<void> {
  const rigs = [await serverWith(100, finished), await serverWith(FINISHED, finished)] as const;
  async function inTurns(name: string, turns: number, work: (rig: Rig, at: number) => Promise<unknown>) {
    const times = await repeat(turns, () => repeat(2, (at) => timed(() => work(rigs[at] as Rig, at))));
    const [small = 0, large = 0] = [0, 1].map((at) => median(times.map((turn) => turn[at] ?? 0)));
    return [name, small, large, large / small];
  }
  const rows = [];
  for (const [name, path] of Object.entries(READS)) rows.push(await inTurns(name, 41, (rig) => rig.ok("GET", path)));
  const onPages = (pages: Page[]) =>
    repeat(3, (index) => {
      const [name = "", [path, shown] = ["", ""]] = Object.entries(PAGES)[index] ?? [];
      return inTurns(name, 9, async ({ server }, at) => {
        await load(pages[at] as Page, server.url + path);
        await pages[at]?.waitForFunction((selector) => document.querySelector(selector), shown);
      });
    });
  rows.push(
    ...(await withPage(rigs[0].server.url, (small) =>
      withPage(rigs[1].server.url, (large) => onPages([small, large])),
    )),
  );
  rows.push(await inTurns("Start-up", 5, (rig) => rig.restart("SIGTERM")));
  const events = (await rigs[0].list("/tasks/copy000050/events")).length * FINISHED;
  report(
    `${FINISHED.toLocaleString("en-US")} finished tasks and ${events.toLocaleString("en-US")} events, in ms`,
    ["Measure", "With 100 tasks", "With all", "Ratio"],
    rows,
  );
  await Promise.all(rigs.map((rig) => rig.close()));
}
