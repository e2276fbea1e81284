import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import type { Reply, Request } from "@/test/support/model";
import { ask, noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (base_url) => ({
    providers: {
      test: { type: "openai-compatible", base_url },
      small: { type: "openai-compatible", base_url, context_window: 16_384 },
      tiny: { type: "openai-compatible", base_url, context_window: 3000 },
      anthropic: { type: "anthropic", base_url, context_window: 10_000 },
    },
  }),
});

const isSummary = (request: Request) => request.system.startsWith("You summarise");
const tooLong: Reply = { refuse: { status: 400, message: "This model's maximum context length is 8192 tokens" } };

test("a filling context is compacted: people's words survive whole, and only a new message comes last", async () => {
  const first = rig.lab.gate("A long listing.");
  const second = rig.lab.gate("Another listing.");
  const task = await rig.start(
    [
      { reasoning: "Look.", calls: [first.call, ask("Which year?")] },
      { reasoning: "Look more.", calls: [second.call], tokens: 8500 },
      { text: "Listed twice; the rename is done.", tokens: 3000 },
      { reasoning: "Afresh.", calls: [ask("Finish?")] },
    ],
    { model: "anthropic:claude-sonnet-4-5" },
  );
  await task.answer({ text: "Only  2026." });
  await task.send("Never touch  legacy/.\nRename the module.");
  first.open();
  await second.reached;
  await task.send("Now list the tests.");
  second.open();

  const summary = await task.request(3);
  const after = await task.request(4);
  expect([isSummary(summary), summary.tools, summary.count("Another listing.")]).toEqual([true, [], 0]);
  expect([summary.count("A long listing."), after.results]).toEqual([1, ["Another listing."]]);
  const [prompt, carried, carryOn, newest] = after.texts("user");
  expect(carryOn).toContain("Carry on");
  expect(prompt).toBe(task.prompt);
  expect(carried).toMatch(/Never touch {2}legacy\/\.\nRename the module\.[^]*Only {2}2026\.[^]*the rename is done\./);
  expect([newest, after.count("Now list the tests."), after.count("A long listing.")]).toEqual([
    expect.stringMatching(/Now list the tests\.$/),
    1,
    0,
  ]);

  await task.question();
  await rig.restart();
  await task.answer({ text: "Yes." });
  expect((await task.last()).items.slice(0, after.items.length)).toEqual(after.items);
  expect((await task.events()).filter(({ type }) => type === "history.compacted")).toHaveLength(1);
  const { usage, step } = await task.task();
  expect([usage.inputTokens + usage.outputTokens, step]).toEqual([8500 + 3000 + 3 * 12, 4]);
});

const sizeOf = (request: Request) => JSON.stringify(request.items).length;

/** As a provider would count them, at four characters a token. */
const tokensIn = (request: Request) => Math.ceil(JSON.stringify(request.body).length / 4);

function openGate(output: string) {
  const gate = rig.lab.gate(output);
  gate.open();
  return gate.call;
}

test("where the window is unknown, a refusal brings a summary of what was read, and shortens what was not", async () => {
  const calls = [openGate("a".repeat(9000)), openGate("b".repeat(40_000)), openGate("c".repeat(40_000))];
  let step = 0;
  const task = await rig.start((request) => {
    if (sizeOf(request) > 15_000) return tooLong;
    return isSummary(request) ? { text: "A summary." } : { calls: calls.slice(step, (step += 1)) };
  });
  await task.reach("completed");
  const accepted = task.requests.filter((request) => sizeOf(request) <= 15_000);
  const seen = accepted.map((request) =>
    isSummary(request) ? "summary" : request.results.map(([first]) => first).join(),
  );
  expect(seen).toEqual(["", "a", "summary", "b", "summary", "c"]);
  expect(accepted.at(-1)?.results[0]).toContain("Cut here");
});

