import { expect, test } from "vitest";
import { FIGURE_NAMES, type SpendFigures } from "@/server/core/spend";
import { BareAgent } from "@/test/support/attached";
import { commandLineOf } from "@/test/support/cli";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { noopCall, type ScriptedTask } from "@/test/support/rig";
import { DOLLAR, spendOf, totalSpend } from "@/test/support/spend";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (url) => {
    const provider = { type: "openai-compatible", base_url: `${url}/v1` };
    const price = { input: 1000, cached_input: 100, output: 1000 };
    return {
      providers: {
        test: provider,
        other: provider,
        free: provider,
        hasty: { ...provider, silence_timeout_seconds: 0.2 },
        small: { ...provider, context_window: 10_000 },
      },
      prices: { "test:*": price, "other:*": price, "hasty:*": price, "small:*": price },
    };
  },
  agents: [{ name: "helper", description: "Helps", tools: [] }],
});

/** What some work adds to the record. */
async function spentBy(work: () => Promise<unknown>): Promise<SpendFigures> {
  const before = await totalSpend(rig);
  await work();
  const added = await totalSpend(rig);
  for (const name of FIGURE_NAMES) added[name] = Number((added[name] - before[name]).toFixed(6));
  return added;
}

const complete = async (script: Reply[], fields?: object) => (await rig.start(script, fields)).reach("completed");

const chargesOf = async (task: ScriptedTask) =>
  (await task.events()).flatMap((event) => (event.type === "request.charged" ? event.usage : []));

const costs = async (by: string) =>
  Object.fromEntries((await spendOf(rig, `by=${by}`)).items.map(({ label, costUsd }) => [label, costUsd]));

test("spend is counted once for a subagent, by each key, and outlasts a rewind and its run", async () => {
  const child = rig.plan([DOLLAR]);
  const parent = await rig.start([
    { ...DOLLAR, calls: [child.spawn("sync", { subagent_type: "helper" })] },
    DOLLAR,
    DOLLAR,
  ]);
  await parent.reach("completed");
  await parent.control("rewind", { step: 2, model: "other:scripted" });
  await parent.request(3);
  await parent.reach("completed");
  await rig.ok("DELETE", await parent.path());

  expect(await costs("model")).toEqual({ "test:scripted": 3, "other:scripted": 1 });
  expect(await costs("agent")).toEqual({ worker: 3, helper: 1 });
  expect(await costs("account")).toEqual({ Owner: 4 });
  expect(await costs("workspace")).toEqual({ [rig.folder]: 4 });
  const { days, items } = await spendOf(rig, "days=3");
  expect([days.length, items[0]?.day]).toEqual([3, days[2]]);
});

test("a reply is put down to the model that gave it, though the task's has changed meanwhile", async () => {
  const gate = new Gate();
  const task = await rig.start([{ ...DOLLAR, gate }], { model: "other:first" });
  await gate.reached;
  await rig.ok("PATCH", await task.path(), { model: "other:second" });
  gate.open();
  await task.reach("completed");
  expect(await costs("model")).toMatchObject({ "other:first": 1 });
});

test("cached input is counted, and a model with no price has only its tokens", async () => {
  const cached = { ...DOLLAR, usage: { prompt_tokens_details: { cached_tokens: 900 } } };
  expect(await spentBy(() => complete([cached]))).toMatchObject({ costUsd: 0.19, inputTokens: 998, cachedTokens: 900 });
  expect(await spentBy(() => complete([DOLLAR], { model: "free:scripted" }))).toMatchObject({
    costUsd: 0,
    unpricedTokens: 1000,
  });
});

test("a summary of the context is counted, with an attempt that was cut off", async () => {
  const script = [{ calls: [noopCall] }, { calls: [noopCall], tokens: 8500 }, { ...DOLLAR, truncated: true }, DOLLAR];
  const spent = await spentBy(() => complete(script, { model: "small:scripted" }));
  expect(spent).toMatchObject({ costUsd: 10.524, estimatedCostUsd: 0 });
});

test.each<[string, (task: ScriptedTask) => Promise<unknown>]>([
  ["a message", (task) => task.send("Stop that.", "now")],
  ["a cancel", (task) => task.control("cancel")],
  ["a rewind", (task) => task.control("rewind", { step: 1 })],
  ["a stop of the server", () => rig.restart("SIGTERM")],
  ["a crash", () => rig.restart("SIGKILL")],
])("a request that %s cuts off is counted once, as an estimate", async (cause, cutOff) => {
  const gate = new Gate();
  const task = rig.plan([{ gate }, DOLLAR]);
  const spent = await spentBy(async () => {
    await rig.ok("POST", "/tasks", { agent: "worker", prompt: task.prompt });
    await gate.reached;
    await cutOff(task);
    await task.reach(cause === "a cancel" ? "cancelled" : "completed");
  });
  const [charge, ...others] = await chargesOf(task);
  const sent = JSON.stringify((await task.request(1)).body).length;
  expect([charge?.estimated, others]).toEqual([true, []]);
  expect((charge?.inputTokens ?? 0) / (sent / 3)).toBeCloseTo(1, 0);
  expect(spent.estimatedCostUsd).toBeCloseTo(charge?.costUsd ?? NaN);
  expect(spent.costUsd - spent.estimatedCostUsd).toBeCloseTo(cause === "a cancel" ? 0 : 1);
  expect((await task.task()).usage).toMatchObject({ costUsd: expect.closeTo(spent.costUsd), estimated: true });
});

