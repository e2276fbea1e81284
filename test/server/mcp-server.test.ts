import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

/** The official client, with a token of its own. */
async function connect() {
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Editor", scope: "mcp" });
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", rig.server.url), { requestInit }));
  onTestFinished(() => client.close());
  async function call(...[name, input]: ScriptedCall): Promise<string> {
    const { content, isError } = await client.callTool({ name, arguments: input as Record<string, unknown> });
    return `${isError ? "Error: " : ""}${(content as { text: string }[])[0]?.text}`;
  }
  return { client, call };
}

test("it serves a parent agent's own tools, and names the agents", async () => {
  const { tools } = await (await connect()).client.listTools();
  const briefed = await rig.start();
  await briefed.reach("completed");
  const offered = (await briefed.events()).flatMap((event) => (event.type === "task.briefed" ? event.tools : []));
  expect(tools).toHaveLength(13);
  for (const { name, inputSchema } of tools)
    expect(inputSchema).toEqual(offered.find((tool) => tool.name === name)?.inputSchema);
  expect(tools[0]?.description).toContain("- worker: Does the work");
});

test("a client starts, steers and answers a subagent, across a crash", async () => {
  const { call } = await connect();
  const gate = rig.lab.gate();
  const child = rig.plan([{ calls: [gate.call] }, { calls: [ask("Which?")] }, { text: "Found." }]);
  const task_id = child.key;
  expect(await call(...child.spawn("async"))).toContain("Started");
  await gate.reached;
  expect(await call("send_message_to_subagent", { task_id, message: "Only src." })).toContain("Queued");
  gate.open();
  expect(await call("wait_tasks", { task_ids: [task_id] })).toContain("Which?");
  await rig.restart();
  expect(await call("answer_subagent", { task_id, answer: "The first." })).toContain("Answered");
  expect(await call("wait_tasks", { task_ids: [task_id] })).toContain("Found.");
  expect((await child.request(2)).userText).toMatch(/message from the agent Editor, over MCP\]\nOnly src\./);
  expect((await child.last()).count("The first.")).toBe(1);

  const host = await rig.ok<Task>("GET", `/tasks/${(await child.task()).parentId}`);
  expect([host.status, await call("check_task", { task_id })]).toEqual([
    "completed",
    expect.stringContaining("Found."),
  ]);
});

test("calls side by side each get their own subagent's result, and one that it defines can only read", async () => {
  const { call } = await connect();
  const children = [1, 2, 3].map((number) => rig.plan([{ text: `Result ${number}.` }]));
  const results = await Promise.all(children.map((child) => call(...child.spawn("sync"))));
  expect(results.map((text) => /Result \d/.exec(text)?.[0])).toEqual(["Result 1", "Result 2", "Result 3"]);
  const made = rig.plan();
  await call("delegate", { instructions: "Look.", description: made.prompt });
  expect((await made.last()).tools.toSorted()).toEqual([
    "ask_parent",
    "grep",
    "list_files",
    "read_file",
    "report_progress",
  ]);
});

test("a token sees only what it started, and can approve nothing", async () => {
  const mine = await connect();
  const theirs = await connect();
  const child = rig.plan([{ calls: [rig.lab.deploy().call] }]);
  await mine.call(...child.spawn("async"));
  const task_id = await child.id();
  const { id: question_id } = await child.question();
  expect(await mine.call("answer_subagent", { task_id, question_id, answer: "Yes." })).toContain("Only a person");
  expect(await theirs.call("list_active_tasks", {})).toBe("You have no live subagents.");
  for (const name of ["check_task", "hard_cancel_task"])
    expect(await theirs.call(name, { task_id })).toContain("Error: You have no subagent");
  expect(await mine.call("hard_cancel_task", { task_id })).toContain("Cancelled");
});

test("a person's cancel ends a call that waits, and the client can start again", async () => {
  const { call } = await connect();
  const gate = rig.lab.gate();
  const child = rig.plan([{ calls: [gate.call] }]);
  const waiting = call(...child.spawn("sync"));
  await gate.reached;
  await rig.ok("POST", `/tasks/${(await child.task()).parentId}/cancel`);
  expect(await waiting).toContain("cancelled");
  await child.reach("cancelled");
  expect(await call(...rig.plan().spawn("sync"))).toContain("Done.");
});

test("a client that leaves in the middle of a wait leaves its subagent at work", async () => {
  const { call, client } = await connect();
  const gate = rig.lab.gate();
  const child = rig.plan([{ calls: [gate.call] }]);
  const waiting = call(...child.spawn("sync")).catch(() => {});
  await gate.reached;
  await Promise.all([client.close(), waiting]);
  const events = async () => JSON.stringify(await rig.list(`/tasks/${(await child.task()).parentId}/events`));
  await until("the call to close", async () => (await events()).includes("The client stopped waiting"));
  gate.open();
  await child.reach("completed");
});

test("bad arguments and an unknown tool are results that a model can read", async () => {
  const { call } = await connect();
  expect([await call("task", {}), await call("shell", {})]).toEqual([
    expect.stringContaining("Error: Invalid arguments"),
    "Error: There is no tool shell.",
  ]);
});
