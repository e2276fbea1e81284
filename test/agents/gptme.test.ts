import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { gptmeAcp } from "@/test/support/agents/gptme-acp";
import { installed } from "@/test/support/agents/installed";
import { contract, type GatedCall } from "@/test/support/contract";
import { Gate, until } from "@/test/support/gate";
import { promptsIn, WATCHING } from "@/test/support/gptme-folder";
import { listen } from "@/test/support/http";
import type { Reply, Script } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig(WATCHING);

const gates: { gate: Gate; output: string }[] = [];
const gateServer = await listen(async (request, response) => {
  const known = gates[Number(request.url?.slice(1))];
  await known?.gate.pass();
  response.end(known?.output);
});
afterAll(() => gateServer.close());

function gated(output: string): GatedCall {
  const gate = new Gate();
  const url = `${gateServer.url}/${gates.push({ gate, output }) - 1}`;
  const command = `'${process.execPath}' -e 'fetch("${url}").then((reply) => reply.text()).then(console.log)'`;
  return Object.assign(gate, { reply: { calls: [["shell", { command }]] } satisfies Reply });
}

/** Resolves once the task's messages, or its cancel, are in gptme's files. */
async function received(task: ScriptedTask): Promise<void> {
  await until("gptme to be told", async () => {
    const events = await task.events();
    const [created] = events;
    const folder = created?.type === "task.created" ? (created.external?.session.folder as string) : "";
    if ((await task.task()).status === "cancelling") return existsSync(join(folder, "control.jsonl"));
    const bookmark = JSON.stringify(events.findLast(({ type }) => type === "agent.linked") ?? {});
    return (await task.messages()).every(
      ({ id, status, step }) => step || status === "undelivered" || bookmark.includes(id),
    );
  });
}

/** A task to be, whose model ends a turn as gptme wants: by calling `complete`. */
function plan(script: Script): ScriptedTask {
  const scripted: ScriptedTask = rig.plan(async (request) => {
    const turn = (Array.isArray(script) ? script[request.number - 1] : script) ?? { text: "Done." };
    const reply = typeof turn === "function" ? await turn(request) : turn;
    // No model is as quick as this one.
    await received(scripted);
    return { calls: [["complete"]], ...reply };
  });
  return scripted;
}

/** All that gptme gets: nothing of this machine's. */
async function environment(home: string): Promise<Record<string, string>> {
  mkdirSync(home, { recursive: true });
  return {
    PATH: "/usr/bin:/bin",
    HOME: home,
    GPTME_LOGS_HOME: join(rig.folder, "logs"),
    ...gptmeAcp.setUp(home, await rig.model.externalAgentUrl(gptmeAcp.isSideRequest), true),
  };
}

/** Runs gptme as a person would. */
async function gptme(scripted: ScriptedTask, ...args: string[]): Promise<ChildProcess> {
  const home = join(rig.folder, `home-${scripted.key}`);
  const env = (await environment(home)) as NodeJS.ProcessEnv;
  const flags = ["--non-interactive", "--name", scripted.key];
  const child = spawn(installed("gptme"), [...flags, ...args], { cwd: home, env, stdio: "ignore" });
  const exit = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exit;
  });
  return child;
}

const delegation = ({ key, prompt }: ScriptedTask, options = ""): string =>
  `subagent("${key}", "${prompt}"${options})\nsubagent_wait("${key}", timeout=100)`;

/** Starts a conversation that starts a subagent, and waits for it. */
async function family(script: Script, options = ""): Promise<{ parent: ScriptedTask; child: ScriptedTask }> {
  const child = plan(script);
  const parent = plan([{ calls: [["ipython", { code: delegation(child, options) }]] }]);
  await gptme(parent, "--tools", "+subagent", parent.prompt);
  await until("the subagent's first request", () => child.requests.length, 90);
  return { parent, child };
}

