import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  fakeClock: true,
  agents: [
    { name: "thrifty", max_steps: 2 },
    { name: "unpriced", model: "test:other" },
    { name: "shy", tools: ["lab__*"], max_questions: 1, ask_timeout_seconds: 0.05 },
  ],
});

/** Steps of 100 tokens, which cost $0.10 each. */
const busy = (steps: number): Reply[] => Array.from({ length: steps }, () => ({ calls: [noopCall], tokens: 100 }));

test("pause holds a subtree at its boundaries, nothing but resume wakes it, and resume adds nothing", async () => {
  const tool = rig.lab.gate();
  const gate = new Gate();
  const child = rig.plan([{ calls: [tool.call] }]);
  const late = rig.plan();
  const parent = await rig.start([{ calls: [child.spawn("async")] }, { gate, calls: [late.spawn("async")] }]);
  await Promise.all([tool.reached, gate.reached]);
  await parent.control("pause");
  tool.open();
  gate.open();
  await parent.send("Wake up.", "now");
  await Promise.all([parent, child].map((task) => task.waitsWith(/Paused by Owner/)));
  await rig.restart();
  expect([parent, child].map(({ requests }) => requests.length)).toEqual([2, 1]);

  await parent.control("resume");
  await parent.reach("completed");
  expect((await child.last()).texts("user")).toEqual([child.prompt]);
});

test("a child that is started during a pause begins paused", async () => {
  const gate = new Gate();
  const child = rig.plan();
  const parent = await rig.start([{ gate, calls: [child.spawn("sync")] }]);
  await gate.reached;
  await parent.control("pause");
  gate.open();
  await child.waitsWith(/Paused/);
  expect(child.requests).toEqual([]);
  await parent.control("resume");
  await parent.reach("completed");
});

test("everything can be paused and resumed at once", async () => {
  const tool = rig.lab.gate();
  const tasks = [await rig.start([{ calls: [tool.call] }]), await rig.start([{ calls: [tool.call] }])];
  await Promise.all(tasks.map((task) => task.request(1)));
  expect(await rig.ok("POST", "/pause")).toEqual({ tasks: 2, refusals: [] });
  tool.open();
  await Promise.all(tasks.map((task) => task.waitsWith(/Paused/)));
  expect(await rig.ok("POST", "/resume")).toEqual({ tasks: 2, refusals: [] });
  await Promise.all(tasks.map((task) => task.reach("completed")));
});

test("children wrap up first, no tool runs in the last step, and mail earns another", async () => {
  const tool = rig.lab.gate();
  const never = rig.lab.gate();
  const gate = new Gate();
  const child = rig.plan([{ calls: [tool.call] }, { text: "Child's notes." }]);
  const parent = await rig.start([
    { calls: [child.spawn("async")] },
    {},
    { text: "First write-up.", gate },
    { text: "Final write-up.", calls: [never.call] },
  ]);
  await Promise.all([tool.reached, parent.waitsWith(/Waiting on 1/)]);
  await parent.control("wrap-up");
  tool.open();
  const lastStep = await parent.request(3);
  expect([lastStep.texts("user").at(-1), lastStep.body.tool_choice]).toEqual([
    expect.stringMatching(/Child's notes\.[^]*Wrap up now/),
    "none",
  ]);
  await parent.send("Add the dates.");
  gate.open();
  expect(await parent.reach("completed")).toMatchObject({ result: "Final write-up.", step: 4 });
  expect(never.arrivals).toBe(0);
});

test("a parent wraps up its child, and later continues it", async () => {
  const tool = rig.lab.gate();
  const child = rig.plan([
    { text: "Early finding.", calls: [tool.call] },
    { text: "Partial notes." },
    { text: "Full notes." },
  ]);
  const task_id = child.key;
  const parent = await rig.start([
    { calls: [child.spawn("async")] },
    () => tool.reached.then(() => ({ calls: [["soft_cancel_task", { task_id }]] })),
    () => (tool.open(), { calls: [["wait_tasks", { task_ids: [task_id] }]] }),
    { calls: [["continue_task", { task_id, message: "Finish the rest." }]] },
  ]);
  const last = await parent.last();
  expect([last.count("wrapped up early"), last.count("Partial notes."), last.count("Full notes.")]).toEqual([1, 1, 1]);
  const continued = await child.request(3);
  expect([continued.texts("assistant"), continued.count("Finish the rest."), continued.body.tool_choice]).toEqual([
    ["Early finding.", "Partial notes."],
    1,
    undefined,
  ]);
});

test("a parent cannot undo a person's cancel, even one that was itself continued earlier", async () => {
  const child = rig.plan([{ calls: [ask("Go on?")] }]);
  const parent = await rig.start([
    {},
    { calls: [child.spawn("sync")] },
    { calls: [["continue_task", { task_id: child.key, message: "Again." }]] },
  ]);
  await parent.reach("completed");
  await parent.control("continue", { text: "Delegate it." });
  await child.question();
  await child.control("cancel");
  expect((await parent.last()).results[1]).toContain("only a person can continue it");
});

test("a continued task never reads a message whose receipt says undelivered", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }, { refuse: { status: 400 } }]);
  await tool.reached;
  expect(await rig.refusal("POST", await task.path("/continue"), { text: "Early." })).toBe("409 task_live");
  await task.send("The offending words.");
  tool.open();
  await task.reach("failed");
  await task.control("continue", { text: "Try again." });
  const last = await task.last();
  expect([last.count("The offending words."), last.count("Try again."), last.results.length]).toEqual([0, 1, 1]);
  expect(await task.receipts()).toEqual(["undelivered in 2", "delivered in 3"]);
});

