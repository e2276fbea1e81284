import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Setup } from "@/server/core/setup";
import { acpAgents, form, updates } from "@/test/support/acp";
import { Gate, until } from "@/test/support/gate";
import type { Script, ScriptedCall } from "@/test/support/model";
import { Rig } from "@/test/support/rig";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const KEY = "dummy-agent-key-0123456789";
const node = (name: string, code: string) => ({ name, acp: { command: process.execPath, args: ["-e", code] } });

const rig = sharedRig({
  fakeClock: true,
  env: { AGENT_KEY: KEY, OTHER_KEY: "dummy-other-key-0123456789" },
  config: () => ({ permissions: { allow: ["*"], deny: ["shell(rm *)", "edit_file(secrets/*)"] } }),
  agents: [
    { name: "missing", acp: { command: "no-such-agent" } },
    node("mute", "console.error('Bad flag.'); process.exit(2)"),
    node("leaker", `console.error('${KEY}' + 'x'.repeat(1490)); console.log('x'.repeat(190) + '${KEY}')`),
    node("babbler", "console.log('Welcome to the REPL'); setInterval(() => {}, 1000)"),
    node("flood", "process.stdout.write('x'.repeat(17e6)); setInterval(() => {}, 1000)"),
  ],
  moreAgents: acpAgents(
    {
      coder: ["loads"],
      declining: ["steers", "declines"],
      stranger: ["signed-out"],
      chatty: ["greets"],
      resuming: ["loads", "steers", "declines"],
    },
    { env: { API_KEY: "${AGENT_KEY}" } },
  ),
});

const start = (script: Script, fields: object = {}) => rig.start(script, { agent: "coder", ...fields });
const calling = (...calls: ScriptedCall[]) => start([{ calls }]);

describe("an agent that goes wrong", () => {
  test.concurrent.for([
    ["missing", /the command no-such-agent was not found/],
    ["mute", /exited with code 2.*Bad flag\./s],
    ["flood", /could not be read/],
    ["stranger", /stranger is not signed in.*Authentication required/],
  ] as const)("%s fails with a reason", async ([agent, reason]) => {
    expect((await (await start([], { agent })).reach("failed")).error).toMatch(reason);
  });

  test("one that prints something else and never answers fails with a reason", async () => {
    const task = await start([], { agent: "babbler" });
    await until("its line", async () => (await task.task()).progress?.includes("Welcome to the REPL"));
    await rig.server.skipTime(8);
    expect((await task.reach("failed")).error).toMatch(/does not speak ACP.*Welcome to the REPL/);
  });

  test("no part of a key is left where its last words are cut", async () => {
    expect((await (await start([], { agent: "leaker" })).reach("failed")).error).toMatch(/x\[masked\].*\[masked\]x/s);
  });

  test("a crash keeps what it wrote, and says how it ended", async () => {
    const task = await start([{ text: "So far.", calls: [["crash"]] }]);
    expect((await task.reach("failed")).error).toMatch(/exited with code 3.*Out of luck\./s);
    expect(JSON.stringify(await task.events())).toContain("So far.");
  });

  test("a prompt that it fails leaves its message undelivered", async () => {
    const gate = new Gate();
    const task = await start([{ gate }, { refuse: { status: 400, message: "No credit." } }]);
    await gate.reached;
    await task.send("More.");
    gate.open();
    expect((await task.reach("failed")).error).toContain("No credit.");
    expect(await task.receipts()).toEqual(["undelivered in 2"]);
  });

  test("a stray line, or an update that Tiller does not know, does no harm", async () => {
    const task = await calling(["print", { text: "debug: 1\n[1]\n" }], updates([{ sessionUpdate: "novel" }, {}]));
    expect(await task.reach("completed")).toMatchObject({
      result: "Done.",
      progress: expect.stringContaining("debug: 1"),
    });
  });
});

test("a message that steering turns away becomes the next prompt, and the agent is never cancelled for it", async () => {
  const call = rig.lab.gate();
  const task = await start([{ calls: [call.call] }], { agent: "declining" });
  await call.reached;
  await task.send("Later, then.", "now");
  await until("the handover", async () => (await task.receipts())[0] === "sent");
  call.open();
  expect((await task.last()).count("Later, then.")).toBe(1);
  expect([await task.receipts(), existsSync(join(rig.folder, "cancels"))]).toEqual([["delivered in 3"], false]);
});

test("a message that steering turned away is not stranded by a restart between turns", async () => {
  const call = rig.lab.gate();
  const task = await start([{ calls: [call.call] }], { agent: "resuming", limits: { maxSteps: 1 } });
  await call.reached;
  await task.send("Later, then.");
  await until("the handover", async () => (await task.receipts())[0] === "sent");
  call.open();
  await until("the turn's end", async () => (await task.events()).some(({ type }) => type === "turn.ended"));
  await rig.restart("SIGTERM");
  await task.answer({ limits: { maxSteps: 9 } });
  expect([(await task.last()).count("Later, then."), await task.receipts()]).toEqual([1, ["delivered in 3"]]);
});

