import { join } from "node:path";
import { execa } from "execa";
import { Tiller } from "@/clients/typescript/src";
import { ROOT, TOKEN } from "@/test/support/process";
import type { Transcripts } from "./api";
import type { BenchServer } from "./bench-server";
import { load, withPage } from "./browser";
import { median, repeat, report, timed } from "./measure";
import { promptFor } from "./model";

const medianTime = async (work: () => Promise<unknown>) => median(await repeat(5, () => timed(work)));

/** The command line, the TypeScript client, and what a page has to download. */
export async function benchInterfaces(bench: BenchServer, { short, long }: Transcripts): Promise<void> {
  const { folder, server } = bench.rig;
  const node = (args: string[], input?: string) =>
    execa(process.execPath, args, { cwd: folder, env: { HOME: folder }, extendEnv: false, input, stdout: "ignore" });
  const cli = (args: string[], input?: string) => node([join(ROOT, "bin/tiller.js"), ...args], input);
  const client = new Tiller({ url: server.url, token: TOKEN });
  const live = await bench.start({ steps: 1, chunks: 1000, chunksASecond: 1 });
  const sentence = "Only look in packages/api.";
  const mebibyte = "x".repeat(2 ** 20);
  async function follow(id: string): Promise<void> {
    for await (const item of client.stream({ task: id }))
      if (item.type === "event" && item.event.type === "task.completed") return;
  }
  const run = (steps: number) => cli(["run", "worker", promptFor(bench.newKey(), { steps, chunks: 20 })]);

  const jobs: [string, () => Promise<unknown>, (() => Promise<unknown>)?][] = [
    ["Node alone", () => node(["-e", ""])],
    ["`tiller ls`", () => cli(["ls"])],
    ["`tiller run`: 2 steps, and 200", () => run(2), () => run(200)],
    [
      "`tiller steer`: a sentence, and 1 MiB",
      () => cli(["steer", live, sentence]),
      () => cli(["steer", live, "-"], mebibyte),
    ],
    ["`tiller tail`: 100 entries, and 20,000", () => cli(["tail", short]), () => cli(["tail", long])],
    ["`tiller tail --json`: the same", () => cli(["tail", "--json", short]), () => cli(["tail", "--json", long])],
    [
      "The client's `steer`: a sentence, and 1 MiB",
      () => client.steer(live, sentence),
      () => client.steer(live, mebibyte),
    ],
    ["The client's `events`: 100 entries, and 20,000", () => follow(short), () => follow(long)],
  ];
  const rows = [];
  for (const [name, small, large] of jobs)
    rows.push([name, await medianTime(small), large ? await medianTime(large) : ""]);
  await bench.rig.ok("POST", `/tasks/${live}/cancel`);
  report("The command line and the client, in ms", ["Job", "Small", "Large"], rows);

  const sizes = await withPage(server.url, async (page) => {
    await load(page, `${server.url}/tasks/${short}`);
    await page.locator("[data-step]").first().waitFor();
    return page.evaluate(() => {
      const scripts = (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).filter(({ name }) =>
        name.endsWith(".js"),
      );
      return (["encodedBodySize", "decodedBodySize"] as const).map(
        (size) => scripts.reduce((sum, script) => sum + script[size], 0) / 1024,
      );
    });
  });
  report("The JavaScript of a task's page, in KiB", ["Downloaded", "Uncompressed"], [sizes]);
}
