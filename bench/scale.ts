import pidusage from "pidusage";
import { ask, noopCall, Rig } from "@/test/support/rig";
import { cpuOf, report } from "./measure";

/** Each job at a usual size, and at ten times that. */
const JOBS: { name: string; size: number; run: (rig: Rig, size: number) => Promise<unknown> }[] = [
  {
    name: "Messages queued, then delivered",
    size: 100,
    async run(rig, size) {
      const task = await rig.start([{ calls: [ask("Go?")] }]);
      await task.question();
      for (let sent = 0; sent < size; sent += 1) await task.send("Only look in packages/api.");
      await task.answer({ text: "Go." });
      await task.reach("completed");
    },
  },
  {
    name: "Bytes in a message, ten times over",
    size: 100_000,
    async run(rig, size) {
      const task = await rig.start([{ calls: [ask("Go?")] }]);
      await task.question();
      for (let sent = 0; sent < 10; sent += 1) await task.send("x".repeat(size));
      await task.answer({ text: "Go." });
      await task.reach("completed");
    },
  },
  {
    name: "Subagents in one fan-out",
    size: 49,
    async run(rig, size) {
      const { prompt } = rig.plan(() => ({}));
      const task = await rig.start([
        {
          calls: [
            [
              "fan_out",
              { tasks: Array.from({ length: size }, () => ({ description: prompt, subagent_type: "worker" })) },
            ],
          ],
        },
      ]);
      await task.request(2);
    },
  },
  {
    name: "Calls in one reply",
    size: 100,
    run: async (rig, size) => (await rig.start([{ calls: Array.from({ length: size }, () => noopCall) }])).request(2),
  },
  {
    name: "Steps, with no compaction",
    size: 49,
    run: async (rig, size) =>
      (await rig.start(({ number }) => (number < size ? { calls: [noopCall] } : {}))).request(size),
  },
];

/** Runs each job on a server of its own, with its heap capped, after a warm-up at the usual size. */
export async function benchScale(): Promise<void> {
  const rows = [];
  for (const { name, size, run } of JOBS) {
    const rig = await new Rig({ env: { NODE_OPTIONS: "--max-old-space-size=256" } }).open();
    rig.model.keepsLatestOnly = true;
    const pid = rig.server.child?.pid ?? 0;
    const measure = async (each: number) => ({
      cpu: await cpuOf(pid, () => run(rig, each)),
      memory: (await pidusage(pid)).memory,
    });
    const turns = async () => [await measure(size), await measure(size), await measure(size * 10)] as const;
    const [, usual, large] = await turns().finally(() => rig.close());
    rows.push([
      name,
      size.toLocaleString("en-US"),
      usual.cpu,
      large.cpu,
      large.cpu / usual.cpu,
      large.memory / usual.memory,
    ]);
  }
  report("Ten times the job", ["Job", "Usual size", "CPU in ms", "At ten times", "CPU ratio", "Memory ratio"], rows);
}
