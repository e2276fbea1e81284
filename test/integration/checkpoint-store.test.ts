import { existsSync, globSync, readdirSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { after, inTurn, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, editedLines, Folder, patchOf } from "@/test/support/git";
import type { ScriptedCall, Turn } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "ws", permissions: { allow: ["write_file", "shell"] } }),
  files: { "ws/a.txt": "" },
});

const home = new Folder(rig.folder, rig.folder);
const ws = home.at("ws");
const stores = home.at(".tiller/checkpoints");
const shell = (command: string): ScriptedCall => ["shell", { command }];

/** A command that is known to only read would take no checkpoint. */
const changesNothing = shell("mkdir -p .");

async function run(script: Turn[]): Promise<ScriptedTask> {
  const task = await rig.start(script);
  await task.reach("completed");
  return task;
}

beforeEach(() => void ws.reset());

test("a store that has lost its objects starts afresh", async () => {
  await run(inTurn([write("a.txt", "1\n"), write("lost.txt", "lost\n")]));
  for (const name of readdirSync(stores.path))
    for (const folder of readdirSync(stores.at(`${name}/objects`).path)) stores.remove(`${name}/objects/${folder}`);
  await rig.restart();
  const task = await run(inTurn([changesNothing, shell("echo 2 > a.txt")]));
  expect([editedLines(await patchOf(task)), existsSync(ws.at(".git").path)]).toEqual([["-1", "+2"], false]);
});

test("a call's changes that could not be stored are stored with the next call's", async () => {
  const obstacle = () => stores.at(globSync(`*/tasks/${task.knownId}.*`, { cwd: stores.path })[0] ?? "").at("1.json");
  const task: ScriptedTask = await rig.start([
    { calls: [write("one.txt", "1\n")] },
    after(() => obstacle().reset(), write("two.txt", "2\n")),
    after(() => obstacle().remove("."), write("three.txt", "3\n")),
    {},
  ]);
  await task.reach("completed");
  await rig.restart();
  expect(await changedFiles(task)).toEqual(["added one.txt", "added three.txt", "added two.txt"]);
});

test("what no task's changes need is deleted from a store that has grown, though no run is", async () => {
  const many = Object.fromEntries(Array.from({ length: 2100 }, (_, at) => [`many/${at}`, `${at}\n`]));
  const loose = () => globSync("*/objects/??/*", { cwd: stores.path }).length;
  const batches = Object.values(Object.groupBy(Object.entries(many), (_, at) => at % 5));
  const task = await run([
    ...batches.map((batch) => after(() => ws.put(Object.fromEntries(batch ?? [])), changesNothing)),
    after(() => ws.remove("many"), shell("echo 1 > kept.txt")),
    {},
  ]);
  expect(loose()).toBeGreaterThan(2100);
  await rig.restart();
  await until("the store to shrink", () => loose() < 100);
  expect(editedLines(await patchOf(task))).toEqual(["+1"]);
});
