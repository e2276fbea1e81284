import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { python, pythonClient, wheels } from "@/scripts/python";
import type { Task } from "@/server/core/shapes";
import { contract, type GatedCall } from "@/test/support/contract";
import { Gate, until } from "@/test/support/gate";
import type { Reply, Request, Script, Turn } from "@/test/support/model";
import { pythonEnvironment, PythonAgentProcess } from "@/test/support/python";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

vi.setConfig({ testTimeout: 90_000 });

const rig = sharedRig();
let env: Record<string, string>;
let shared: PythonAgentProcess;
beforeAll(async () => {
  env = await pythonEnvironment(rig);
  shared = new PythonAgentProcess(env);
  // An agent that cannot start fails here, and not in each test in turn.
  await shared.outcome(start([]).prompt);
});
afterAll(async () => {
  await shared.kill();
  expect(shared.log).not.toMatch(/Traceback|Warning|refused/);
});

function ownProcess(): PythonAgentProcess {
  const agentProcess = new PythonAgentProcess(env);
  onTestFinished(() => agentProcess.kill());
  return agentProcess;
}

function start(script: Script, options: object = {}, agentProcess = shared): ScriptedTask {
  const scripted = rig.plan(script);
  agentProcess.start(scripted.prompt, options);
  return scripted;
}

function gated(output = "Found three."): GatedCall {
  const gate = rig.lab.gate(output);
  return Object.assign(gate, { reply: { calls: [gate.call] } });
}

const eventsOf = async (task: ScriptedTask, type: string) =>
  (await task.events()).filter((event) => event.type === type);

const delegate = (child: ScriptedTask, mode: string, subagent_type = "searcher"): Reply => ({
  calls: [["task", { description: child.prompt, subagent_type, mode }]],
});

const childId = (request: Request) => /Task ID: (\w+)/.exec(request.results.join("\n"))?.[1];

const waitForChild: Turn = (request) => ({ calls: [["wait_tasks", { task_ids: [childId(request)] }]] });

describe("the contract", () => {
  contract({
    rig,
    can: { steer: "step", confirm: true, interrupt: false, pause: true, resume: false },
    start: (script) => Promise.resolve(start(script)),
    gated,
    ask: (question, choices) => ({ calls: [ask(question, choices)] }),
  });
});

