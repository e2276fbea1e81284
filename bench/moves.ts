import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import type { BenchServer } from "./bench-server";
import { load, withPage } from "./browser";
import { median, repeat, report } from "./measure";

const TASKS = 8;
const ROUNDS = 5;
/** The gap between the key presses of a key that is held down. */
const KEY_REPEAT_MS = 33;

/** Milliseconds from a click on a task's row, or from holding J down, to the frame that shows that task's transcript. */
const timeToReach = (page: Page, id: string, by: "click" | "key"): Promise<number> =>
  page.evaluate(
    async (move) => {
      const start = performance.now();
      const path = `/tasks/${move.id}`;
      const steps = `section[aria-label="Transcript of ${move.id}"] [data-step]`;
      if (move.by === "click") document.querySelector<HTMLElement>(`nav a[href="${path}"]`)?.click();
      while (location.pathname !== path) {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", repeat: true, bubbles: true }));
        if (location.pathname !== path) await new Promise((resolve) => setTimeout(resolve, move.gapMs));
      }
      while (!document.querySelector(steps)?.checkVisibility()) await new Promise(requestAnimationFrame);
      await new Promise((painted) => setTimeout(painted));
      return performance.now() - start;
    },
    { id, by, gapMs: KEY_REPEAT_MS },
  );

/** `ids` are neighbours in the list of runs, from the top down. */
async function measure(page: Page, url: string, ids: string[]): Promise<number[]> {
  const [top = "", ...others] = ids;
  const reload = () => load(page, `${url}/tasks/${top}`).then(() => sleep(2000));
  const clickEach = () => repeat(others.length, (index) => timeToReach(page, others[index] ?? "", "click"));
  const rounds = await repeat(ROUNDS, async () => {
    await reload();
    const firstClicks = await clickEach();
    const laterClicks = await clickEach();
    await reload();
    return { firstClicks, laterClicks, keyDown: [await timeToReach(page, others.at(-1) ?? "", "key")] };
  });
  return (["firstClicks", "laterClicks", "keyDown"] as const).map((kind) =>
    median(rounds.flatMap((round) => round[kind])),
  );
}

export async function benchMoves(bench: BenchServer): Promise<void> {
  const { url } = bench.rig.server;
  const rows: (string | number)[][] = [];
  for (const entries of [100, 2000]) {
    const ids = (await repeat(TASKS, () => bench.transcriptOf(entries))).toReversed();
    await withPage(url, async (page) => {
      const inspector = await page.context().newCDPSession(page);
      await inspector.send("Network.enable");
      for (const latency of [0, 150]) {
        const unlimited = { downloadThroughput: -1, uploadThroughput: -1 };
        await inspector.send("Network.emulateNetworkConditions", { offline: false, latency, ...unlimited });
        rows.push([entries, latency, ...(await measure(page, url, ids))]);
      }
    });
  }
  report(
    "Moving between tasks, in ms",
    ["Entries", "Added latency", "First click", "Later click", `J held down over ${TASKS - 1} tasks`],
    rows,
  );
}
