import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import type { Task } from "@/server/core/shapes";
import { acpAgents } from "@/test/support/acp";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const FORMATS = ["openai-compatible", "anthropic", "openai", "google"];

const rig = sharedRig({
  config: (base_url) => ({
    providers: {
      ...Object.fromEntries(FORMATS.map((type) => [type, { type, base_url }])),
      test: { type: "openai-compatible", base_url },
      small: { type: "openai-compatible", base_url, context_window: 12_000 },
    },
  }),
  moreAgents: acpAgents({ outside: ["loads"] }),
});

const NO_CREDIT: Reply = { refuse: { status: 402, message: "Out of credit" } };

const edit = async (task: ScriptedTask, body: object) => rig.ok<Task>("PATCH", await task.path(), body);

describe("retry", () => {
  test("makes the failed request again, with no new message", async () => {
    const task = await rig.start([{ calls: [noopCall] }, NO_CREDIT]);
    await task.reach("failed");
    expect(await task.control("retry")).toMatchObject({ error: null });
    expect((await task.last()).items).toEqual((await task.request(2)).items);
    expect(await task.messages()).toEqual([]);
  });

  test("sends copies of what that failure left undelivered, and the originals keep their receipts", async () => {
    const gate = new Gate();
    const child = rig.plan([{ calls: [ask("Go?")] }, NO_CREDIT, NO_CREDIT]);
    const parent = await rig.start([{ calls: [child.spawn("async")] }, { calls: [noopCall], gate }]);
    await child.question();
    await child.send("First.");
    await child.send("Afterwards.", "after_turn");
    await child.answer({ text: "Go." });
    for (let retries = 0; retries < 2; retries += 1) {
      await child.reach("failed");
      await child.control("retry");
    }
    const last = await child.last();
    expect([last.count("First."), last.count("Afterwards.")]).toEqual([1, 1]);
    const failed = ["undelivered", "undelivered"];
    expect((await child.messages()).map(({ status }) => status)).toEqual([
      ...failed,
      ...failed,
      "delivered",
      "delivered",
    ]);

    gate.open();
    const outcome = (await parent.last()).userText.split("completed]").at(-1);
    expect(outcome).toContain("told it]\nFirst.");
    expect(outcome).not.toContain("never read");
    const id = await child.id();
    const done = (await rig.list<AuditEntry>("/audit"))
      .filter(({ taskId }) => taskId === id)
      .map(({ action }) => action);
    expect(done.filter((action) => action !== "question.answered").toSorted()).toEqual([
      "message.sent",
      "message.sent",
      "task.retried",
      "task.retried",
    ]);
  });

  test("is refused for a task that has not failed", async () => {
    const task = await rig.start([{ calls: [ask("Go?")] }]);
    await task.question();
    expect(await rig.refusal("POST", await task.path("/retry"))).toBe("409 task_live");
    await task.control("cancel");
    await task.reach("cancelled");
    expect(await rig.refusal("POST", await task.path("/retry"))).toBe("409 task_finished");
    expect(await rig.refusal("POST", "/tasks/absent/retry")).toBe("404 not_found");
  });

  test("starts an ACP agent again, on its job", async () => {
    const task = await rig.start([NO_CREDIT], { agent: "outside" });
    await task.reach("failed");
    await task.control("retry");
    expect((await task.last()).count(task.prompt)).toBe(1);
  });

  test("names a configuration file that no longer loads", async () => {
    const task = await rig.start([NO_CREDIT]);
    await task.reach("failed");
    const good = readFileSync(join(rig.folder, "tiller.yaml"), "utf8");
    rig.write("tiller.yaml", "providers: [");
    await task.control("retry").finally(() => rig.write("tiller.yaml", good));
    expect(await task.events()).toContainEqual(
      expect.objectContaining({ type: "warning.reported", text: expect.stringContaining("tiller.yaml") }),
    );
  });
});