test("a cost limit covers the subtree: all are warned at 80%, and one question opens at 100%", async () => {
  const child = rig.plan(busy(12));
  const parent = await rig.start([{ calls: [child.spawn("sync")], tokens: 100 }], { limits: { maxCostUsd: 1 } });
  const question = await parent.question();
  await child.waitsWith(/Held by a limit/);
  expect([question.kind, question.text, child.requests.length, await child.questions()]).toEqual([
    "limit",
    "Used $1.00 of a limit of $1.00.",
    9,
    [],
  ]);
  expect([await child.receipts(), await parent.receipts()]).toEqual([["delivered in 8"], ["queued"]]);
  expect((await child.request(8)).userText).toContain("message from the budget rule");

  expect(await rig.refusal("POST", `/questions/${question.id}/answer`, { limits: { maxCostUsd: 1 } })).toBe(
    "400 invalid_input",
  );
  await parent.answer({ limits: { maxCostUsd: 100 } });
  await parent.reach("completed");
  expect(child.requests).toHaveLength(13);
});

test("an agent's own step limit holds its mail behind the question, and a person's wrap-up buys the last step", async () => {
  const task = await rig.start([...busy(2), { text: "What I have." }], { agent: "thrifty" });
  await task.question();
  await task.send("Nearly there?");
  expect([(await task.waitsWith(/Stopped at its limit/)).queuedMessages, task.requests.length]).toEqual([1, 2]);
  await task.control("wrap-up");
  expect((await task.reach("completed")).result).toBe("What I have.");
  expect([await task.receipts(), (await task.questions())[0]?.status]).toEqual([["delivered in 3"], "cancelled"]);
});

test("no agent can raise a limit, by asking for more or by wrapping up", async () => {
  const child = rig.plan(busy(5));
  const parent = await rig.start([
    { calls: [child.spawn("async", { subagent_type: "thrifty", max_steps: 99, max_tokens: 5000 })] },
    () => child.question().then(() => ({ calls: [["soft_cancel_task", { task_id: child.key }]] })),
  ]);
  await parent.request(3);
  expect([(await child.waitsWith(/Stopped at its limit/)).limits, child.requests.length]).toEqual([
    { maxSteps: 2, maxTokens: 5000 },
    2,
  ]);
  await parent.control("cancel");
});

test("a time limit stops the next step, and the wait for an answer does not count against the new one", async () => {
  const gate = new Gate();
  const task = await rig.start([{ gate, calls: [noopCall] }], { limits: { maxSeconds: 30 } });
  await gate.reached;
  await rig.server.skipTime(30);
  gate.open();
  const { limit } = await task.question();
  await rig.server.skipTime(3600);
  await task.answer({ limits: { maxSeconds: (limit?.spent ?? 0) + 30 } });
  await task.reach("completed");
});