describe("a run", () => {
  test.for(["run_sync", "run_stream", "iter"])("through %s is shown, and reads a message", async (way) => {
    const call = gated();
    // `run_stream` takes the first text for the answer.
    const task = start([{ ...call.reply, text: "" }, { text: ["Steered", "."] }], { way });
    await call.reached;
    await task.send("Only packages/api.");
    call.open();
    expect(await shared.outcome(task.prompt)).toMatchObject({ output: "Steered." });
    expect(await task.reach("completed")).toMatchObject({ agent: "lead", result: "Steered." });
    expect(task.requests.map((each) => each.count("Only packages/api."))).toEqual([0, 1]);
    expect(await task.receipts()).toEqual(["delivered in 2"]);
    expect(await eventsOf(task, "call.finished")).toMatchObject([{ outcome: "ok", output: "Found three." }]);
  });

  test.for(["run", "run_sync", "run_stream", "iter"])("through %s is cancelled in mid-request", async (way) => {
    const gate = new Gate();
    const task = start([{ text: ["Dra", "ft."], gate }], { way });
    await rig.watchDraft(task, "Dra");
    await task.control("cancel");
    expect((await shared.outcome(task.prompt)).error).toMatch(/^RunCancelled/);
    await task.reach("cancelled");
    await until("the request to be dropped", () => task.requests[0]?.aborted);
    expect(await eventsOf(task, "reply.interrupted")).toMatchObject([{ text: "Dra" }]);
  });

  test("through run_stream cannot take another step, and the receipt says so", async () => {
    const gate = new Gate();
    const task = start([{ text: ["Dra", "ft."], gate }], { way: "run_stream" });
    await gate.reached;
    await task.send("Add a summary.");
    gate.open();
    expect([(await task.reach("completed")).result, await task.receipts()]).toEqual(["Draft.", ["undelivered"]]);
  });

  test("with structured output earns another step too, and its reasoning and usage are shown", async () => {
    const gate = new Gate();
    const answer = (count: number): Reply => ({ calls: [["final_result", { count }]] });
    const task = start([{ ...answer(3), reasoning: "Let me see.", gate }, answer(4)], { way: "structured" });
    await gate.reached;
    await task.send("Count again.");
    await task.send("Count again.");
    gate.open();
    expect((await task.last()).count("Count again.")).toBe(2);
    expect(await task.task()).toMatchObject({ result: '{"count":4}', usage: { inputTokens: 20, outputTokens: 4 } });
    expect(JSON.stringify(await eventsOf(task, "reply.recorded"))).toContain("Let me see.");
    expect((await shared.outcome(task.prompt)).output).toBe(4);
  });

  test("on a model whose price is known shows its cost", async () => {
    const events = [{ content: "Done." }, {}].map((delta, last) => ({
      id: "reply",
      model: "gpt-4o",
      choices: [{ index: 0, delta, finish_reason: last ? "stop" : null }],
      usage: last ? { prompt_tokens: 1000, completion_tokens: 10 } : null,
    }));
    const task = start([
      { raw: (response) => response.end(events.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("")) },
    ]);
    expect((await task.reach("completed")).usage.costUsd).toBeCloseTo(0.0026, 4);
  });

  test("whose request fails has not delivered the message in it", async () => {
    const call = gated();
    const task = start([call.reply, { refuse: { status: 400 } }]);
    await call.reached;
    await task.send("Only packages/api.");
    call.open();
    expect((await task.reach("failed")).error).toContain("Scripted refusal");
    expect((await task.messages()).map(({ status }) => status)).toEqual(["undelivered"]);
  });

  test("is not wedged by a huge result, bytes, NaN or a lone surrogate", async () => {
    const task = start([{ calls: [["odd_values"]] }, { text: "Odd \ud800." }], { name: "😀".repeat(300) });
    expect((await task.reach("completed")).result).toBe("Odd ?.");
    expect(await eventsOf(task, "call.finished")).toMatchObject([{ output: expect.stringContaining('"nan":"NaN"') }]);
  });

  test("among twenty at once reads only its own message", async () => {
    const call = gated();
    const tasks = Array.from({ length: 20 }, () => start([call.reply]));
    await until("every call", () => call.arrivals === tasks.length);
    for (const task of tasks) await task.send(`<For ${task.key}>`);
    call.open();
    for (const task of tasks) expect((await task.last()).userText.match(/<For \w+>/g)).toEqual([`<For ${task.key}>`]);
  });

  test("inside a tool of another is its child", async () => {
    const child = rig.plan([{ text: "Advice." }]);
    const parent = start([{ calls: [["consult", { prompt: child.prompt }]] }]);
    await parent.reach("completed");
    expect(await child.reach("completed")).toMatchObject({
      parentId: await parent.id(),
      agent: "consultant",
      result: "Advice.",
    });
  });
});

