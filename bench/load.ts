import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { io, type Socket } from "socket.io-client";
import type { ClientFrames, ServerFrames } from "@/server/core/frames";
import { TOKEN } from "@/test/support/process";
import { BenchServer } from "./bench-server";
import { load, withPage } from "./browser";
import { cpuOf, median, percentile, repeat, report, timed } from "./measure";
import { STREAM } from "./model";

const SAMPLES = 60;
const BROWSERS = 20;

/** A browser's socket without the browser. It notes how long each stamped chunk took to come. */
async function viewer(bench: BenchServer, taskId: string) {
  const extraHeaders = { authorization: `Bearer ${TOKEN}` };
  const socket: Socket<ServerFrames, ClientFrames> = io(bench.rig.server.url, {
    transports: ["websocket"],
    extraHeaders,
    forceNew: true,
  });
  const lags: number[] = [];
  socket.on("transcript", ({ draft }) => {
    for (const [, sentAt] of draft?.text.offset ? draft.text.delta.matchAll(/t(\d{13})/g) : [])
      lags.push(Date.now() - Number(sentAt));
  });
  await new Promise((watching) => socket.once("transcript", watching).emit("watch", taskId));
  return { lags, close: () => socket.close() };
}

/** The 95th percentile of each thing that a person waits for. */
async function latencies(bench: BenchServer): Promise<number[]> {
  const { rig, model } = bench;
  const samples = await repeat(SAMPLES, async () => {
    const call = rig.lab.gate();
    const workload = { steps: 2, chunks: 25, chunksASecond: 50, gate: (call.call[1] as { gate: string }).gate };
    const id = await bench.start(workload, { agent: "tooled" });
    await call.reached;
    const send = await timed(() => rig.ok("POST", `/tasks/${id}/messages`, { text: "Only look in packages/api." }));
    const next = await timed(() => {
      call.open();
      return once(model.events, `request ${id}`);
    });
    const cancelling = rig.ok("POST", `/tasks/${id}/cancel`);
    const cancel = await timed(() => once(model.events, `aborted ${id}`));
    await cancelling;
    return [send, next, cancel];
  });
  return [0, 1, 2].map((at) =>
    percentile(
      samples.map((sample) => sample[at] ?? 0),
      0.95,
    ),
  );
}

/** For each chunk, the milliseconds from the model to the end of the frame that first shows it. */
function screenLags(page: Page, seconds: number): Promise<number[]> {
  return page.evaluate(async (ms) => {
    const lags: number[] = [];
    let latest = Date.now();
    for (const end = latest + ms; Date.now() < end;) {
      await new Promise(requestAnimationFrame);
      const text = document.querySelector('[aria-label^="Transcript"]')?.textContent.slice(-2000) ?? "";
      const fresh = [...text.matchAll(/t(\d{13})/g)].map(([, at]) => Number(at)).filter((at) => at > latest);
      latest = fresh.at(-1) ?? latest;
      await new Promise((painted) => setTimeout(painted));
      lags.push(...fresh.map((at) => Date.now() - at));
    }
    return lags;
  }, seconds * 1000);
}

const CPU_SECONDS = 12;

async function cpuWith(bench: BenchServer, taskIds: string[]): Promise<number> {
  const viewers = await Promise.all(taskIds.map((id) => viewer(bench, id)));
  await sleep(1000);
  const spent = await cpuOf(bench.rig.server.child?.pid, () => sleep(CPU_SECONDS * 1000));
  for (const { close } of viewers) close();
  return spent / CPU_SECONDS / 10;
}

/** Many tasks streaming to many browsers. One browser is real, and the rest are their sockets. */
export async function benchLoad(): Promise<void> {
  const bench = await BenchServer.open();
  const streaming: string[] = [];
  // The starts are spread over one step, as those of real tasks would be.
  async function streamUpTo(tasks: number): Promise<void> {
    const gap = 4000 / (tasks - streaming.length);
    while (streaming.length < tasks) {
      const stamped = streaming.length < BROWSERS;
      const starting = bench.start({ ...STREAM, stamped }, { model: "small:scripted" });
      const [id] = await Promise.all([starting, sleep(gap)]);
      streaming.push(id);
    }
  }
  try {
    await latencies(bench);
    const idle = await latencies(bench);
    for (const tasks of [200, 1000]) {
      await streamUpTo(tasks);
      if (tasks === 200) await compareViewers(bench, streaming);
      await withPage(bench.rig.server.url, (page) => underLoad(bench, page, streaming, idle));
    }
  } finally {
    await bench.close();
  }
}

async function compareViewers(bench: BenchServer, streaming: string[]): Promise<void> {
  const [first = ""] = streaming;
  const crowds = [[first], Array.from({ length: 100 }, () => first), streaming.slice(0, 100)];
  const turns = await repeat(3, () => repeat(crowds.length, (at) => cpuWith(bench, crowds[at] ?? [])));
  const [one = 0, same = 0, apart = 0] = crowds.map((_, at) => median(turns.map((turn) => turn[at] ?? 0)));
  report(
    "Server CPU with 200 tasks streaming, in % of a core",
    ["Viewers", "CPU", "Against one"],
    [
      ["1", one, 1],
      ["100, on one task", same, same / one],
      ["100, each on a task of its own", apart, apart / one],
    ],
  );
}

async function underLoad(bench: BenchServer, page: Page, streaming: string[], idle: number[]): Promise<void> {
  const viewers = await Promise.all(streaming.slice(1, BROWSERS).map((id) => viewer(bench, id)));
  await load(page, `${bench.rig.server.url}/tasks/${streaming[0]}`);
  const steps = () => streaming.reduce((sum, id) => sum + (bench.model.served.get(id) ?? 0), 0);
  const arrivals = async () => {
    for (const { lags } of viewers) lags.length = 0;
    const screen = await screenLags(page, 15);
    return {
      screen,
      socket: percentile(
        viewers.flatMap(({ lags }) => lags),
        0.95,
      ),
    };
  };
  await sleep(3000);
  const before = steps();
  const startedAt = performance.now();
  const early = await arrivals();
  const loaded = await latencies(bench);
  const late = await arrivals();
  // A step is its chunks, and four more events around them.
  const due =
    (((performance.now() - startedAt) / 1000) * STREAM.chunksASecond * streaming.length) / (STREAM.chunks + 4);
  for (const { close } of viewers) close();

  const names = [
    "Sending, to the acknowledgement",
    "A tool's end, to the next request",
    "Cancel, to the aborted request",
  ];
  report(
    `${streaming.length} tasks streaming to ${BROWSERS} browsers: 95th percentiles in ms`,
    ["Measure", "Idle", "Under load"],
    [
      ...names.map((name, at) => [name, idle[at] ?? 0, loaded[at] ?? 0]),
      ["A chunk, to the screen", "", percentile([...early.screen, ...late.screen], 0.95)],
      ["A chunk, to the sockets, at the start", "", early.socket],
      ["The same at the end", "", late.socket],
      ["Steps taken, in % of the model's pace", "", (100 * (steps() - before)) / due],
    ],
  );
}