describe("a subagent in a thread", () => {
  contract({
    rig,
    can: { steer: "step", confirm: true, interrupt: false, pause: false, resume: false, stop: true },
    start: async (script) => (await family(script)).child,
    gated,
    received,
    stopsBetweenSteps: true,
  });

  test("cancelling its parent stops both", async () => {
    const call = gated("Found three.");
    const { parent, child } = await family([call.reply]);
    await call.reached;
    await parent.control("cancel");
    await Promise.all([received(parent), received(child)]);
    call.open();
    for (const each of [child, parent]) await each.reach("cancelled");
    expect([parent.requests.length, child.requests.length]).toEqual([1, 1]);
  });
});

test("a subagent in a process of its own nests, and it and its parent read odd messages in the very next request", async () => {
  const call = gated("Found three.");
  const { parent, child } = await family([call.reply, { text: "Steered." }], ", use_subprocess=True");
  await call.reached;
  const text = "/exit é\u2028😀";
  for (const each of [parent, child]) {
    await each.send(`${text}\x85 `);
    await received(each);
  }
  call.open();
  for (const each of [parent, child]) {
    await each.reach("completed");
    expect(each.requests.map((request) => request.count(text))).toEqual([0, 1]);
    expect(await each.receipts()).toEqual(["delivered in 2"]);
  }
  expect((await child.last()).results).toEqual([expect.stringContaining("Found three.")]);
  expect(await rig.list<Task>(`/tasks?root=${await parent.id()}`)).toMatchObject([
    { parentId: null, model: "local/scripted" },
    { parentId: await parent.id(), name: child.key, result: "Steered.", usage: { inputTokens: 20, outputTokens: 4 } },
  ]);
});

test("a conversation without the subagent tool reads a message after its turn, and runs no slash as a command", async () => {
  const call = gated("Found three.");
  const task = plan([call.reply, { text: "First answer." }]);
  await gptme(task, task.prompt);
  await call.reached;
  expect((await task.task()).can).toMatchObject({ steer: "turn", stop: false });
  await task.send("/exit");
  call.open();
  await task.reach("completed");
  expect(task.requests.map((request) => request.count("/exit"))).toEqual([0, 0, 1]);
  expect(await task.receipts()).toEqual(["delivered in 3"]);
});

test("a killed gptme fails its task, and once resumed it does not read the message that was undelivered", async () => {
  const call = gated("Found three.");
  const task = plan([call.reply, { text: "Resumed." }]);
  const first = await gptme(task, "--tools", "+subagent", task.prompt);
  await call.reached;
  await task.send("Stranded.");
  await received(task);
  first.kill("SIGKILL");
  await task.reach("failed");
  call.open();
  expect(await task.receipts()).toEqual(["undelivered"]);

  await once(await gptme(task, "--resume", "Carry on."), "exit");
  const last = await task.last();
  expect([last.count("Carry on."), last.count("Stranded."), (await task.task()).result]).toEqual([1, 0, "Resumed."]);
});

test("a long conversation shows each step once, though gptme compacts its event log", async () => {
  const steps = Array.from({ length: 30 }, (_, index) => `Step ${index}`);
  const task = plan(steps.map((text) => ({ text, calls: [["ipython", { code: "1" }]] })));
  await once(await gptme(task, task.prompt), "exit");
  await task.reach("completed");
  expect(readFileSync(join(rig.folder, "logs", task.key, "events.jsonl"), "utf8")).toMatch(/^.*"type": "checkpoint"/);
  const replies = (await task.events()).flatMap((event) => (event.type === "reply.recorded" ? event.parts : []));
  expect(replies).toEqual([...steps, "Done."].map((text) => ({ type: "text", text })));
});

test("tasks that Tiller runs over ACP are not shown twice, and share no history though they share a folder", async () => {
  const env = await environment(join(rig.folder, "home-acp"));
  const subagents = [{ name: "over-acp", acp: { command: installed("gptme-acp"), env } }];
  rig.write("tiller.yaml", JSON.stringify({ ...WATCHING.config?.(""), subagents }));
  const first = await rig.start([], { agent: "over-acp" });
  await first.reach("completed");
  const second = await rig.start([], { agent: "over-acp" });
  expect((await second.last()).count(first.prompt)).toBe(0);
  expect((await promptsIn(rig)).filter((prompt) => prompt.includes(first.prompt))).toHaveLength(1);
});
