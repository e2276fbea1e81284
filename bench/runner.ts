import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Bed } from "./bed";
import type { FloorOrder } from "./floor";
import { cpuOf, median, repeat, report } from "./measure";
import { promptFor, type Workload } from "./model";

const WORKLOADS: { name: string; tasks: number; workload: Workload; per: "step" | "chunk" }[] = [
  { name: "1 task, 200 steps of 20 chunks", tasks: 1, workload: { steps: 200, chunks: 20 }, per: "step" },
  { name: "100 tasks, 10 steps of 200 chunks at once", tasks: 100, workload: { steps: 10, chunks: 200 }, per: "chunk" },
  {
    name: "100 tasks, 2 steps of 200 chunks at 50 a second",
    tasks: 100,
    workload: { steps: 2, chunks: 200, chunksASecond: 50 },
    per: "chunk",
  },
];

/** The server's CPU, in turns with the floor's. */
export async function benchRunner(bed: Bed): Promise<void> {
  const floor = fork(join(import.meta.dirname, "floor.ts"), [bed.rig.folder]);
  const rows = [];
  for (const { name, tasks, workload, per } of WORKLOADS) {
    const onTiller = async () => bed.finish(await repeat(tasks, () => bed.start(workload)), workload);
    const onFloor = () => {
      floor.send({
        url: bed.model.url,
        prompts: Array.from({ length: tasks }, () => promptFor(bed.newKey(), workload)),
      } satisfies FloorOrder);
      return once(floor, "message");
    };
    // The first turn warms both up.
    const [, ...turns] = await repeat(4, async () => ({
      tiller: await cpuOf(bed.rig.server.child?.pid, onTiller),
      floor: await cpuOf(floor.pid, onFloor),
    }));
    const scale = per === "step" ? 1 / workload.steps : 1000 / (tasks * workload.steps * workload.chunks);
    const [ours, least] = [
      median(turns.map((turn) => turn.tiller)) * scale,
      median(turns.map((turn) => turn.floor)) * scale,
    ];
    rows.push([name, per === "step" ? "ms a step" : "µs a chunk", ours, least, ours / least]);
  }
  floor.kill();
  report("Runner CPU", ["Workload", "Unit", "Tiller", "Floor", "Ratio"], rows);
}
