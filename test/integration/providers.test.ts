import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Gate, until } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import { ask, noopCall } from "@/test/support/rig";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const KEY = "dummy-provider-key-0123456789";

const rig = sharedRig({
  env: { DUMMY_KEY: KEY },
  config: (url) => ({
    providers: {
      test: { type: "openai-compatible", base_url: url, api_key_env: "DUMMY_KEY" },
      hasty: { type: "openai-compatible", base_url: url, silence_timeout_seconds: 0.2 },
      ...Object.fromEntries(
        ["anthropic", "openai", "google"].map((type) => [type, { type, base_url: url, api_key_env: "DUMMY_KEY" }]),
      ),
    },
  }),
});

describe.each([
  { model: "anthropic:claude-sonnet-4-5", signed: "reasoning", cost: 0.003024 },
  { model: "openai:gpt-5", signed: "reasoning", cost: 0.0012675 },
  { model: "google:gemini-3-pro-preview", signed: "call", cost: 0.00202 },
  { model: "test:scripted", signed: undefined, cost: 1 },
])("$model", ({ model, signed, cost }) => {
  test("messages follow every result, and signed reasoning goes back unchanged, across a restart", async () => {
    const one = rig.lab.gate("First.");
    const two = rig.lab.gate("Second.");
    const script = [
      { reasoning: "I should look twice.", text: "Looking.", calls: [one.call, two.call] },
      { reasoning: "Now I should ask.", text: "Asking.", calls: [ask("Go on?")] },
    ];
    const task = await rig.start(script, { model });
    await Promise.all([one.reached, two.reached]);
    await task.send("Only packages/api.");
    two.open();
    await task.send("Five are enough.");
    one.open();
    await task.question();
    await rig.restart();
    await task.answer({ text: "Yes." });

    const second = await task.request(2);
    const third = await task.last();
    expect(second.items.map(({ kind }) => kind)).toEqual([
      "user",
      "reasoning",
      "assistant",
      "call",
      "call",
      "result",
      "result",
      "user",
    ]);
    expect(second.results).toEqual(["First.", "Second."]);
    expect(second.texts("user")[1]).toMatch(/Only packages\/api\.[^]*Five are enough\./);
    expect(third.items.slice(0, second.items.length)).toEqual(second.items);
    expect(third.texts("reasoning")).toEqual(["I should look twice.", "Now I should ask."]);
    expect(third.items.filter((item) => "signature" in item && item.signature).map(({ kind }) => kind)).toEqual(
      signed ? [signed, signed] : [],
    );
    expect(Object.values(third.headers).join()).toContain(KEY);
    expect(await task.receipts()).toEqual(["delivered in 2", "delivered in 2"]);
  });

  test("an interrupted reply leaves a history that the provider takes", async () => {
    const task = await rig.start(
      [
        { reasoning: "Hm.", calls: [noopCall] },
        { reasoning: "Next.", text: ["Half ", "of it"], gate: new Gate() },
      ],
      { model },
    );
    await rig.watchDraft(task, "Half ");
    await task.send("Change course.", "now");
    expect((await task.last()).items.slice(-2).map(({ kind }) => kind)).toEqual(["assistant", "user"]);
  });

  test("usage and cost are recorded", async () => {
    const { usage } = await (await rig.start([{ tokens: 1000 }], { model })).reach("completed");
    expect(usage).toEqual({ inputTokens: 998, outputTokens: 2, costUsd: expect.closeTo(cost, 8) });
  });

  test("a stream that stops early is tried again, and never taken for a reply", async () => {
    const task = await rig.start(
      [{ text: "Lost", drop: "socket" }, { text: "Lost", drop: "quietly" }, { text: "Whole." }],
      { model },
    );
    expect(await task.reach("completed")).toMatchObject({ result: "Whole.", step: 1 });
  });

  test("a refusal fails the task with what to do, and without the key", async () => {
    const task = await rig.start([{ refuse: { status: 401, message: `Incorrect key ${KEY}` } }], { model });
    expect((await task.reach("failed")).error).toBe(
      `${model} answered 401: Incorrect key [masked]. Check the key in DUMMY_KEY.`,
    );
    expect(task.requests).toHaveLength(1);
  });

  test("a reply that is cut off is not passed off as a result", async () => {
    const task = await rig.start([{ text: "The answer is", truncated: true }], { model });
    expect(await task.reach("failed")).toMatchObject({ result: null, error: expect.stringContaining("cut off") });
  });
});

test("Anthropic is asked to cache the prompt", async () => {
  const task = await rig.start([], { model: "anthropic:claude-sonnet-4-5" });
  expect((await task.last()).body.cache_control).toEqual({ type: "ephemeral" });
});

