import { attach, type AttachOptions } from "tiller-client";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "@/test/support/attached/launch";
import { until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import type { Rig } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

function attachTo(rig: Rig, options: Partial<AttachOptions> = {}) {
  const seen = rig.plan();
  const warnings = [] as string[];
  const place = {
    url: rig.server.url,
    token: TOKEN,
    patienceMs: 20_000,
    onWarning: (text: string) => void warnings.push(text),
  };
  return { task: attach({ agent: "mine", prompt: seen.prompt, ...place, ...options }), seen, warnings };
}

function freeze({ server: { child } }: Rig): () => void {
  const thaw = () => void child?.kill("SIGCONT");
  child?.kill("SIGSTOP");
  onTestFinished(thaw);
  return thaw;
}

const crashes = Array.from({ length: 10 }, () => ({ calls: [["crash"] as [string]] }));

test("a hung Tiller holds the agent up once, and does not keep its process", async () => {
  const rig = await ownRig();
  const task = rig.plan(crashes);
  freeze(rig);
  const { exit } = await launch(rig, "loop", task, { attach: { patienceMs: 1000 } });
  expect(await exit).toEqual({ stdout: "Done.", stderr: expect.stringMatching(/^.*does not reply.*$/), exitCode: 0 });
  expect(performance.now() - (await task.request(1)).at).toBeLessThan(5000);
});

test("a refused token is said once, and the agent works", async () => {
  const rig = await ownRig();
  const { exit } = await launch(rig, "loop", rig.plan(crashes), { env: { TILLER_TOKEN: "wrong" } });
  expect(await exit).toEqual({
    stdout: "Done.",
    stderr: expect.stringMatching(/^.*check TILLER_TOKEN.*$/),
    exitCode: 0,
  });
});

test("a token for attaching is enough", async () => {
  const rig = await ownRig();
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "mine", scope: "attach" });
  const { task, seen, warnings } = attachTo(rig, { token });
  const answer = task.ask("Go?");
  await seen.answer({ text: "Go." });
  expect([await answer, await task.finish("Gone."), warnings]).toEqual(["Go.", true, []]);
  expect((await seen.task()).result).toBe("Gone.");
});

test("after a hang it catches up, and reads the message that was handed to a request that it gave up on", async () => {
  const rig = await ownRig();
  const { task, seen } = attachTo(rig, { patienceMs: 500 });
  await seen.send("Only src.");
  const thaw = freeze(rig);
  expect(await task.step()).toEqual([]);
  task.reply({ text: "One." });
  thaw();
  await until("the reply", async () => JSON.stringify(await seen.events()).includes("One."));
  expect(await seen.receipts()).not.toContain("delivered in 1");
  expect(await until("the message", async () => (await task.step())[0])).toMatchObject({ text: "Only src." });
  task.reply({ text: "Two." });
  await task.finish();
  await seen.reach("completed");
  expect(await seen.messages()).toMatchObject([{ status: "delivered" }]);
});

test("a run that began and ended while Tiller was down appears whole, with its child", async () => {
  const rig = await ownRig();
  await rig.server.stop();
  const { task, seen, warnings } = attachTo(rig);
  const child = rig.plan();
  await task.run(async () => {
    await task.step();
    task.reply({ text: "Delegating." });
    await task.call({ ref: "a", tool: "delegate", input: {} }, () =>
      attach({ agent: "helper", prompt: child.prompt }).run((helper) => helper.finish("Found it.")),
    );
    await task.finish("All done.");
  });
  await rig.server.start();
  expect((await seen.reach("completed")).result).toBe("All done.");
  expect(await child.reach("completed")).toMatchObject({ parentId: task.id, result: "Found it." });
  expect(warnings).toHaveLength(1);
});

test("at the buffer's bound old reports give way, but not a receipt's or what was spent", async () => {
  const rig = await ownRig();
  const { task, seen } = attachTo(rig);
  await seen.send("Only src.");
  await task.take();
  await rig.server.stop();
  task.report({ type: "progress", text: "The batch in flight." });
  await task.take();
  task.begin();
  task.reply({ text: "Read it." });
  for (let step = 0; step < 80; step += 1) {
    await task.step();
    task.reply({ text: "x".repeat(300_000), usage: { inputTokens: 1 } });
  }
  await task.fail(new Error("Gave up."));
  await rig.server.start();
  expect((await seen.reach("failed")).usage.inputTokens).toBe(80);
  expect(await seen.receipts()).toEqual(["delivered in 1"]);
  const events = await seen.events();
  expect(events.filter(({ type }) => type === "reply.recorded").length).toBeLessThan(60);
  expect(events).toContainEqual(expect.objectContaining({ text: expect.stringContaining("were dropped") }));
});

test("a report that is bad or huge costs only itself", async () => {
  const { task, seen, warnings } = attachTo(await ownRig());
  const cycle: Record<string, unknown> = { big: 1n };
  cycle.self = cycle;
  task.report({ type: "progress", text: "Before." });
  task.report({ type: "progress", text: "x".repeat(5000) });
  task.report({ type: "plan", entries: [{ text: "x".repeat(9e6), status: "pending" }] });
  await task.call({ ref: "a", tool: "read", input: cycle }, () => "\0".repeat(2e7));
  task.report({ type: "progress", text: "After." });
  await task.finish("Done.");
  const events = await seen.events();
  expect(events.flatMap((event) => (event.type === "progress.reported" ? event.text : []))).toEqual([
    "Before.",
    "After.",
  ]);
  expect(events.filter(({ type }) => type === "call.finished")).toMatchObject([{ outcome: "ok" }]);
  expect([(await seen.task()).result, warnings.map((text) => /"(\w+)"/.exec(text)?.[1])]).toEqual([
    "Done.",
    ["progress", "plan"],
  ]);
});

test("a request that is made again delivers its message then, and finishing after a failed one never does", async () => {
  const { task, seen } = attachTo(await ownRig());
  await seen.send("First.");
  expect([(await task.step()).length, (await task.step()).length]).toEqual([1, 0]);
  task.reply({ text: "One." });
  await seen.send("Second.");
  await task.step();
  expect(await task.finish()).toBe(true);
  expect((await seen.messages()).map(({ status }) => status)).toEqual(["delivered", "undelivered"]);
});

test("a question and a pause both outlast a restart", async () => {
  const rig = await ownRig();
  const { task, seen } = attachTo(rig);
  const answer = task.ask("Go?");
  await seen.question();
  await rig.restart();
  await seen.answer({ text: "Go." });
  expect([await answer, (await seen.questions()).length]).toEqual(["Go.", 1]);

  await seen.control("pause");
  const step = task.step();
  await seen.reach("paused");
  await until("the agent to hear of it", () => task.paused);
  await rig.restart();
  await seen.send("Only src.");
  await seen.control("resume");
  expect(await step).toMatchObject([{ text: "Only src." }]);
  await task.done();
});

test("a process whose task is taken over says so, and carries on alone", async () => {
  const rig = await ownRig();
  const old = attachTo(rig, { id: "job" });
  await old.task.step();
  const { task } = attachTo(rig, { id: "job" });
  await task.take();
  await old.seen.send("Only src.");
  expect([await old.task.step(), await old.task.finish(), old.warnings.length]).toEqual([[], true, 1]);
  expect(await task.step()).toHaveLength(1);
  await task.done();
});