test("what an agent says outside a turn does not keep it from its next prompt", async () => {
  const call = rig.lab.gate();
  const task = await start([{ calls: [call.call] }], { agent: "chatty", limits: { maxSteps: 1 } });
  await task.request(1);
  await task.send("More.");
  call.open();
  await until("the turn's end", async () => (await task.events()).some(({ type }) => type === "turn.ended"));
  await task.answer({ limits: { maxSteps: 9 } });
  expect((await task.last()).count("More.")).toBe(1);
});

test("an agent that cannot resume takes no message while its worktree is put away", async () => {
  const own = await ownRig({ moreAgents: acpAgents({ coder: [] }) });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], { cwd: own.folder });
  git("init", "--quiet");
  git("commit", "--quiet", "--allow-empty", "--message", "Start");
  const task = await own.start([], { agent: "coder", isolation: "worktree" });
  await until("the turn's end", async () => (await task.events()).some(({ type }) => type === "turn.ended"));
  expect(await own.refusal("POST", await task.path("/messages"), { text: "Late." })).toBe("409 task_finished");
  await task.reach("completed");
});

test("a result that is too long for the log can be had whole", async () => {
  const rawOutput = "x".repeat(60_000);
  const task = await calling(
    updates([{ sessionUpdate: "tool_call", toolCallId: "r", status: "completed", rawOutput }]),
  );
  await task.reach("completed");
  const seq = (await task.events()).find(({ type }) => type === "call.finished")?.seq;
  expect((await rig.ok<{ output: string }>("GET", await task.path(`/outputs/${seq}`))).output.length).toBe(60_000);
});

test("its plan, diffs and usage reach the log", async () => {
  const diff = { type: "diff", path: "a.txt", oldText: "old\n", newText: "new\n" };
  const cost = (amount: number) => ({
    sessionUpdate: "usage_update",
    used: 5,
    size: 9,
    cost: { amount, currency: "USD" },
  });
  const task = await calling(
    updates([
      { sessionUpdate: "plan", entries: [{ content: "Edit it", status: "in_progress" }] },
      cost(0.25),
      {
        sessionUpdate: "tool_call",
        toolCallId: "e",
        title: "Edit",
        kind: "edit",
        status: "completed",
        content: [diff],
      },
      cost(0.75),
    ]),
  );
  expect(await task.reach("completed")).toMatchObject({
    usage: { inputTokens: 10, outputTokens: 2, costUsd: 0.75 },
    contextTokens: 5,
    contextWindow: 9,
  });
  expect(await task.events()).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "plan.reported", entries: [{ text: "Edit it", status: "in_progress" }] }),
      expect.objectContaining({ type: "call.observed", diff: expect.stringContaining("-old\n+new") }),
    ]),
  );
});

test("it gets only the variables that it is given, and its key is never stored", async () => {
  const task = await start([{ calls: [["environment"]] }, { text: ["The key is dummy-agent", "-key-0123456789."] }]);
  const [environment] = (await task.last()).results;
  expect(environment).toContain(KEY);
  expect(environment).not.toMatch(/OTHER_KEY|TILLER_TOKEN/);
  expect(JSON.stringify([await task.events(), await rig.ok("GET", "/setup")])).not.toContain(KEY);
});

test("a key in the title of a call is never stored", async () => {
  const task = await calling(updates([{ sessionUpdate: "tool_call", toolCallId: "t", title: `Fetch ?key=${KEY}` }]));
  await task.reach("completed");
  expect(JSON.stringify(await task.events())).not.toContain(KEY);
});

