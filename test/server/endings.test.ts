import { describe, expect, test } from "vitest";
import { acpAgents } from "@/test/support/acp";
import { BareAgent, reading, replying } from "@/test/support/attached";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const FORMATS = ["openai-compatible", "anthropic", "openai", "google"];

const rig = sharedRig({
  config: (base_url) => ({
    providers: Object.fromEntries(
      [["test", FORMATS[0]], ...FORMATS.map((type) => [type, type])].map(([name, type]) => [name, { type, base_url }]),
    ),
  }),
  moreAgents: acpAgents({ outside: [] }),
});

const EMPTY: Reply = { text: [] };

/** A task whose report is still being written when a message comes. */
async function reportThenMessage(later: Reply[], fields?: object): Promise<ScriptedTask> {
  const gate = new Gate();
  const task = await rig.start([{ text: "The report.", gate }, ...later], fields);
  await gate.reached;
  await task.send("One more thing.", "after_turn");
  gate.open();
  return task;
}

describe("an empty reply", () => {
  test.each(FORMATS)("is asked for again with a new user message, in the format of %s", async (provider) => {
    const script = [{ calls: [noopCall] }, EMPTY, { text: [], reasoning: "Hmm." }, { text: "It is 42." }];
    const task = await rig.start(script, { model: `${provider}:any` });
    expect((await task.reach("completed")).result).toBe("It is 42.");
    expect(task.requests.map((request) => request.count("Your reply was empty"))).toEqual([0, 0, 1, 2]);
    expect(task.requests.at(-1)?.items.at(-1)?.kind).toBe("user");
  });

  test("fails the task at the third in a row, and its parent hears so", async () => {
    const child = rig.plan([EMPTY, EMPTY, { text: "Let me look.", calls: [noopCall] }, EMPTY, { text: " \n" }, EMPTY]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    expect(await child.reach("failed")).toMatchObject({
      result: null,
      error: expect.stringContaining("empty reply 3 times"),
    });
    expect(child.requests).toHaveLength(6);
    expect((await parent.last()).results[0]).toMatch(/failed[^]*empty reply[^]*the last it wrote\]\nLet me look\./);
  });

  test("is no result of a wrap-up either, and nor are earlier words", async () => {
    const tool = rig.lab.gate();
    const task = await rig.start([
      { text: "Let me look.", calls: [tool.call] },
      { text: "", calls: [noopCall] },
      EMPTY,
      EMPTY,
    ]);
    await tool.reached;
    await task.control("wrap-up");
    tool.open();
    expect((await task.reach("failed")).result).toBeNull();
    await task.control("retry");
    const last = await task.last();
    expect([last.body.tool_choice, last.count("Call a tool")]).toEqual(["none", 0]);
  });

  test("only waits while subagents work", async () => {
    const gate = new Gate();
    const child = rig.plan([{ gate }]);
    const parent = await rig.start([{ calls: [child.spawn("async")] }, EMPTY, { text: "All in." }]);
    await parent.waitsWith(/Waiting on 1 subagent/);
    expect(parent.requests).toHaveLength(2);
    gate.open();
    expect(await parent.reach("completed")).toMatchObject({ result: "All in.", earlierResults: [] });
  });

  test("is not followed by a message that waits for the end of the turn", async () => {
    const gate = new Gate();
    const task = await rig.start([{ ...EMPTY, gate }, { text: "The report." }, { text: "Noted." }]);
    await gate.reached;
    await task.send("Afterwards.", "after_turn");
    gate.open();
    expect(await task.reach("completed")).toMatchObject({ result: "Noted.", earlierResults: ["The report."] });
  });

  test("gets no more tries for a message that waits for the end of the turn", async () => {
    const gate = new Gate();
    const task = await rig.start([{ ...EMPTY, gate }, EMPTY, EMPTY, { text: "The report." }]);
    await gate.reached;
    await task.send("Afterwards.", "after_turn");
    gate.open();
    await task.reach("failed");
    expect([task.requests.length, await task.receipts()]).toEqual([3, ["undelivered"]]);
  });

  test("leaves an earlier result standing, whatever was written since", async () => {
    const task = await reportThenMessage([{ text: "Checking.", calls: [noopCall] }, EMPTY, EMPTY, EMPTY]);
    expect(await task.reach("completed")).toMatchObject({ result: "The report.", earlierResults: [] });
    expect(task.requests).toHaveLength(5);
  });

  test("is not taken for JSON that does not fit", async () => {
    const task = await rig.start([EMPTY, { text: "{}" }], { outputSchema: { type: "object" } });
    const last = await task.last();
    expect([last.count("Your reply was empty"), last.count("does not fit")]).toEqual([1, 0]);
  });
});

test("a wrap-up that is cut off in a call is no result, and a retry asks for the whole of it", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }, { text: "So far I", calls: [noopCall], truncated: true }]);
  await tool.reached;
  await task.control("wrap-up");
  tool.open();
  expect((await task.reach("failed")).error).toContain("cut off");
  await task.control("retry");
  expect((await task.last()).texts("user").at(-1)).toContain("Write your whole result again");
});

