import { describe, expect, test } from "vitest";
import { FRAMEWORKS, type Framework } from "@/test/support/attached/frameworks";
import { launch } from "@/test/support/attached/launch";
import { contract } from "@/test/support/contract";
import { Gate, until } from "@/test/support/gate";
import type { Script } from "@/test/support/model";
import { ask } from "@/test/support/rig";
import { RUNS_ALL } from "@/test/support/thorough";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

const TESTED = RUNS_ALL ? (Object.keys(FRAMEWORKS) as Framework[]) : (["streamText", "langchain"] as const);

describe.each(TESTED)("%s", (framework) => {
  async function start(script: Script) {
    const task = rig.plan(script);
    const { exit } = await launch(rig, framework, task);
    await task.id();
    return Object.assign(task, { exit });
  }

  contract({
    rig,
    isSlow: framework !== "streamText",
    can: { steer: "step", confirm: true, interrupt: false, pause: true, resume: false },
    start,
    gated(output) {
      const gate = rig.lab.gate(output);
      return Object.assign(gate, { reply: { calls: [gate.call] } });
    },
    ask: (question, choices) => ({ calls: [ask(question, choices)] }),
  });

  test("its reply shows as it streams, and cancel aborts the request, after which the process exits", async () => {
    const gate = new Gate();
    const task = await start([{ text: ["Half", " of it."], gate }]);
    await gate.reached;
    if (framework !== "generateText") await rig.watchDraft(task, "Half");
    await task.control("cancel", { reason: "Enough." });
    await task.reach("cancelled");
    await until("the request to be aborted", () => task.requests[0]?.aborted);
    expect(await task.exit).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Threw") });
  });

  const failures = [{ refuse: { status: 400 } }, { text: ["Half", "."], drop: "socket" }] as const;
  test.for(framework === "generateText" ? [0] : [0, 1])("a request that fails delivers nothing (%i)", async (index) => {
    const call = rig.lab.gate();
    const task = await start([{ calls: [call.call] }, failures[index] as object]);
    await call.reached;
    await task.send("Only src.");
    call.open();
    expect((await task.reach("failed")).error).toMatch(/\w/);
    expect([task.requests[1]?.count("Only src."), (await task.messages())[0]?.status]).toEqual([1, "undelivered"]);
    expect((await task.exit).exitCode).toBe(0);
  });

  test("a first request that fails ends the task", async () => {
    const task = await start([{ refuse: { status: 400 } }]);
    expect((await task.reach("failed")).error).toMatch(/400|Scripted refusal/);
  });

  test("a tool's error still reaches the model, and shows as one", async () => {
    const task = await start([{ calls: [["crash"]] }]);
    expect((await task.last()).count("The tool broke.")).toBe(1);
    expect((await task.events()).filter(({ type }) => type === "call.finished")).toMatchObject([{ outcome: "error" }]);
    // The loop reports no usage, and the scripted model gives it only in a stream.
    if (framework === "streamText" || framework === "langchain") expect((await task.task()).usage.outputTokens).toBe(4);
  });

  test("an agent that a tool starts is that call's child, and can be steered", async () => {
    const call = rig.lab.gate();
    const child = rig.plan([{ calls: [call.call] }, { text: "Found it." }]);
    const parent = await start([{ calls: [["delegate", { prompt: child.prompt }]] }]);
    await call.reached;
    await child.send("Only src.");
    call.open();
    expect((await parent.last()).results).toEqual(["Found it."]);
    expect(await child.reach("completed")).toMatchObject({ parentId: await parent.id(), agent: "helper" });
    expect([await child.receipts(), parent.requests.length]).toEqual([["delivered in 2"], 2]);
    const events = await parent.events();
    const started = events.find((event) => event.type === "child.started");
    expect(started?.call).toBe(events.find((event) => event.type === "call.observed")?.call);
    expect(await parent.exit).toEqual({ stdout: "Done.", stderr: "", exitCode: 0 });
  });

  test("cancel reaches a child that waits for an answer", async () => {
    const child = rig.plan([{ calls: [ask("Go?")] }]);
    const parent = await start([{ calls: [["delegate", { prompt: child.prompt }]] }]);
    await child.question();
    expect((await child.events()).filter(({ type }) => type === "call.observed")).toHaveLength(1);
    await parent.control("cancel");
    await parent.reach("cancelled");
    expect([(await child.reach("cancelled")).status, child.requests.length, parent.requests.length]).toEqual([
      "cancelled",
      1,
      1,
    ]);
    expect((await parent.exit).exitCode).toBe(0);
  });

  test("with Tiller down it works, says so once, and exits", async () => {
    const task = rig.plan([{ calls: [ask("Go?")] }, { calls: [["crash"]] }]);
    await rig.server.stop();
    const { exit } = await launch(rig, framework, task);
    const { stdout, stderr, exitCode } = await exit.finally(() => rig.server.start());
    expect([stdout, exitCode, task.requests[1]?.count("Nobody could be asked")]).toEqual(["Done.", 0, 1]);
    expect(stderr).toMatch(/^Tiller cannot be reached at [^\n]+$/);
  });

  test("a new process with the same id reads, once, the message that the killed one had in flight", async () => {
    const call = rig.lab.gate();
    const gate = new Gate();
    const task = rig.plan([{ calls: [call.call] }, { text: ["Lo", "st."], gate }, { text: "Steered." }]);
    const first = await launch(rig, framework, task, { attach: { id: task.key } });
    await call.reached;
    await task.send("Only src.");
    call.open();
    await gate.reached;
    first.kill();
    await launch(rig, framework, task, { attach: { id: task.key } });
    const last = await task.last();
    expect([last.number, last.count("Only src."), (await task.task()).result]).toEqual([3, 1, "Steered."]);
    expect(await task.messages()).toMatchObject([{ status: "delivered" }]);
  });
});
