import { repeat, report, timed } from "@/bench/measure";
import { write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { hasEnded, type Rig, type ScriptedTask } from "@/test/support/rig";
import { traceFromNow } from "@/test/support/tracing";
import { folderOf, type Size } from "./repositories";

const TASKS = 10;
const MOST_SECONDS = 600;

/** Measures ten isolated tasks in the large repository, and what must not wait for them. */
export async function benchManyCheckouts(rig: Rig): Promise<void> {
  const start = (size: Size) =>
    rig.start([{ calls: [write("made.txt", "made\n")] }], { workspace: folderOf(rig, size), isolation: "worktree" });

  async function finish(task: ScriptedTask): Promise<void> {
    await until(`the end of ${task.key}`, async () => hasEnded(await task.task()), MOST_SECONDS);
    const { changes, activity } = await task.task();
    if (changes?.files !== 1) throw new Error(`${task.key} did not save its file: ${activity.text}`);
  }

  async function timeToCancel(): Promise<number> {
    const task = await start("large");
    await until("its checkout to be begun", async () =>
      (await task.events()).some(({ type }) => type === "worktree.preparing"),
    );
    return timed(() => task.control("cancel").then(() => task.reach("cancelled")));
  }

  const timeOfOne = (size: Size) => timed(() => start(size).then(finish));
  const alone = { large: await timeOfOne("large"), small: await timeOfOne("small"), cancel: await timeToCancel() };

  const trace = traceFromNow(rig);
  const beside = { small: 0, cancel: 0 };
  const all = await timed(async () => {
    const tasks = await repeat(TASKS, () => start("large"));
    beside.small = await timeOfOne("small");
    beside.cancel = await timeToCancel();
    if (tasks.every(({ requests }) => requests.length > 0)) throw new Error("The ten had their checkouts too soon.");
    for (const task of tasks) await finish(task);
  });
  const rows = [
    ["An isolated task that writes a file, to its end", alone.large, all],
    ["The same in another repository, of 100 files", alone.small, beside.small],
    ["A cancel before its checkout is ready", alone.cancel, beside.cancel],
  ] as const;
  report(
    `Ten isolated tasks at 50,000 files, in ms. The longest stall is ${Math.round(Math.max(...trace().stalls))}`,
    ["Job", "Alone", "With the ten", "Ratio"],
    rows.map(([name, one, many]) => [name, one, many, many / one]),
  );
}