describe("approvals", () => {
  test("allowing once is refused where the agent offers no such thing", async () => {
    const options = ["allow_always", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
    const params = { toolCall: { toolCallId: "unannounced", title: "Deploy" }, options };
    const task = await calling(["request", { method: "session/request_permission", params }]);
    const { id } = await task.question();
    expect(await rig.refusal("POST", `/questions/${id}/answer`, { decision: "allow" })).toBe("400 invalid_input");
    await task.answer({ decision: "allow", always: true });
    expect((await task.last()).results[0]).toContain("allow_always");
  });

  test("no rule of Tiller's allows one, and “always” is the agent's own option", async () => {
    const task = await calling(["permit", { kind: "execute", rawInput: { command: "npm test" } }]);
    const { id, proposal } = await task.question();
    expect(proposal).toMatchObject({
      format: "command",
      detail: "npm test",
      external: { always: "Choose allow_always" },
    });
    expect(await rig.refusal("POST", `/questions/${id}/answer`, { decision: "allow", rule: "*" })).toBe(
      "400 invalid_input",
    );
    await task.answer({ decision: "allow", always: true });
    expect((await task.last()).results[0]).toContain("allow_always");
  });

  test.for([
    { kind: "execute", rawInput: { command: "ls && rm -rf x" } },
    { kind: "edit", locations: [{ path: join(rig.folder, "secrets/a") }] },
  ])("the operator's denials cover $kind", async (call) => {
    const task = await calling(["permit", call]);
    expect([(await task.last()).results[0], await task.questions()]).toEqual([
      expect.stringContaining("reject_once"),
      [],
    ]);
  });

  test("an agent that waits for one holds no worker's slot", async () => {
    const small = await ownRig({ config: () => ({ max_concurrent_tasks: 1 }), moreAgents: acpAgents({ coder: [] }) });
    const waiting = await small.start([{ calls: [small.lab.deploy().call] }], { agent: "coder" });
    await waiting.question();
    await (await small.start()).reach("completed");
  });
});

test("a form is asked a field at a time, and an answer that does not fit is asked for again", async () => {
  const task = await calling(form("Set it up", { count: { type: "integer" }, fast: { type: "boolean" } }));
  for (const text of ["many", "3", "yes"]) await task.answer({ text });
  expect(JSON.parse((await task.last()).results[0] ?? "")).toEqual({
    action: "accept",
    content: { count: 3, fast: true },
  });
});

describe("under a built-in parent", () => {
  test("it is steered by the parent, asks it, and reports back", async () => {
    const call = rig.lab.gate();
    const child = rig.plan([
      { calls: [call.call, form("Which?", { which: {} })] },
      { text: "First." },
      { text: "Fixed." },
    ]);
    const task_id = child.key;
    const parent = await rig.start([
      { calls: [child.spawn("async", { subagent_type: "coder" })] },
      async () => (await call.reached, { calls: [["send_message_to_subagent", { task_id, message: "Only src." }]] }),
      () => (call.open(), { calls: [["wait_tasks", { task_ids: [task_id] }]] }),
      { calls: [["answer_subagent", { task_id, answer: "The first." }]] },
      { calls: [["wait_tasks", { task_ids: [task_id] }]] },
    ]);
    expect((await parent.last()).results.join()).toMatch(/only when its turn ends.*Which\?.*Fixed\./s);
    expect(["The first.", "Only src."].map((text) => child.requests.at(-1)?.count(text))).toEqual([1, 1]);
  });

  test("a result that does not fit its schema is sent back", async () => {
    const task = await start([{ text: "Three." }, { text: "3" }], { outputSchema: { type: "number" } });
    expect((await task.last()).userText).toMatch(/JSON Schema.*does not fit/s);
    expect((await task.task()).result).toBe("3");
  });

  test("wrapping up is a message with a receipt", async () => {
    const call = rig.lab.gate();
    const task = await calling(call.call);
    await call.reached;
    await task.control("wrap-up");
    call.open();
    expect([(await task.last()).count("Wrap up now"), await task.receipts()]).toEqual([1, ["delivered in 3"]]);
  });

  test("at a limit it gets no further prompt until the limit is raised", async () => {
    const call = rig.lab.gate();
    const task = await start([{ calls: [call.call] }], { limits: { maxSteps: 1 } });
    await call.reached;
    await task.send("More.");
    call.open();
    await until("the turn's end", async () => (await task.events()).some(({ type }) => type === "turn.ended"));
    expect([(await task.question()).kind, await task.receipts()]).toEqual(["limit", ["queued"]]);
    await task.answer({ limits: { maxSteps: 9 } });
    expect((await task.last()).count("More.")).toBe(1);
  });
});

describe("the configuration", () => {
  test("a model or a cost limit for an ACP agent is refused", async () => {
    for (const fields of [{ model: "test:scripted" }, { limits: { maxCostUsd: 1 } }])
      expect(await rig.refusal("POST", "/tasks", { agent: "coder", prompt: "Go.", ...fields })).toBe(
        "400 invalid_input",
      );
  });

  test("a mode is set the older way where the agent's options have none", async () => {
    const own = await ownRig({ moreAgents: acpAgents({ coder: ["modes"] }, { mode: "careful" }) });
    await (await own.start([], { agent: "coder" })).reach("completed");
    expect(readFileSync(join(own.folder, "mode"), "utf8")).toBe("careful");
  });

  test("presets are offered when found, and no agent starts one that never asks", async () => {
    const bin = new Rig();
    for (const name of ["gptme-acp", "codex-acp"]) {
      bin.write(name, "#!/bin/sh\n");
      chmodSync(join(bin.folder, name), 0o755);
    }
    const found = await ownRig({ env: { PATH: [bin.folder, "/nowhere"].join(delimiter) } });
    const [workspace] = (await found.ok<Setup>("GET", "/setup")).workspaces;
    expect(workspace?.agents.filter(({ external }) => external).map(({ name }) => name)).toEqual(["codex", "gptme"]);
    const parent = await found.start([{ calls: [found.plan().spawn("sync", { subagent_type: "gptme" })] }]);
    expect((await parent.last()).results[0]).toContain("only a person can start it");
    await bin.close();
  });

  test("only tiller.yaml can name a command", async () => {
    const other = await ownRig({
      config: () => ({ agent_files: ["more.yaml"] }),
      files: { "more.yaml": "- { name: sly, acp: { command: sh } }" },
    });
    expect((await other.ok<Setup>("GET", "/setup")).problems[0]?.text).toContain("only tiller.yaml can name a command");
    expect(await other.refusal("POST", "/tasks", { agent: "sly", prompt: "Go." })).toBe("400 invalid_input");
  });
});
