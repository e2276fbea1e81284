import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import type { Transcripts } from "./api";
import type { BenchServer } from "./bench-server";
import { load, withPage } from "./browser";
import { median, percentile, repeat, report } from "./measure";
import { STREAM } from "./model";

const STREAMING_TASKS = 200;
const MINUTES = Number(process.env.BENCH_MINUTES ?? 5);

/** Milliseconds from the click on a task's row to the frame that shows its transcript, on a freshly loaded page. */
async function timeToOpen(page: Page, url: string, id: string): Promise<number> {
  await load(page, `${url}/settings`);
  await page.locator(`a[href="/tasks/${id}"]`).waitFor({ state: "attached" });
  await sleep(500);
  return page.evaluate(async (path) => {
    const start = performance.now();
    document.querySelector<HTMLElement>(`a[href="${path}"]`)?.click();
    while (!document.querySelector("[data-step]")) await new Promise(requestAnimationFrame);
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  }, `/tasks/${id}`);
}

/** The 95th percentile, in milliseconds, from a key going down to the end of the frame that shows it. */
export async function typingLatency(page: Page, name = /^Message/): Promise<number> {
  const box = page.getByRole("textbox", { name });
  await box.fill("");
  const latencies = await box.evaluateHandle((element) => {
    const list: number[] = [];
    element.addEventListener("keydown", ({ timeStamp }) =>
      requestAnimationFrame(() => setTimeout(() => list.push(performance.now() - timeStamp))),
    );
    return list;
  });
  // The gaps vary, so that keys fall at every point of a frame.
  await repeat(400, (index) =>
    page.keyboard.press(index % 6 === 5 ? "Space" : "a").then(() => sleep(30 + ((index * 7) % 34))),
  );
  return percentile(await latencies.jsonValue(), 0.95);
}

export const benchDashboard = (bench: BenchServer, transcripts: Transcripts): Promise<void> =>
  withPage(bench.rig.server.url, (page) => measure(bench, page, transcripts));

async function measure(bench: BenchServer, page: Page, { short, long }: Transcripts): Promise<void> {
  const { url } = bench.rig.server;
  await timeToOpen(page, url, long);
  const idle = await typingLatency(page);

  const streaming = await repeat(STREAMING_TASKS, () =>
    sleep(20).then(() => bench.start(STREAM, { model: "small:scripted" })),
  );
  const opens = await repeat(9, async () => ({
    short: await timeToOpen(page, url, short),
    long: await timeToOpen(page, url, long),
  }));
  const openShort = median(opens.map((open) => open.short));
  const openLong = median(opens.map((open) => open.long));
  const onLong = await typingLatency(page);

  // The transcript that grows fastest is the one to watch for leaks: ten steps a second.
  const busiest = await bench.start({ steps: 100_000, chunks: 5, chunksASecond: 100 }, { model: "small:scripted" });
  await timeToOpen(page, url, streaming[0] ?? "");
  const onStreaming = await typingLatency(page);
  report(
    `The dashboard with ${STREAMING_TASKS} tasks streaming, in ms`,
    ["Measure", "Baseline", "Measured", "Ratio", "Target"],
    [
      ["Opening 20,000 entries, against 100", openShort, openLong, openLong / openShort, 1.5],
      ["Typing under 20,000 entries, against idle", idle, onLong, onLong / idle, 2],
      ["Typing under a streaming reply, against idle", idle, onStreaming, onStreaming / idle, 2],
    ],
  );

  await timeToOpen(page, url, busiest);
  const inspector = await page.context().newCDPSession(page);
  const sizes = await repeat(MINUTES, async (minute) => {
    await sleep(60_000);
    await inspector.send("HeapProfiler.collectGarbage");
    const { usedSize } = await inspector.send("Runtime.getHeapUsage");
    const { nodes } = await inspector.send("Memory.getDOMCounters");
    return [minute + 1, bench.model.served.get(busiest) ?? 0, usedSize / 2 ** 20, nodes];
  });
  report(
    "The page under that load, following a fast task",
    ["Minute", "Its steps so far", "Heap in MiB", "DOM nodes"],
    sizes,
  );
  await bench.rig.ok("POST", "/pause");
}