test("a prompt that can never fit fails the task, after one summary at most", async () => {
  const task = await rig.start((request) =>
    isSummary(request) ? { text: "Brief." } : request.number <= 2 ? { calls: [noopCall] } : tooLong,
  );
  expect((await task.reach("failed")).error).toContain("Use a model with a larger context");
  expect(task.requests.map(isSummary)).toEqual([false, false, false, true, false]);
});

test("a 16k model works as general through many large files, and reads each before it is summarised", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `file${index}.py`);
  for (const name of names) rig.write(name, `# ${name}\n${"price = lookup(item) * rate\n".repeat(3000)}`);
  let step = 0;
  const task = await rig.start(
    (request) => {
      const tokens = tokensIn(request);
      if (isSummary(request)) return { text: "I have read some files.", tokens };
      const paths = names.slice(step * 2, (step += 1) * 2);
      return { calls: paths.map((path) => ["read_file", { path }]), tokens };
    },
    { agent: "general", model: "small:any" },
  );
  await task.reach("completed");
  const steps = task.requests.filter((request) => !isSummary(request));
  expect(steps).toHaveLength(5);
  expect(steps.length).toBeLessThan(task.requests.length);
  expect(Math.max(...task.requests.map(tokensIn))).toBeLessThan(16_384);
  expect(names.filter((name) => !steps.some((request) => request.results.join().includes(`# ${name}`)))).toEqual([]);
});

test("a summary that frees no room is not repeated, and the task goes on once the window is corrected", async () => {
  let steps = 0;
  const task = await rig.start(
    (request) => ({ calls: isSummary(request) || (steps += 1) > 6 ? [] : [noopCall], tokens: tokensIn(request) }),
    { model: "tiny:any" },
  );
  expect((await task.reach("failed")).error).toMatch(/3,000-token context of tiny:any is full.*context_window/);
  expect(task.requests.filter(isSummary)).toHaveLength(1);

  const path = join(rig.folder, "tiller.yaml");
  rig.write("tiller.yaml", readFileSync(path, "utf8").replace('"context_window":3000', '"context_window":32000'));
  await task.control("retry");
  expect((await task.reach("completed")).contextWindow).toBe(32_000);
  expect(task.requests.filter(isSummary)).toHaveLength(1);
});

test("a summary that was cut off is not used", async () => {
  const task = await rig.start([
    { calls: [noopCall] },
    { calls: [noopCall] },
    tooLong,
    { text: "I was about", truncated: true },
    { text: "The whole summary." },
  ]);
  const last = await task.last();
  expect([last.count("I was about"), last.count("The whole summary.")]).toEqual([0, 1]);
});

test("a parent with a small window gets a long outcome in parts", async () => {
  const report = Array.from({ length: 3000 }, (_, index) => `<${index}>`).join(" ");
  const child = rig.plan([{ text: report }]);
  let read = "";
  const parent = await rig.start(
    (request) => {
      if (request.number === 1) return { calls: [child.spawn("sync")] };
      if (request.number === 2) return { calls: [["check_task", { task_id: child.key }]] };
      const [part = "", offset] = request.results.at(-1)?.split(/\n\[Cut here. Read on with offset (\d+)/) ?? [];
      read += part;
      return offset ? { calls: [["check_task", { task_id: child.key, offset: Number(offset) }]] } : {};
    },
    { model: "small:any" },
  );
  const last = await parent.last();
  expect(Math.max(...last.results.map(({ length }) => length))).toBeLessThan(report.length);
  expect(read).toContain(report);
});

test("a message whose reply was interrupted is still new after a compaction", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([
    { calls: [tool.call] },
    { text: "Starting", gate: new Gate() },
    tooLong,
    { text: "The summary." },
  ]);
  await tool.reached;
  await task.send("First request.");
  tool.open();
  await rig.watchDraft(task, "Starting");
  await task.send("Second request.", "now");
  expect((await task.last()).userText).toMatch(/The summary\.[^]*First request\.[^]*Second request\./);
});