describe("a subagent", () => {
  test("in the background shows in its parent's tree, and people and its parent can steer it", async () => {
    const call = gated();
    const told = gated();
    const child = rig.plan([call.reply, { text: "Steered." }]);
    const tell: Turn = (request) => ({
      calls: [["send_message_to_subagent", { task_id: childId(request), message: "Be brief." }]],
    });
    const parent = start([delegate(child, "async"), told.reply, tell, waitForChild]);
    await call.reached;
    await child.send("Only packages/api.");
    told.open();
    await parent.request(4);
    call.open();
    expect((await parent.last()).results.at(-1)).toContain("Steered.");
    expect(child.requests.map((each) => each.count("Only packages/api.") + each.count("Be brief."))).toEqual([0, 2]);
    expect(await child.receipts()).toEqual(["delivered in 2"]);
    expect(await eventsOf(child, "input.observed")).toMatchObject([{ text: "Be brief." }]);
    expect(await eventsOf(parent, "child.started")).toMatchObject([{ call: expect.any(Number) }]);
    expect(await rig.list<Task>(`/tasks?root=${await parent.id()}`)).toMatchObject([
      { agent: "lead", parentId: null },
      { agent: "searcher", parentId: await parent.id(), result: "Steered.", usage: { inputTokens: 20 } },
    ]);
  });

  test.for([
    ["sync", "searcher"],
    ["async", "searcher"],
    ["sync", "prebuilt"],
  ] as const)("(%s, %s) reads a person's answer", async ([mode, agent]) => {
    const call = gated();
    const child = rig.plan([{ calls: [["ask_parent", { question: "Which colour?" }]] }]);
    const parent = start([delegate(child, mode, agent), call.reply]);
    await child.answer({ text: "Blue" });
    expect((await child.last()).results).toEqual(["Blue"]);
    call.open();
    await parent.reach("completed");
    expect(await rig.list(`/tasks?root=${await parent.id()}`)).toHaveLength(2);
  });

  test("whose parent answers first has its question closed in the parent's name", async () => {
    const child = rig.plan([{ calls: [["ask_parent", { question: "Which colour?" }]] }]);
    const answer: Turn = async (request) => {
      await child.question();
      return { calls: [["answer_subagent", { task_id: childId(request), answer: "Red" }]] };
    };
    const parent = start([delegate(child, "async"), waitForChild, answer, waitForChild]);
    await parent.reach("completed");
    expect((await child.last()).results).toEqual(["Red"]);
    expect(await child.questions()).toMatchObject([{ answer: { text: "Red" }, answeredBy: { name: "lead" } }]);
  });

  test.for(["sync", "async"])("(%s) can be cancelled alone, and its parent is told why", async (mode) => {
    const call = gated();
    const child = rig.plan([call.reply]);
    const parent = start([delegate(child, mode), ...(mode === "async" ? [waitForChild] : [])]);
    await call.reached;
    await child.control("cancel", { reason: "Wrong folder." });
    await child.reach("cancelled");
    expect((await parent.last()).results.at(-1)).toContain("Cancelled by Owner: Wrong folder.");
  });

  test.for(["sync", "async"])("(%s) stops with its parent", async (mode) => {
    const call = gated();
    const child = rig.plan([call.reply]);
    const parent = start([delegate(child, mode), waitForChild]);
    await call.reached;
    await parent.control("cancel");
    for (const each of [child, parent]) await each.reach("cancelled");
    expect((await shared.outcome(parent.prompt)).error).toMatch(/^RunCancelled/);
  });

  test("that its parent leaves behind is shown as cancelled", async () => {
    const call = gated();
    const child = rig.plan([call.reply]);
    const parent = start([delegate(child, "async"), () => call.reached.then(() => ({ text: "Enough." }))]);
    expect([(await parent.reach("completed")).result, (await child.reach("cancelled")).status]).toEqual([
      "Enough.",
      "cancelled",
    ]);
  });

  test("that is retried stays one task, and has a message once", async () => {
    const call = gated();
    const child = rig.plan([call.reply, { refuse: { status: 503 } }, { text: "Steered." }]);
    const parent = start([delegate(child, "sync")]);
    await call.reached;
    await child.send("Only packages/api.");
    call.open();
    await parent.reach("completed");
    expect(child.requests.map((each) => each.count("Only packages/api."))).toEqual([0, 1, 1]);
    expect([(await child.reach("completed")).result, await child.messages()]).toMatchObject([
      "Steered.",
      [{ status: "delivered" }],
    ]);
  });
});

