import { setTimeout as sleep } from "node:timers/promises";
import { median, repeat, report } from "@/bench/measure";
import { read, write } from "@/test/support/files";
import type { Reply, ScriptedCall } from "@/test/support/model";
import { untilQuiet } from "@/test/support/process";
import type { Rig } from "@/test/support/rig";
import { traceFromNow, type Trace } from "@/test/support/tracing";
import { folderOf, pathOf, timeOfStatus, type Size } from "./repositories";

const TIMES = 7;

const CALLS = {
  "`read_file`": () => read(pathOf(0)),
  "`write_file`": (name: string) => write(`${name}.txt`, "written\n"),
  "A command that changes nothing": () => ["shell", { command: "mkdir -p ." }],
  "A command that changes a file": (name: string) => ["shell", { command: `echo ${name} >> ${pathOf(1)}` }],
} satisfies Record<string, (name: string) => ScriptedCall>;

type Kind = keyof typeof CALLS;

const KINDS = Object.keys(CALLS) as Kind[];

/** `ms` runs from the model's reply to its next request. `status` is the time of a `git status` just before. */
type Step = Trace & { ms: number; status: number };

type Steps = { first: Step; byKind: Map<Kind, Step[]> };

/** Has one task make each kind of call several times. */
async function measureSteps(rig: Rig, size: Size, isolation: string | undefined): Promise<Steps> {
  const workspace = folderOf(rig, size);
  let asked = Promise.withResolvers<(reply: Reply) => void>();
  const task = await rig.start(() => new Promise<Reply>((answer) => asked.resolve(answer)), { workspace, isolation });
  const settle = () => untilQuiet(rig.server.child?.pid ?? 0);

  async function step(call: ScriptedCall): Promise<Step> {
    const answer = await asked.promise;
    asked = Promise.withResolvers();
    const status = await timeOfStatus(workspace);
    const trace = traceFromNow(rig);
    const start = performance.now();
    answer({ calls: [call] });
    await asked.promise;
    const ms = performance.now() - start;
    await settle();
    return { ...trace(), ms, status };
  }

  await asked.promise;
  // Git reads again every file that is as new as its index, to the second.
  await sleep(1000);
  await timeOfStatus(workspace);
  const first = await step(CALLS["A command that changes nothing"]());
  const byKind = new Map<Kind, Step[]>();
  for (const kind of KINDS) byKind.set(kind, await repeat(TIMES, (time) => step(CALLS[kind](`${task.key}-${time}`))));
  (await asked.promise)({ text: "Done." });
  await task.reach("completed");
  return { first, byKind };
}

function reportCheckpoints(places: Steps[]): void {
  const after = (kind: Kind) => (steps: Steps) =>
    (steps.byKind.get(kind) ?? []).map(({ checkpoints, status }) => ({ ms: checkpoints.at(-1), status }));
  const measures = {
    "With no change": after("A command that changes nothing"),
    "With one changed file": after("A command that changes a file"),
    "After a file tool": after("`write_file`"),
    "The folder's first": ({ first }: Steps) => [{ ms: first.checkpoints[0], status: first.status }],
  };
  const cells = (times: { ms: number | undefined; status: number }[]) => [
    median(times.map(({ ms }) => ms ?? Number.NaN)),
    median(times.map(({ ms, status }) => (ms ?? Number.NaN) / status)),
  ];
  report(
    "A checkpoint of 50,000 files, in ms",
    ["Checkpoint", "Shared folder", "Against `git status`", "Checkout", "Against `git status`"],
    Object.entries(measures).map(([name, timesIn]) => [name, ...places.flatMap((steps) => cells(timesIn(steps)))]),
  );
}

function reportSteps(title: string, places: Steps[]): void {
  const cells = (steps: Step[]) => [
    median(steps.map(({ ms }) => ms)),
    median(steps.map(({ git }) => git.length)),
    median(steps.map(({ stalls }) => Math.max(0, ...stalls))),
  ];
  report(
    title,
    [
      "A step that calls",
      ...["Shared folder", "Checkout"].flatMap((place) => [place, "Git commands", "Longest stall"]),
    ],
    KINDS.map((kind) => [kind, ...places.flatMap(({ byKind }) => cells(byKind.get(kind) ?? []))]),
  );
}

/** Measures checkpoints, and the whole steps that they are part of. */
export async function benchSteps(rig: Rig): Promise<void> {
  const inBothPlaces = async (size: Size) => [
    await measureSteps(rig, size, undefined),
    await measureSteps(rig, size, "worktree"),
  ];
  reportSteps("A whole step at 100 files, in ms", await inBothPlaces("small"));
  const large = await inBothPlaces("large");
  reportSteps("A whole step at 50,000 files, in ms", large);
  reportCheckpoints(large);
}
