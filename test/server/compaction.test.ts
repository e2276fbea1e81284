import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import type { Reply, Request } from "@/test/support/model";
import { ask, idle } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (base_url) => ({
    providers: {
      test: { type: "openai-compatible", base_url },
      anthropic: { type: "anthropic", base_url, context_window: 10_000 },
    },
  }),
});

const isSummary = (request: Request) => request.system.startsWith("You summarise");
const tooLong: Reply = { refuse: { status: 400, message: "This model's maximum context length is 8192 tokens" } };

test("a filling context is compacted: people's words survive whole, and only a new message comes last", async () => {
  const [first, second] = [rig.lab.gate("A long listing."), rig.lab.gate("Another listing.")];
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

  const [summary, after] = [await task.request(3), await task.request(4)];
  expect([isSummary(summary), summary.tools, summary.count("Another listing.")]).toEqual([true, [], 1]);
  expect(after.items.map(({ kind }) => kind)).toEqual(["user", "user", "user"]);
  const [prompt, carried, newest] = after.texts("user");
  expect(prompt).toBe(task.prompt);
  expect(carried).toMatch(
    /Never touch {2}legacy\/\.\nRename the module\.[^]*Only {2}2026\.[^]*the rename is done\.[^]*Carry on/,
  );
  expect([newest, after.count("Now list the tests."), after.count("A long listing.")]).toEqual([
    expect.stringMatching(/Now list the tests\.$/),
    1,
    0,
  ]);

  await task.question();
  await rig.restart();
  await task.answer({ text: "Yes." });
  expect((await task.last()).items.slice(0, 3)).toEqual(after.items);
  expect((await task.events()).filter(({ type }) => type === "history.compacted")).toHaveLength(1);
  const { usage, step } = await task.task();
  expect([usage.inputTokens + usage.outputTokens, step]).toEqual([8500 + 3000 + 3 * 12, 4]);
});

test("where the window is unknown, the provider's refusal starts the compaction, which shrinks until it fits", async () => {
  const tool = rig.lab.gate("x".repeat(40_000));
  tool.open();
  const task = await rig.start((request) => {
    if (JSON.stringify(request.items).length > 15_000) return tooLong;
    return isSummary(request)
      ? { text: "It was all x." }
      : request.number === 1
        ? { calls: [tool.call] }
        : { text: "Finished." };
  });
  expect((await task.last()).count("It was all x.")).toBe(1);
  expect(task.requests.map(isSummary)).toEqual([false, false, true, true, true, false]);
});

test("a prompt that can never fit fails the task, after one try at most", async () => {
  const task = await rig.start((request) =>
    isSummary(request) ? { text: "Brief." } : request.number === 1 ? { calls: [idle] } : tooLong,
  );
  expect((await task.reach("failed")).error).toContain("Use a model with a larger context");
  expect(task.requests).toHaveLength(4);
});

test("a message whose reply was interrupted is still new after a compaction", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([
    { calls: [tool.call] },
    { text: "Starting", hold: new Gate() },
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