test.each([
  ["cancel", {}, "cancelled"],
  ["rewind", { step: 1 }, "completed"],
] as const)("a request that a crash cut off is counted in full before a %s", async (verb, body, status) => {
  const gate = new Gate();
  const task = await rig.start([{ text: "Long. ".repeat(9000), calls: [noopCall] }, { gate }]);
  await gate.reached;
  await task.control("pause");
  await rig.restart("SIGKILL");
  await task.control(verb, body);
  await task.reach(status);
  const sent = JSON.stringify((await task.request(2)).body).length;
  expect((await chargesOf(task)).map(({ inputTokens }) => inputTokens / (sent / 3))).toEqual([expect.closeTo(1, 0)]);
});

test("a broken or silent stream is counted by estimate, and a refused request costs nothing", async () => {
  const refusedInStream: Reply = {
    raw: (response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).end('data: {"error":{"message":"Oops"}}\n\n'),
  };
  const refused = await spentBy(() => complete([{ refuse: { status: 500 } }, refusedInStream, DOLLAR]));
  expect(refused).toMatchObject({ costUsd: 1, estimatedCostUsd: 0 });

  const task = await rig.start([{ drop: "socket" }, { gate: new Gate() }, { raw: () => {} }], { model: "hasty:a" });
  await task.reach("completed");
  const charges = await chargesOf(task);
  expect(charges.map(({ estimated, outputTokens }) => [estimated, outputTokens > 0])).toEqual([
    [true, true],
    [true, true],
    [true, false],
  ]);
});

test("an estimate takes as much of the input to be cached as the request before it had", async () => {
  const cached = { calls: [noopCall], tokens: 1002, usage: { prompt_tokens_details: { cached_tokens: 900 } } };
  const task = await rig.start([cached, { drop: "socket" }]);
  await task.reach("completed");
  const [charge] = await chargesOf(task);
  expect((charge?.cachedTokens ?? 0) / (charge?.inputTokens ?? 0)).toBeCloseTo(0.9);
});

test("the command line marks an estimate, and shows a name whole and as text", async () => {
  const model = `other:${"long/".repeat(14)}end`;
  await complete([{ drop: "socket" }], { model });
  await new BareAgent(rig)
    .register({ model: "red\u001B[31m\nToday: $0.00" })
    .then((agent) => agent.report([{ type: "usage", usage: { inputTokens: 1, outputTokens: 1, costUsd: 1 } }]));
  const { stdout } = await commandLineOf(rig)(["spend"]);
  expect(stdout).toContain(model);
  expect(stdout).not.toContain("\u001B");
  expect(stdout.match(/^Today: ./gm)).toEqual(["Today: ~"]);
});

test("a private run's spend shows only to its account and the owners, also by token and once deleted", async () => {
  const [author, other] = await Promise.all([join(rig, "Author", "operator"), join(rig, "Other", "operator")]);
  const before = await Promise.all(["model", "agent", "account", "workspace"].map((by) => spendOf(other, `by=${by}`)));
  const task = await author.start([DOLLAR], { private: true, model: "other:secret" });
  await task.reach("completed");
  await author.ok("DELETE", await task.path());

  for (const [index, by] of ["model", "agent", "account", "workspace"].entries())
    expect(await spendOf(other, `by=${by}`)).toEqual(before[index]);
  for (const reader of [author, rig])
    expect((await spendOf(reader, "by=account")).items).toContainEqual(
      expect.objectContaining({ key: author.id, label: "Author", costUsd: 1 }),
    );

  await rig.ok("PATCH", `/people/${other.id}`, { role: "owner" });
  const script = await other.withNewToken();
  expect(await totalSpend(script)).toEqual(await totalSpend(rig));
  await rig.ok("PATCH", `/people/${other.id}`, { role: "operator" });
  expect(await spendOf(script)).toEqual(before[0]);
});

test.each(["days=0", "days=367", "days=many", "by=colour"])("%s is refused", async (query) => {
  expect(await rig.refusal("GET", `/spend?${query}`)).toBe("400 invalid_input");
});
