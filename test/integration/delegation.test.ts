import { expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { Gate } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { ownRig, resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  agents: [
    { name: "reader", tools: ["read_file", "grep"], can_ask_questions: false, max_steps: 7 },
    { name: "quick", typical_complexity: "simple" },
    { name: "background", preferred_mode: "async" },
  ],
});

const jobOf = (task: ScriptedTask) => ({ description: task.prompt, subagent_type: "worker", name: task.key });
const fanOut = (tasks: ScriptedTask[], fields = {}): ScriptedCall => [
  "fan_out",
  { tasks: tasks.map(jobOf), ...fields },
];
const failing = () => rig.plan([{ refuse: { status: 400, message: "Broken job" } }]);

test.each([
  [{}, "async"],
  [{ complexity: "simple" }, "sync"],
  [{ requires_user_context: true }, "sync"],
  [{ subagent_type: "quick" }, "sync"],
  [{ subagent_type: "background", complexity: "simple" }, "async"],
])("auto mode with %j is %s", async (fields, mode) => {
  const [result] = await resultsOf(rig, [rig.plan().spawn("auto", fields)]);
  expect(result).toMatch(mode === "async" ? /^Started/ : /its result/);
});

test("a name is taken once among a parent's children", async () => {
  const results = await resultsOf(rig, [
    rig.plan().spawn("sync", { name: "twin" }),
    rig.plan().spawn("sync", { name: "twin" }),
  ]);
  expect(results.filter((result) => result.includes('already have a subagent named "twin"'))).toHaveLength(1);
});

test("an agent that is made has at most its maker's tools and limits, and outlasts a restart", async () => {
  const child = rig.plan();
  const gate = new Gate();
  const define = (name: string, tools?: string[]): ScriptedCall => [
    "create_agent",
    { name, instructions: "Be a pedant.", tools, can_ask_questions: true },
  ];
  const maker = await rig.start(
    [
      { calls: [define("greedy", ["shell"]), define("worker"), define("pedant", ["*"])] },
      { gate },
      { calls: [child.spawn("sync", { subagent_type: "pedant" })] },
    ],
    { agent: "reader" },
  );
  await gate.reached;
  await rig.restart();
  expect((await maker.last()).results.slice(0, 3)).toEqual(
    [/do not have shell/, /already an agent/, /Created/].map((words) => expect.stringMatching(words)),
  );
  const { system, tools } = await child.last();
  expect([system.split("\n")[0], tools, (await child.task()).limits]).toEqual([
    "Be a pedant.",
    ["read_file", "grep", "report_progress"],
    { maxSteps: 7 },
  ]);
  expect(await resultsOf(rig, [rig.plan().spawn("sync", { subagent_type: "pedant" })])).toEqual([
    expect.stringContaining('no agent "pedant"'),
  ]);
});

test("delegate makes and runs an agent in one call, whose calls still need approval", async () => {
  const deploy = rig.lab.deploy();
  const child = rig.plan([{ calls: [deploy.call] }, { text: "Shipped." }]);
  const parent = await rig.start([
    { calls: [["delegate", { description: child.prompt, instructions: "Ship it.", tools: ["lab__deploy"] }]] },
  ]);
  await child.answer({ decision: "allow" });
  expect((await parent.last()).results[0]).toContain("Shipped.");
  expect((await child.last()).tools).toEqual(["lab__deploy", "ask_parent", "report_progress"]);
});

test("a parallel fan-out runs all at once and gives every outcome once, failures too", async () => {
  const gate = rig.lab.gate();
  const slow = ["First.", "Second."].map((text) => rig.plan([{ calls: [gate.call] }, { text }]));
  const parent = await rig.start([{ calls: [fanOut([...slow, failing()])] }]);
  await Promise.all(slow.map((task) => task.request(1)));
  gate.open();
  const last = await parent.last();
  expect(last.results[0]).toMatch(/^2 of 3 jobs completed\.[^]*First\.[^]*Second\.[^]*Broken job/);
  expect([last.number, last.count("First.")]).toEqual([2, 1]);
});

test("a fan-out can cancel the rest on a failure", async () => {
  const slow = rig.plan([{ gate: new Gate() }]);
  const [result] = await resultsOf(rig, [fanOut([slow, failing()], { cancel_on_failure: true })]);
  expect([result, (await slow.task()).status]).toEqual([expect.stringContaining("the rest were stopped"), "cancelled"]);
});