test("a message that continues a cut-off task comes after the note of the cut", async () => {
  const task = await rig.start([{ text: "So far I", truncated: true }]);
  await task.reach("failed");
  await task.control("continue", { text: "Do something else." });
  expect((await task.last()).userText).toMatch(/stopped before its end[^]*Do something else\.$/);
});

test("a retry tells the model why its last result did not fit", async () => {
  const task = await rig.start((request) => ({ text: request.number > 3 ? "{}" : "No JSON." }), {
    outputSchema: { type: "object" },
  });
  await task.reach("failed");
  await task.control("retry");
  expect((await task.last()).texts("user").at(-1)).toContain("does not fit");
});

test("a model whose report is interrupted is told that its next reply must stand alone", async () => {
  const task = await rig.start([{ text: "The first half", gate: new Gate() }]);
  await rig.watchDraft(task, "The first half");
  await task.send("Be brief.", "now");
  expect((await task.last()).texts("user").at(-1)).toMatch(/Be brief\.[^]*must stand alone/);
});

describe("a report that a later reply follows", () => {
  test("is kept, across a restart, until the task is continued", async () => {
    const task = await reportThenMessage([{ text: "Noted." }]);
    expect((await task.last()).texts("user").at(-1)).toMatch(/One more thing\.[^]*must stand alone/);
    await rig.restart();
    expect(await task.task()).toMatchObject({ result: "Noted.", earlierResults: ["The report."] });
    await task.control("continue", { text: "A new job." });
    expect(await task.reach("completed")).toMatchObject({ result: "Done.", earlierResults: [] });
  });

  test("is kept through a failure and its retry", async () => {
    const task = await reportThenMessage([{ refuse: { status: 400 } }, { text: "Noted." }]);
    expect(await task.reach("failed")).toMatchObject({ result: null, earlierResults: ["The report."] });
    await task.control("retry");
    expect(await task.reach("completed")).toMatchObject({ result: "Noted.", earlierResults: ["The report."] });
  });

  test("reaches the parent when it was a wrap-up that a queued message follows", async () => {
    const tool = rig.lab.gate();
    const child = rig.plan([{ calls: [tool.call] }, { text: "Three faults in auth." }, { text: "Noted." }]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    await tool.reached;
    await child.send("Thanks.", "after_turn");
    await child.control("wrap-up");
    tool.open();
    expect((await parent.last()).results[0]).toMatch(
      /earlier result[^]*Three faults in auth\.[^]*its result\]\nNoted\./,
    );
  });

  test("reaches the parent once when the result repeats it", async () => {
    const gate = new Gate();
    const child = rig.plan([{ text: "Three faults.", gate }, { text: "Three faults. Main is untouched." }]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    await gate.reached;
    await child.send("Leave main alone.");
    gate.open();
    expect((await parent.last()).count("Three faults.")).toBe(1);
  });

  test("is handed to the next job of a sequence", async () => {
    const gate = new Gate();
    const first = rig.plan([{ text: "Three faults in auth.", gate }, { text: "Noted." }]);
    const second = rig.plan();
    const tasks = [first, second].map(({ prompt }) => ({ subagent_type: "worker", description: prompt }));
    await rig.start([{ calls: [["fan_out", { tasks, mode: "sequence" }]] }]);
    await gate.reached;
    await first.send("Leave main alone.");
    gate.open();
    expect((await second.request(1)).userText).toMatch(/Three faults in auth\.[^]*Noted\./);
  });

  test("shares the room of an outcome with the result, so that neither hides the other", async () => {
    const gate = new Gate();
    const child = rig.plan([{ text: "r".repeat(80_000), gate }, { text: "Noted." }]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    await gate.reached;
    await child.send("Leave main alone.");
    gate.open();
    expect((await parent.last()).results[0]).toMatch(/Leave main alone\.[^]*r{40000}[^]*Cut here[^]*Noted\.$/);
  });

  test("is kept for an ACP agent, which is told too", async () => {
    const task = await reportThenMessage([{ text: "Noted." }], { agent: "outside" });
    expect(await task.reach("completed")).toMatchObject({ result: "Noted.", earlierResults: ["The report."] });
    expect(task.requests.at(-1)?.count("must stand alone")).toBe(1);
  });

  test("is kept for an attached agent, but words before a call are not", async () => {
    const agent = await new BareAgent(rig).register();
    const call = { type: "call", ref: "c", tool: "look", input: "{}" } as const;
    await agent.task.send("First.");
    const first = await agent.report(
      [replying("Looking."), call, { type: "result", ref: "c", outcome: "ok", output: "" }],
      "step",
    );
    await agent.task.send("Second.");
    const second = await agent.report([reading(first), replying("The report.")], "finish");
    await agent.report([reading(second), replying("Noted.")], "finish");
    expect(await agent.task.reach("completed")).toMatchObject({ result: "Noted.", earlierResults: ["The report."] });
  });
});