describe("a change of model", () => {
  const models = FORMATS.map((type) => `${type}:${type === "google" ? "gemini-3-" : ""}model`);
  const pairs = models.flatMap((from) => models.map((to) => [`${from}-a`, `${to}-b`]));

  test.each(pairs)(
    "from %s to %s keeps the history, less the reasoning, also across a second change",
    async (from, to) => {
      const thinking = { reasoning: "A secret plan.", calls: [noopCall] };
      const task = await rig.start([thinking, thinking, NO_CREDIT, thinking, NO_CREDIT], { model: from });
      for (const model of [to, from]) {
        await task.reach("failed");
        await edit(task, { model });
        await task.control("retry");
      }
      const last = await task.last();
      expect(last.results).toHaveLength(3);
      for (const request of [await task.request(4), last])
        expect(JSON.stringify(request.body)).not.toContain("A secret plan.");
    },
  );

  test("during a request applies from the next one, and to later subagents", async () => {
    const gate = new Gate();
    const child = rig.plan();
    const task = await rig.start([{ reasoning: "Mine.", calls: [child.spawn("sync")], gate }], {
      model: "anthropic:first",
    });
    await gate.reached;
    expect((await edit(task, { model: "test:second" })).model).toBe("test:second");
    gate.open();
    const last = await task.last();
    expect([...task.requests, ...child.requests].map(({ body }) => body.model)).toEqual(["first", "second", "second"]);
    expect(JSON.stringify(last.body)).not.toContain("Mine.");
  });

  test("ends the wait for the model before it", async () => {
    const task = await rig.start([{ refuse: { status: 429, headers: { "retry-after": "500" } } }], {
      model: "google:busy",
    });
    const waiting = await task.waitsWith(/Will retry/);
    expect(Date.parse(waiting.activity.until ?? "") - Date.now()).toBeGreaterThan(400_000);
    await edit(task, { model: "test:scripted" });
    expect((await task.reach("completed")).usage.costUsd).toBeCloseTo(0.012);
  });

  test("is tried although the request in flight fails", async () => {
    const gate = new Gate();
    const task = await rig.start([() => gate.pass().then(() => NO_CREDIT)]);
    await gate.reached;
    await edit(task, { model: "test:second" });
    gate.open();
    expect((await task.last()).body.model).toBe("second");
  });

  test("to a smaller window brings a summary, and shortens what is unread", async () => {
    const tool = rig.lab.gate("x".repeat(45_000));
    const task = await rig.start([{ calls: [noopCall] }, { calls: [tool.call] }, NO_CREDIT, { text: "A summary." }]);
    tool.open();
    await task.reach("failed");
    await edit(task, { model: "small:any" });
    await task.control("retry");
    const last = await task.last();
    expect(last.count("A summary.")).toBe(1);
    expect(last.results).toEqual([expect.stringMatching(/^x{1000,12000}\n\[Cut here/)]);
  });

  test("to a smaller window also shortens the latest call, which no summary takes", async () => {
    const long: Reply = { calls: [["check_task", { task_id: "x".repeat(60_000) }]] };
    const task = await rig.start([long, NO_CREDIT]);
    await task.reach("failed");
    await edit(task, { model: "small:any" });
    await task.control("retry");
    const last = await task.last();
    expect(JSON.stringify(last.items)).toMatch(/task_id.{1,9}x{1000,12000}.{1,9}Cut here/);
    expect(last.results).toHaveLength(1);
  });

  test("that cannot work is refused, and the name with it", async () => {
    const limited = await rig.start([], { limits: { maxCostUsd: 5 } });
    const outside = await rig.start([], { agent: "outside" });
    const refusal = async (task: ScriptedTask, model: string) =>
      rig.refusal("PATCH", await task.path(), { model, name: "New" });
    expect(await refusal(limited, "absent:model")).toBe("400 invalid_input");
    expect(await refusal(limited, "test:unpriced")).toBe("400 invalid_input");
    expect(await refusal(outside, "test:scripted")).toBe("409 unsupported");
    expect([await limited.task(), await outside.task()]).toMatchObject([
      { name: null, model: "test:scripted" },
      { name: null },
    ]);
  });
});

test("a renamed subagent is found by search, and by its parent under either name", async () => {
  const gate = new Gate();
  const child = rig.plan([{ text: "The findings.", gate }]);
  const sibling = rig.plan();
  const parent = await rig.start([
    { calls: [child.spawn("async"), sibling.spawn("sync")] },
    { calls: [["wait_tasks", { task_ids: [child.key] }]] },
    { calls: [["check_task", { task_id: "Wombat audit" }]] },
  ]);
  await parent.request(2);
  for (const [name, refusal] of [
    [sibling.key, "409 id_conflict"],
    ["\u001B[2J", "400 invalid_input"],
  ])
    expect(await rig.refusal("PATCH", await child.path(), { name })).toBe(refusal);
  expect((await edit(child, { name: "Wombat audit" })).name).toBe("Wombat audit");
  gate.open();
  expect((await parent.last()).results.slice(2)).toEqual(Array(2).fill(expect.stringContaining("The findings.")));
  expect(await rig.list("/search?q=wombat")).toContainEqual(expect.objectContaining({ taskId: await child.id() }));
  expect((await edit(child, { name: null })).name).toBeNull();
});