test("a sequence hands each result on, across a restart, and stops at a failure", async () => {
  const first = rig.plan([{ calls: [ask("Start?")] }, { text: "The outline." }]);
  const second = rig.plan([{ text: "The draft." }]);
  const never = rig.plan();
  const parent = await rig.start([{ calls: [fanOut([first, second, failing(), never], { mode: "sequence" })] }]);
  await first.question("people");
  await rig.restart();
  expect(second.requests).toEqual([]);
  await first.answer({ text: "Yes." });
  expect((await parent.last()).results[0]).toMatch(/^2 of 4 jobs completed\..*1 never started\./);
  expect([(await second.last()).userText, never.requests]).toEqual([
    expect.stringMatching(/before yours:\nThe outline\.$/),
    [],
  ]);
});

test("a fan-out with one bad job, or past the size of a run, starts nothing", async () => {
  const job = { description: "x", subagent_type: "worker" };
  const task = await rig.start([
    {
      calls: [
        ["fan_out", { tasks: [job, { ...job, subagent_type: "nobody" }] }],
        ["fan_out", { tasks: Array.from({ length: 500 }, () => job) }],
      ],
    },
  ]);
  expect((await task.last()).results).toEqual([
    expect.stringContaining('no agent "nobody"'),
    "Nothing was started. A run has at most 500 tasks.",
  ]);
  expect(await rig.list(`/tasks?root=${await task.id()}`)).toHaveLength(1);
});

test("a run of 500 tasks completes, and its parent hears of each", async () => {
  const leaf = rig.plan(() => ({ text: "<leaf done>" }));
  const tasks = Array.from({ length: 499 }, () => ({ description: leaf.prompt, subagent_type: "worker" }));
  const parent = await rig.start([{ calls: [["fan_out", { tasks }]] }]);
  expect((await parent.last()).count("<leaf done>")).toBe(499);
  expect(await rig.list(`/tasks?root=${await parent.id()}&status=completed`)).toHaveLength(500);
});

const schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

test("a result that does not fit its schema is sent back with the fault", async () => {
  const child = rig.plan([
    { text: "There are three." },
    { text: '{"count": "3"}' },
    { text: 'Here:\n```json\n{"count": 3}\n```' },
  ]);
  await resultsOf(rig, [child.spawn("sync", { output_schema: schema })]);
  const last = await child.last();
  expect([last.system, (await child.task()).result]).toEqual([
    expect.stringContaining(JSON.stringify(schema)),
    '{"count": 3}',
  ]);
  expect(last.userText).toMatch(/not JSON[^]*result\/count must be integer/);
});

test("a task fails rather than give a result that never fits, and a slow pattern cannot stall the server", async () => {
  const task = await rig.start(() => ({ text: JSON.stringify(`${"a".repeat(60)}!`) }), {
    outputSchema: { type: "string", pattern: "^(a+)+$" },
  });
  expect(await task.reach("failed")).toMatchObject({
    result: null,
    step: 3,
    error: expect.stringContaining("could not be checked"),
  });
  expect(
    await rig.refusal("POST", "/tasks", { agent: "worker", prompt: "x", outputSchema: { type: "sentence" } }),
  ).toBe("400 invalid_input");
});

test("a child is given its parent's recent context only on request", async () => {
  const told = rig.plan();
  const untold = rig.plan();
  const tool = rig.lab.gate("The bug is in retry.ts.");
  tool.open();
  await (
    await rig.start([
      { calls: [tool.call] },
      { calls: [told.spawn("sync", { include_context: true }), untold.spawn("sync")] },
    ])
  ).reach("completed");
  expect((await told.last()).texts("user")).toEqual([told.prompt, expect.stringContaining("The bug is in retry.ts.")]);
  expect((await untold.last()).texts("user")).toEqual([untold.prompt]);
});

test("past the concurrency limit tasks are pending, start by priority, and a waiting parent holds no slot", async () => {
  const single = await ownRig({ config: () => ({ max_concurrent_tasks: 1 }) });
  const gate = new Gate();
  const child = single.plan([{ gate }]);
  await single.start([{ calls: [child.spawn("sync")] }]);
  await gate.reached;
  const tasks = [];
  for (const priority of [0, 5, -1, 5]) tasks.push(await single.start([], { priority }));
  expect(await single.list<Task>("/tasks?status=pending")).toHaveLength(4);
  gate.open();
  const times = await Promise.all(tasks.map(async (task) => (await task.last()).at));
  expect(times.toSorted((a, b) => a - b).map((at) => times.indexOf(at))).toEqual([1, 3, 0, 2]);
});