test("a cost limit on a model of unknown price is refused, wherever it would come to apply", async () => {
  const { body } = await rig.api("POST", "/tasks", { agent: "unpriced", prompt: "x", limits: { maxCostUsd: 1 } });
  expect(body.error?.message).toMatch(/price of test:other is unknown.*"prices" in tiller\.yaml/);
  const spawn = rig.plan().spawn("sync", { subagent_type: "unpriced" });
  expect(await resultsOf(rig, [spawn], { limits: { maxCostUsd: 100 } })).toEqual([
    expect.stringContaining("price of test:other is unknown"),
  ]);

  const task = await rig.start(busy(1), { agent: "unpriced", limits: { maxSteps: 1 } });
  const path = `/questions/${(await task.question()).id}/answer`;
  expect(await rig.refusal("POST", path, { limits: { maxSteps: 9, maxCostUsd: 1 } })).toBe("400 invalid_input");
  await task.control("cancel");
});

test("a parent's broadcast gives a receipt for each", async () => {
  const tool = rig.lab.gate();
  const live = rig.plan([{ calls: [tool.call] }]);
  const done = rig.plan();
  const parent = await rig.start([
    { calls: [live.spawn("async"), done.spawn("sync")] },
    () =>
      tool.reached.then(() => ({
        calls: [["broadcast_to_subagents", { message: "Freeze auth.", task_ids: [live.key, done.key, "nobody"] }]],
      })),
  ]);
  expect((await parent.request(3)).results.at(-1)?.split("\n")).toEqual(
    [/^Queued for/, /has completed/, /no subagent nobody/].map((line) => expect.stringMatching(line)),
  );
  tool.open();
  expect((await live.last()).count("Freeze auth.")).toBe(1);
});

test("a question can time out and is rationed, and a timeout never approves", async () => {
  const deploy = rig.lab.deploy();
  const task = await rig.start([{ calls: [ask("One?")] }, { calls: [ask("Two?")] }, { calls: [deploy.call] }], {
    agent: "shy",
  });
  expect((await task.last()).results).toEqual(
    [/Nobody answered in time/, /may ask 1 question/, /nobody approved/].map((line) => expect.stringMatching(line)),
  );
  expect([deploy.arrivals, (await task.questions()).map(({ status }) => status)]).toEqual([0, ["expired", "expired"]]);
});

test("pause and resume reach every task below, whatever state the top is in, and a pause ends with its task", async () => {
  const tool = rig.lab.gate();
  const gate = new Gate();
  const slow = rig.plan([{ calls: [tool.call] }]);
  const quick = rig.plan([{ gate }]);
  const parent = await rig.start([
    { calls: [slow.spawn("async"), quick.spawn("sync")] },
    { calls: [["continue_task", { task_id: quick.key, message: "More." }]] },
  ]);
  await Promise.all([tool.reached, gate.reached]);
  const statusAfter = async (...moves: [ScriptedTask, string][]) => {
    for (const [task, verb] of moves) await task.control(verb);
    return (await slow.task()).status;
  };
  expect(await statusAfter([slow, "pause"], [parent, "resume"])).toBe("running");
  expect(await statusAfter([parent, "pause"], [slow, "resume"], [parent, "pause"])).toBe("paused");
  gate.open();
  tool.open();
  await quick.reach("completed");
  await parent.control("resume");
  await parent.reach("completed");
  expect(quick.requests).toHaveLength(2);
});

test("a budget holds with a server that reports no usage", async () => {
  const task = await rig.start(() => ({ calls: [noopCall], tokens: 2 }), { limits: { maxCostUsd: 0.5 } });
  expect([(await task.question()).kind, task.requests.length]).toEqual(["limit", 1]);
});

test("a time limit runs on while a parent waits for an answer and its child works", async () => {
  const gate = new Gate();
  const child = rig.plan([{ gate, calls: [noopCall] }]);
  const parent = await rig.start([{ calls: [child.spawn("async"), ask("Still there?")] }], {
    limits: { maxSeconds: 30 },
  });
  await Promise.all([gate.reached, parent.question()]);
  await rig.server.skipTime(30);
  gate.open();
  await child.waitsWith(/Held by a limit/);
  expect((await parent.questions()).map(({ kind }) => kind)).toEqual(["question", "limit"]);
});

test("a child that is continued after its root has ended keeps to what was left of the root's budget", async () => {
  const child = rig.plan([{ tokens: 100 }, ...busy(20)]);
  await (
    await rig.start([{ calls: [child.spawn("sync")], tokens: 100 }, { tokens: 100 }], { limits: { maxTokens: 500 } })
  ).reach("completed");
  await child.control("continue", { text: "More." });
  expect((await child.question()).text).toBe("Used 300 tokens of a limit of 300 tokens.");
});