test("a model of unknown price has no cost, even under a hosted model's name", async () => {
  expect((await (await rig.start([], { model: "test:gpt-5" })).reach("completed")).usage.costUsd).toBeNull();
});

test("Mistral's models get an assistant turn between a result and a message", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }], { model: "test:devstral-small" });
  await tool.reached;
  await task.send("Faster.");
  tool.open();
  expect((await task.last()).items.slice(-3).map(({ kind }) => kind)).toEqual(["result", "assistant", "user"]);
});

test("408 and 5xx are retried three times, and then the task fails", async () => {
  const task = await rig.start([408, 500, 502, 504].map((status) => ({ refuse: { status } })));
  expect((await task.reach("failed")).error).toMatch(/answered 504: Scripted refusal\. Tried 4 times\./);
  expect((await task.events()).filter(({ type }) => type === "request.failed")).toHaveLength(3);
});

test("Retry-After is honoured, the wait shows, and a message sent meanwhile joins the next attempt", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([
    { calls: [tool.call] },
    { refuse: { status: 429, headers: { "retry-after": "600" } } },
  ]);
  await tool.reached;
  await task.send("First.");
  tool.open();
  expect((await task.waitsWith(/Will retry.*429/)).status).toBe("running");
  const failure = (await task.events()).find((event) => event.type === "request.failed");
  expect(Date.parse(failure?.retryAt ?? "") - Date.parse(failure?.at ?? "")).toBe(600_000);
  expect(await task.receipts()).toEqual(["sent in 2"]);
  await task.send("Second.", "now");
  const last = await task.last();
  expect([last.count("First."), last.count("Second.")]).toEqual([1, 1]);
  expect(await task.receipts()).toEqual(["delivered in 2", "delivered in 2"]);
});

test("text that is still held in a batch is kept when its stream is cancelled", async () => {
  const sent = new Gate();
  const server = await listen(async (_, response) => {
    for (const content of ["First, ", "second."]) {
      await new Promise((done) =>
        response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`, done),
      );
      await sent.pass();
    }
  });
  onTestFinished(() => server.close());
  const own = await ownRig({
    config: () => ({ providers: { test: { type: "openai-compatible", base_url: server.url } } }),
  });
  const task = await own.start();
  await own.watchDraft(task, "First, ");
  sent.open();
  await until("the second chunk", () => sent.arrivals === 2);
  await task.control("cancel");
  await task.reach("cancelled");
  expect(await task.events()).toContainEqual(
    expect.objectContaining({ type: "reply.interrupted", text: "First, second." }),
  );
});

test("a provider that is down fails the task with its address", async () => {
  const gone = await listen(async () => {});
  gone.close();
  const own = await ownRig({
    config: () => ({ providers: { test: { type: "openai-compatible", base_url: gone.url } } }),
  });
  expect((await (await own.start()).reach("failed")).error).toMatch(
    new RegExp(`ECONNREFUSED.*Tried 4 times\\. Check that ${gone.url} is up`),
  );
});

test("a stream that goes silent is tried again", async () => {
  const task = await rig.start([{ gate: new Gate() }], { model: "hasty:scripted" });
  await task.reach("completed");
  expect(await task.events()).toContainEqual(
    expect.objectContaining({ type: "request.failed", error: expect.stringContaining("went silent") }),
  );
});

test("malformed arguments, an unknown tool and a blank reply each leave a usable history", async () => {
  const gate = new Gate();
  const task = await rig.start([
    { calls: [["grep", '{"pattern": '], ["no such tool!"], ["grep", { pattern: 7 }]] },
    { text: " ", gate },
  ]);
  await gate.reached;
  await task.send("Say something.");
  gate.open();
  expect((await task.last()).results).toEqual([
    expect.stringContaining("not a JSON object"),
    expect.stringContaining("There is no tool no_such_tool_"),
    expect.stringContaining("Invalid arguments. pattern"),
  ]);
});

test("a key in a tool's output reaches neither the model nor the database", async () => {
  const tool = rig.lab.gate(`key=${KEY}`);
  tool.open();
  expect((await (await rig.start([{ calls: [tool.call] }])).last()).results).toEqual(["key=[masked]"]);
  const data = join(rig.folder, ".tiller");
  for (const file of readdirSync(data)) expect(readFileSync(join(data, file)).includes(KEY)).toBe(false);
  expect(JSON.stringify(await rig.ok("GET", "/setup")) + rig.server.output).not.toContain(KEY);
});

test("a provider is contacted only when someone asks", async () => {
  await rig.ok("POST", "/setup/reload");
  expect(rig.model.listings).toBe(0);
  expect(await rig.ok("POST", "/providers/test/check")).toEqual({ models: ["scripted", "listed"] });
});
