import { cpuOf, median, peakMemoryOf, report } from "./measure";
import type { Workload } from "./model";
import { RUNNERS, type Runner } from "./runners";

const STEPS = { steps: 200, chunks: 20 };
const BURST = { steps: 10, chunks: 200 };
const PACED = { steps: 2, chunks: 200, chunksASecond: 50 };

const WORKLOADS: { name: string; tasks: number; workload: Workload; per: "step" | "chunk" }[] = [
  { name: "Steps: ms of CPU a step", tasks: 1, workload: STEPS, per: "step" },
  { name: "Burst: µs of CPU a chunk", tasks: 100, workload: BURST, per: "chunk" },
  { name: "Paced: µs of CPU a chunk", tasks: 100, workload: PACED, per: "chunk" },
];

const TURNS = 3;

/** A figure for each runner, and Tiller's against the better of the two peers'. */
const rowOf = (name: string, figures: number[]) => [
  name,
  ...figures,
  (figures[0] ?? 0) / Math.min(...figures.slice(1, 3)),
];

async function onEach<T>(measure: (runner: Runner) => Promise<T>): Promise<T[]> {
  const figures = [];
  for (const open of Object.values(RUNNERS)) {
    const runner = await open();
    figures.push(await measure(runner).finally(() => runner.close()));
  }
  return figures;
}

async function bytesFor(runner: Runner, workload: Workload): Promise<number> {
  const before = runner.bytesStored();
  await runner.run(1, workload);
  return (runner.bytesStored() - before) / 1024;
}

/**
 * Measures the whole server in turns with two other durable runners, and with the floor: a bare loop that shows the
 * least possible cost.
 */
export async function benchRunner(): Promise<void> {
  const rows = [];
  const runners = await Promise.all(Object.values(RUNNERS).map((open) => open()));
  try {
    for (const { name, tasks, workload, per } of WORKLOADS) {
      const spent = runners.map((): number[] => []);
      // The first turn warms each up.
      for (let turn = 0; turn <= TURNS; turn += 1)
        for (const [at, runner] of runners.entries())
          spent[at]?.push(await cpuOf(runner.pid, () => runner.run(tasks, workload)));
      const scale = per === "step" ? 1 / workload.steps : 1000 / (tasks * workload.steps * workload.chunks);
      rows.push(
        rowOf(
          name,
          spent.map((turns) => median(turns.slice(1)) * scale),
        ),
      );
    }
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
  }

  const memory = await onEach(async (runner) => {
    await runner.run(1, { steps: 2, chunks: 20 });
    return peakMemoryOf(runner.pid, () => runner.run(100, BURST));
  });
  const bytes = await onEach((runner) => bytesFor(runner, STEPS));
  rows.push(
    rowOf(
      "Burst: peak MiB above idle",
      memory.map(({ idle, peak }) => peak - idle),
    ),
    rowOf(
      "Idle MiB",
      memory.map(({ idle }) => idle),
    ),
    rowOf("Steps: KiB stored", bytes),
  );
  report("Against other runners", ["Measure", ...Object.keys(RUNNERS), "Tiller against the best peer"], rows);

  const tiller = await RUNNERS.Tiller();
  const tenTimes = await bytesFor(tiller, { ...STEPS, steps: STEPS.steps * 10 }).finally(() => tiller.close());
  report(
    "Bytes stored",
    ["KiB for 200 steps", "For 2,000", "Ratio"],
    [[bytes[0] ?? 0, tenTimes, tenTimes / (bytes[0] ?? 1)]],
  );
}
