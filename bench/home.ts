import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import type { BenchServer } from "./bench-server";
import { load, withPage } from "./browser";
import { typingLatency } from "./dashboard";
import { cpuOf, median, repeat, report, timed } from "./measure";
import { STREAM } from "./model";

const WATCH_MS = 10_000;

/** A page that has just loaded goes on to fetch the other screens, which costs the server more than cards do. */
const SETTLE_MS = 8000;

/** How many tasks stream. As many again have finished, and are unread. */
const SIZES = [3, 200];

async function timeToLoad(page: Page, url: string): Promise<number> {
  const times = await repeat(7, () =>
    timed(async () => {
      await load(page, url);
      await page.waitForFunction(() => document.querySelector("[data-task]"));
    }),
  );
  return median(times);
}

async function measure(bench: BenchServer, page: Page): Promise<void> {
  const { url, child } = bench.rig.server;
  const serverCpu = () => sleep(SETTLE_MS).then(() => cpuOf(child?.pid, () => sleep(WATCH_MS)));
  const columns: number[][] = [];
  let started = 0;
  for (const size of SIZES) {
    for (; started < size; started += 1) {
      await bench.start({ steps: 1, chunks: 30 });
      await bench.start(STREAM, { model: "small:scripted" });
      await sleep(20);
    }
    const loading = await timeToLoad(page, url);
    const typing = await typingLatency(page, /^Prompt/);
    for (const list of ["To review", "Working"]) {
      const showAll = page.getByRole("region", { name: list }).getByRole("button", { name: /^Show \d+ more/ });
      if (await showAll.isVisible()) await showAll.click();
    }
    const typingWithAll = await typingLatency(page, /^Prompt/);
    await page
      .locator("[data-task]")
      .first()
      .evaluate((card) => card.scrollIntoView());
    const onHome = await serverCpu();
    await load(page, `${url}/settings`);
    columns.push([loading, typing, typingWithAll, onHome / (await serverCpu())]);
  }
  const measures = [
    "Loading the page, in ms",
    "Typing in its box, in ms",
    "The same, with every row and card unfolded",
    "The server's CPU under a screenful of cards, against none",
  ];
  report(
    "Home, with as many unread tasks as streaming ones",
    ["Measure", ...SIZES.map((size) => `With ${size}`), "Ratio"],
    measures.map((name, row) => {
      const [small = 0, large = 0] = columns.map((column) => column[row]);
      return [name, small, large, large / small];
    }),
  );
  await bench.rig.ok("POST", "/pause");
}

export const benchHome = (bench: BenchServer): Promise<void> =>
  withPage(bench.rig.server.url, (page) => measure(bench, page));
