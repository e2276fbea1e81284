import { Tiller } from "@/clients/typescript/src";
import { edit, grep, read } from "@/test/support/files";
import type { ScriptedCall } from "@/test/support/model";
import { TOKEN } from "@/test/support/process";
import { noopCall, Rig } from "@/test/support/rig";
import { median, repeat, report, timed } from "./measure";
import { runTiller, stepTime, TIMES } from "./rig-timing";

const linesOf = (count: number): string =>
  Array.from({ length: count }, (_, index) => `const price${index} = lookup("item", ${index}) * rate;\n`).join("");

/** Each call, given the folder of the small inputs or of the large ones, and how often it has been made. */
const CALLS: Record<string, (folder: string, time: number) => ScriptedCall> = {
  "A call that does nothing": () => noopCall,
  "`read_file`, 50 lines": (folder) => read(`${folder}/shop.js`, { limit: 50 }),
  "`read_file`, of one line": (folder) => read(`${folder}/shop.min.js`),
  "`edit_file`": (folder, time) => edit(`${folder}/shop.js`, `price${time} =`, `cost${time} =`),
  "`edit_file` that misses": (folder) => edit(`${folder}/shop.js`, 'const price90 = lookup("thing", 90)', ""),
  "`grep`, for a rare word": (folder) => grep("wombat", { path: `${folder}/tree` }),
  "`grep`, for a word in every file": (folder) => grep("lookup", { path: `${folder}/tree`, context: 2 }),
  "`list_files`": (folder) => ["list_files", { path: `${folder}/tree` }],
};

function layOut(rig: Rig, folder: string, lines: number, files: number): void {
  rig.write(`${folder}/shop.js`, linesOf(lines));
  rig.write(`${folder}/shop.min.js`, linesOf(lines).replaceAll("\n", ""));
  for (let index = 0; index < files; index += 1) rig.write(`${folder}/tree/${index % 100}/${index}.js`, linesOf(20));
}

/** The times to change the name of, and to retry, a task that fails each time after this many steps. */
async function retryTimes(rig: Rig, steps: number): Promise<Record<string, number>> {
  const task = await rig.start(({ number }) => (number <= steps ? { calls: [noopCall] } : { refuse: { status: 400 } }));
  const id = await task.id();
  const client = new Tiller({ url: rig.server.url, token: TOKEN });
  const onceFailed = async (work: (time: number) => Promise<unknown>) =>
    median(await repeat(TIMES, (time) => task.reach("failed").then(() => timed(() => work(time)))));
  return {
    "`PATCH /tasks/ID`": await onceFailed((time) => rig.ok("PATCH", `/tasks/${id}`, { name: `Try ${time}` })),
    "`POST /tasks/ID/retry`": await onceFailed(() => task.control("retry")),
    "The client's `retry`": await onceFailed(() => client.retry(id)),
    "`tiller retry`": await onceFailed(() => runTiller(rig, "retry", id)),
  };
}

/** Measures the file tools, and the ways to edit and retry a failed task. */
export async function benchTools(): Promise<void> {
  const rig = await new Rig({ config: () => ({ permissions: { allow: ["edit_file"] } }) }).open();
  try {
    layOut(rig, "small", 200, 100);
    layOut(rig, "large", 150_000, 50_000);
    const rows = [];
    for (const [name, call] of Object.entries(CALLS)) {
      const small = await stepTime(rig, (time) => call("small", time));
      const large = await stepTime(rig, (time) => call("large", time));
      rows.push([name, small, large, large / small]);
    }
    report("A step with one call, in ms", ["Call", "9 KiB, or 100 files", "7 MiB, or 50,000 files", "Ratio"], rows);

    rig.model.keepsLatestOnly = true;
    const short = await retryTimes(rig, 2);
    const long = await retryTimes(rig, 450);
    report(
      "After a failure, in ms",
      ["Job", "2 steps", "450 steps", "Ratio"],
      Object.entries(short).map(([name, ms]) => [name, ms, long[name] ?? 0, (long[name] ?? 0) / ms]),
    );
  } finally {
    await rig.close();
  }
}
