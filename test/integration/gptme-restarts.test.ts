import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
// oxlint-disable-next-line no-restricted-imports -- the span over which an idle server's processor time is measured
import { setTimeout as sleep } from "node:timers/promises";
import pidusage from "pidusage";
import { expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import { Folder, line, promptsIn, WATCHING } from "@/test/support/gptme-folder";
import { ROOT } from "@/test/support/process";
import { ownRig } from "@/test/support/use-rig";

test("killed around each commit, the server neither loses nor doubles a message or a step", async () => {
  const env = { NODE_OPTIONS: `--import=${JSON.stringify(join(ROOT, "test/support/fault-points.js"))}` };
  const own = await ownRig({ ...WATCHING, env });
  const folder = new Folder(own);
  await folder.scripted.id();
  const points = [
    "after message.handed",
    "before agent.linked",
    "after agent.linked",
    "before step.opened",
    "after step.opened",
  ];
  for (const point of points) {
    own.write("armed", point);
    await folder.scripted.send(point).catch(() => {});
    if (point.endsWith("step.opened")) await folder.drain();
    await until("the crash", () => own.server.child?.signalCode);
    await own.server.start();
    // The second message passes through the queue after any repeat of the first would have.
    await folder.scripted.send("Marker");
    await until("the marker", () => folder.read("prompt-queue.jsonl").includes("Marker"));
    await folder.drain();
    await folder.say(point);
  }
  expect(await folder.scripted.receipts()).toEqual(
    points.flatMap((_, index) => Array(2).fill(`delivered in ${index + 1}`)),
  );
  expect(await folder.transcript()).toEqual(points.map((point) => `text: ${point}`));
});

test("what happened while the server was down shows after it, and a record that gptme holds is not repeated", async () => {
  const own = await ownRig(WATCHING);
  const parent = new Folder(own);
  await parent.scripted.send("Held in memory", "after_turn");
  const [record] = await parent.queued();
  await parent.say("One");
  await own.server.stop("SIGTERM");
  rmSync(join(parent.path, "prompt-queue.jsonl"));
  const child = new Folder(own, { parent });
  child.complete("Unseen");
  parent.append(line("assistant", "Two"));
  await own.server.start();
  expect(await child.scripted.reach("completed")).toMatchObject({
    parentId: await parent.scripted.id(),
    result: "Unseen",
  });
  expect(parent.read("prompt-queue.jsonl")).toBe("");
  parent.append(line("user", record?.content ?? ""));
  await parent.say("Three");
  expect(await parent.scripted.receipts()).toEqual(["delivered in 3"]);
  expect(await parent.transcript()).toEqual(["text: One", "text: Two", "text: Three"]);
});

test("a deleted run stays deleted, until its conversation is resumed", async () => {
  const own = await ownRig(WATCHING);
  const bystander = new Folder(own);
  const parent = new Folder(own);
  await bystander.scripted.id();
  const child = new Folder(own, { parent });
  await child.scripted.id();
  for (const each of [child, parent]) each.complete();
  await parent.scripted.reach("completed");
  await own.ok("DELETE", await parent.scripted.path());
  parent.append(line("system", "A late hook's note"));
  expect(await promptsIn(own)).toEqual([bystander.scripted.prompt]);
  await own.restart();
  expect(
    (await promptsIn(own)).filter((each) => [parent, child].some(({ scripted }) => scripted.prompt === each)),
  ).toEqual([]);
  parent.open();
  parent.append(line("user", "Again"));
  expect(await promptsIn(own)).toContain(parent.scripted.prompt);
});

test("without the setting, the tasks that were live end with the reason, and gptme is left alone", async () => {
  const own = await ownRig(WATCHING);
  const parent = new Folder(own);
  const child = new Folder(own, { parent });
  await child.scripted.id();
  own.write("tiller.yaml", "{}");
  await own.restart();
  expect((await parent.scripted.reach("failed")).error).toMatch(/no longer watches/);
  await until("the child to end", async () => /failed|cancelled/.test((await child.scripted.task()).status));
  expect(child.read("control.jsonl")).toBe("");
});

test("3,000 old conversations are no tasks and cost next to nothing, and one that is resumed is found", async () => {
  const own = await ownRig(WATCHING);
  const measure = async () => {
    await own.server.stop("SIGTERM");
    const began = performance.now();
    await own.server.start();
    const startMs = performance.now() - began;
    await promptsIn(own);
    const cpu = async () => (await pidusage(own.server.child?.pid ?? 0)).ctime;
    const before = await cpu();
    await sleep(3000);
    return { startMs, idleMs: (await cpu()) - before };
  };
  const empty = await measure();
  await own.server.stop("SIGTERM");
  const oldest = new Folder(own);
  oldest.complete();
  utimesSync(join(oldest.path, "conversation.jsonl"), 1, 1);
  for (let number = 0; number < 3000; number += 1) {
    const folder = join(own.folder, `logs/old-${number}`);
    mkdirSync(folder);
    writeFileSync(join(folder, "conversation.jsonl"), line("user", "Old"));
    writeFileSync(join(folder, ".lock"), "1");
  }
  const full = await measure();
  expect(full.startMs).toBeLessThan(empty.startMs * 2 + 1000);
  expect(full.idleMs).toBeLessThan(empty.idleMs + 150);
  expect((await promptsIn(own)).filter((prompt) => ["Old", oldest.scripted.prompt].includes(prompt))).toEqual([]);
  oldest.open();
  oldest.append(line("user", "Again"));
  await until(
    "the oldest",
    async () => (await own.list<Task>("/tasks")).some(({ prompt }) => prompt === oldest.scripted.prompt),
    40,
  );
}, 120_000);