describe("when one side goes away", () => {
  test("the agent works on, says so once, and Tiller catches up with the whole tree", async () => {
    const agentProcess = ownProcess();
    await rig.server.stop();
    const child = rig.plan([{ text: "Found." }]);
    const parent = start([delegate(child, "sync"), { calls: [ask("Anyone?")] }, { text: "Alone." }], {}, agentProcess);
    expect((await agentProcess.outcome(parent.prompt)).output).toBe("Alone.");
    expect(parent.requests.at(-1)?.results.at(-1)).toContain("Nobody can answer");
    await rig.server.start();
    expect(await parent.reach("completed")).toMatchObject({ result: "Alone.", step: 3 });
    expect(await child.reach("completed")).toMatchObject({ parentId: await parent.id(), result: "Found." });
    expect(agentProcess.log.match(/cannot be reached/g)).toHaveLength(1);
    expect(await agentProcess.finish()).toBe(0);
  });

  test("a pause and an open question outlast a restart of Tiller", async () => {
    const call = gated();
    const paused = start([call.reply]);
    const asking = start([{ calls: [ask("Which colour?")] }]);
    await Promise.all([call.reached, asking.question()]);
    await paused.control("pause");
    call.open();
    await until("the pause", async () => (await paused.task()).activity.text.startsWith("Paused by"));
    await rig.restart();
    await asking.answer({ text: "Blue" });
    expect([(await asking.last()).results, paused.requests.length]).toEqual([["Blue"], 1]);
    await paused.control("resume");
    await paused.reach("completed");
  });

  test("a new process takes the task over, and reads the message that the killed one did not", async () => {
    const first = ownProcess();
    const call = gated();
    const task = start([call.reply], { task_id: "nightly" }, first);
    await call.reached;
    await task.send("Only packages/api.");
    await first.kill();
    shared.start(task.prompt, { task_id: "nightly" });
    expect((await task.last()).count("Only packages/api.")).toBe(1);
    expect(await task.messages()).toMatchObject([{ taskId: "nightly", status: "delivered" }]);
  });

  test("a message that is in the history which the new process restores is not added again", async () => {
    const first = ownProcess();
    const call = gated();
    const gate = new Gate();
    const options = { task_id: "restored", history: join(rig.folder, "history.json") };
    const task = start([call.reply, { gate }], options, first);
    await call.reached;
    await task.send("Only packages/api.");
    call.open();
    await gate.reached;
    await first.kill();
    shared.start(task.prompt, { ...options, way: "restored" });
    await task.reach("completed");
    expect(task.requests.map((each) => each.count("Only packages/api."))).toEqual([0, 1, 1]);
    expect(await task.messages()).toMatchObject([{ status: "delivered" }]);
  });

  test("a failure just before the process exits is reported", async () => {
    const agentProcess = ownProcess();
    const task = start([{ refuse: { status: 400 } }], {}, agentProcess);
    expect([await agentProcess.finish(), (await task.task()).status]).toEqual([0, "failed"]);
  });
});

test("the wheel installs into a fresh environment, and runs the example", async () => {
  const run = execa({ cwd: rig.folder, extendEnv: false, env: { ...env, PYTHONDONTWRITEBYTECODE: "1" } });
  const dist = join(rig.folder, "dist");
  const fresh = join(rig.folder, "venv", "bin", "python");
  await run({ cwd: pythonClient })(python, ["-m", "hatchling", "build", "--target", "wheel", "--directory", dist]);
  await run(python, ["-m", "venv", "--without-pip", "venv"]);
  const packages = [`${join(dist, readdirSync(dist).join())}[subagents]`, "pydantic-ai-slim[openai]"];
  const offline = ["--no-index", "--find-links", wheels, "--no-compile"];
  await run(python, ["-m", "pip", "--python", fresh, "install", ...offline, ...packages]);

  const child = rig.plan([{ calls: [["find_files", { word: "tiller_client/py.typed" }]] }]);
  const parent = rig.plan([delegate(child, "async"), waitForChild, { text: "It is typed." }]);
  const example = join(pythonClient, "examples", "researcher.py");
  const { stdout, stderr } = await run(fresh, [example, "openai-chat:scripted", parent.prompt]);
  expect([stdout, stderr]).toEqual(["It is typed.", ""]);
  expect((await child.last()).results).toEqual([expect.stringContaining("site-packages/tiller_client/py.typed")]);
  expect([(await parent.task()).status, (await child.task()).parentId]).toEqual(["completed", await parent.id()]);
});
