import { once } from "node:events";
import type { Task } from "@/server/core/shapes";
import { write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import type { Reply, ScriptedCall } from "@/test/support/model";
import type { Rig } from "@/test/support/rig";
import { BenchServer } from "./bench-server";
import { folderOf, openRig, type Size } from "./changes/repositories";
import { median, repeat, report, timed } from "./measure";

const TIMES = 5;

const withRatio = (name: string, small: number, large: number) => [name, small, large, large / small];

/** A task's last step is rewound again and again. A rewind is timed from the request to the model's next one. */
async function timeLog(bench: BenchServer, steps: number): Promise<{ preview: number; rewind: number }> {
  const workload = { steps, chunks: 20 };
  const id = await bench.start(workload);
  await bench.finish([id], workload);
  const { rig, model } = bench;
  const times = await repeat(TIMES, async () => {
    const preview = await timed(() => rig.ok("GET", `/tasks/${id}/rewind?step=${steps}`));
    const asked = once(model.events, `request ${id}`);
    const rewind = await timed(() => Promise.all([rig.ok("POST", `/tasks/${id}/rewind`, { step: steps }), asked]));
    await until("the task to end", async () => (await rig.ok<Task>("GET", `/tasks/${id}`)).status === "completed");
    return { preview, rewind };
  });
  return { preview: median(times.map(({ preview }) => preview)), rewind: median(times.map(({ rewind }) => rewind)) };
}

/** A task changes some files with one command, and is rewound to before that, or forked after it. */
async function timeFiles(rig: Rig, size: Size, files: number, isolation?: string) {
  const command = `mkdir -p made && cd made && for n in $(seq ${files}); do echo $n > $n.txt; done`;
  const task = await rig.start([{ calls: [["shell", { command }]] }], { workspace: folderOf(rig, size), isolation });
  await task.reach("completed");
  const times = await repeat(TIMES, async () => {
    const preview = await timed(() => task.get("/rewind?step=1"));
    const rewind = await timed(() => task.control("rewind", { step: 1 }));
    await task.reach("completed");
    const undo = await timed(() => task.control("rewind", { undo: true }));
    await task.reach("completed");
    return { preview, rewind, undo };
  });
  const next = task.requests.length + 1;
  const fork = await timed(() => task.control("fork", { step: 2 }).then(() => task.request(next)));
  await task.control("rewind", { step: 1 }).then(() => task.reach("completed"));
  const of = (name: "preview" | "rewind" | "undo") => median(times.map((each) => each[name]));
  return [of("preview"), of("rewind"), of("undo"), fork];
}

/** Each subagent has changed a file, and waits for its model. */
async function timeTree(rig: Rig, subagents: number) {
  const gate = new Gate();
  const folder = `tree${subagents}`;
  const steps = (index: number): Reply[] => [{ calls: [write(`${folder}/${index}.txt`, "written\n")] }, { gate }];
  const children = Array.from({ length: subagents }, (_, index) => rig.plan(steps(index)));
  const root = await rig.start([{ calls: children.map((child): ScriptedCall => child.spawn("async")) }]);
  await until("every subagent's change", () => gate.arrivals === subagents, 300);
  const path = await root.path();
  const medianOf = async (work: () => Promise<unknown>) => median(await repeat(TIMES, () => timed(work)));
  const times = {
    send: await medianOf(() => rig.ok("POST", `${path}/messages`, { text: "Keep the API.", standing: true })),
    list: await medianOf(() => root.get("/standing")),
    overlaps: await medianOf(() => rig.ok("GET", "/overlaps")),
  };
  await root.control("cancel");
  await root.reach("cancelled");
  return times;
}

/** Measures rewinds, forks, standing messages and the search for overlaps, through the HTTP API. */
export async function benchRewinds(): Promise<void> {
  const bench = await BenchServer.open();
  try {
    const short = await timeLog(bench, 20);
    const long = await timeLog(bench, 2000);
    report(
      "A long log, in ms",
      ["Request", "20 steps", "2,000 steps", "Ratio"],
      [
        withRatio("A preview", short.preview, long.preview),
        withRatio("A rewind, to the next request", short.rewind, long.rewind),
      ],
    );
  } finally {
    await bench.close();
  }

  const rig = await openRig({ max_concurrent_tasks: 250 });
  try {
    report(
      "Files, in ms",
      ["Changed files, and where", "Preview", "Rewind", "Undo", "Fork, to its first request"],
      [
        ["3 of 100, shared", ...(await timeFiles(rig, "small", 3))],
        ["3 of 100, checkout", ...(await timeFiles(rig, "small", 3, "worktree"))],
        ["2,000 of 2,100, shared", ...(await timeFiles(rig, "small", 2000))],
        ["3 of 50,000, shared", ...(await timeFiles(rig, "large", 3))],
        ["3 of 50,000, checkout", ...(await timeFiles(rig, "large", 3, "worktree"))],
      ],
    );
    const few = await timeTree(rig, 2);
    const many = await timeTree(rig, 200);
    report(
      "A large tree, in ms",
      ["Request", "2 live subagents", "200", "Ratio"],
      [
        withRatio("Sending a standing message", few.send, many.send),
        withRatio("Listing five, with their receipts", few.list, many.list),
        withRatio("Listing the overlaps", few.overlaps, many.overlaps),
      ],
    );
  } finally {
    await rig.close();
  }
}
