import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Report } from "@/server/core/attach";
import type { Overlap } from "@/server/core/shapes";
import { BareAgent, reading, replying } from "@/test/support/attached";
import { edit, inTurn, read, write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { block, Folder as Conversation, line } from "@/test/support/gptme-folder";
import { listen } from "@/test/support/http";
import type { Request, ScriptedCall } from "@/test/support/model";
import { ROOT } from "@/test/support/process";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const alerts: string[] = [];
const hook = await listen(async (request, response) => response.end(void alerts.push(await text(request))));
afterAll(() => hook.close());

/** The small ACP agent under the name of a real one, which decides how Tiller steers and interrupts it. */
function acpAgent(name: string, givesName: string, args: string[]) {
  const rename = `s/"protocolVersion":1/&,"agentInfo":{"name":"${givesName}","version":"1"}/`;
  const agent = [process.execPath, join(ROOT, "test/support/acp-agent.js"), ...args, "exits"];
  return { name, acp: { command: "sh", args: ["-c", `"$@" | sed -u '${rename}'`, "sh", ...agent] } };
}

const rig = sharedRig({
  fakeClock: true,
  config: () => ({
    workspace: "repo",
    permissions: { allow: ["lab__work", "write_file", "edit_file"] },
    webhooks: [{ url: hook.url, secret: "dummy" }],
    gptme: { logs: "~/logs" },
  }),
  // The small ACP agent saves its history in its folder, which would count as a change in every step.
  files: { "repo/a.txt": "one\n", "repo/flag.txt": "off\n", "repo/.gitignore": "/*.json\n" },
  moreAgents: (urls) => [
    acpAgent("interruptible", "claude-code-acp", [...urls, "steers"]),
    acpAgent("by-approval", "gemini-cli", urls),
    acpAgent("by-turn", "other", urls),
  ],
});

const repo = new Folder(join(rig.folder, "repo"));

beforeAll(() => void repo.commit());

const REMINDER = "Another round will not help";

const times = <T>(count: number, ...round: T[]): T[] => Array.from({ length: count }, () => round).flat();

const forEver =
  (...round: ScriptedCall[]) =>
  ({ number }: Request) => ({ calls: [round[(number - 1) % round.length] as ScriptedCall] });

const reminders = async (task: ScriptedTask) =>
  (await task.messages()).filter(({ author }) => author.name === "repetition");

test("the fourth round brings one reminder and the eighth a question, and each answer starts the count again", async () => {
  const task = await rig.start(forEver(read("a.txt"), read("absent/".repeat(100))), { name: "Looper" });
  expect(await task.question()).toMatchObject({
    kind: "stuck",
    to: "people",
    text: "It made the same calls 8 times with the same results, and a reminder did not help.",
    repetition: { rounds: 8, fromStep: 1, held: true, calls: [{ outcome: "ok" }, { outcome: "error" }] },
  });
  const input = (await task.question()).repetition?.calls[1]?.input ?? "";
  expect([input.length < 700, Object.keys(JSON.parse(input) as object)]).toEqual([true, ["path"]]);
  await task.waitsWith(/Repeating itself/);
  expect(task.requests.map((request) => request.count(REMINDER))).toEqual([...times(8, 0), ...times(8, 1)]);
  await until("the notification", () => alerts.some((alert) => /Looper needs you.*same calls 8 times/.test(alert)));

  const answerPath = `/questions/${(await task.question()).id}/answer`;
  for (const answer of [{ decision: "deny" }, { limits: { maxSteps: 99 } }])
    expect(await rig.refusal("POST", answerPath, answer)).toBe("400 invalid_input");
  await task.answer({ decision: "allow" });
  expect((await task.question()).repetition?.fromStep).toBe(17);
  await task.answer({ text: "Look in docs." });
  await task.question();
  expect([
    task.requests.length,
    (await task.request(33)).count("Look in docs."),
    (await task.request(48)).count(REMINDER),
  ]).toEqual([48, 1, 3]);
  await task.control("cancel");
  expect((await task.questions()).map(({ status }) => status)).toEqual(["answered", "answered", "cancelled"]);
});

test("a stuck subagent asks people, also with a parent that could answer, and wraps up when told to", async () => {
  const child = rig.plan(inTurn(times(8, read("a.txt"))));
  const root = await rig.start([{ calls: [child.spawn("async")] }]);
  expect(await child.question()).toMatchObject({
    to: "people",
    text: expect.stringContaining("called read_file 8 times"),
  });
  await child.control("wrap-up");
  expect([(await child.last()).count("Wrap up now"), (await root.last()).count(REMINDER)]).toEqual([1, 0]);
});

test("honest work brings neither a reminder nor a question", async () => {
  const numbers = [...times(5, 0).keys()];
  const scripts = {
    "edit and test": inTurn(
      times(4, edit("flag.txt", "off", "on"), read("a.txt"), edit("flag.txt", "on", "off"), read("a.txt")).toSpliced(
        0,
        0,
        read("flag.txt"),
      ),
    ),
    polling: inTurn(times(9, noopCall)),
    "similar edits": inTurn(numbers.map((number) => write(`batch/${number}.txt`, "Same.\n"))),
    "changing results": numbers.map(
      (number) => () => (rig.write("repo/status.log", `${number}\n`), { calls: [read("status.log")] }),
    ),
  };
  for (const [name, script] of Object.entries(scripts)) {
    const task = await rig.start(script);
    await task.reach("completed");
    expect([await task.messages(), await task.questions()], name).toEqual([[], []]);
  }
});

test("a call that takes ten seconds is waiting, however often it is made", async () => {
  const agent = await new BareAgent(rig).register();
  for (const number of times(8, 0).keys()) {
    const [call, result] = roundOf(number) as [Report, Report];
    await agent.report([call]);
    await rig.server.skipTime(10);
    await agent.report([result]);
  }
  expect([await agent.task.messages(), await agent.task.questions()]).toEqual([[], []]);
});

/** A gate holds each request of an ACP agent until Tiller has recorded the calls before it, as a real model's delay does. */
async function startLooping(agent: string, rounds: number) {
  const end = new Gate();
  const command = ["execute", { command: "echo same" }] satisfies ScriptedCall;
  const task: ScriptedTask = rig.plan(async ({ number }) => {
    const finished = async () => (await task.events()).filter(({ type }) => type === "call.finished").length;
    if (number <= rounds + 1) await until("the calls so far", async () => (await finished()) >= number - 1);
    return number <= rounds ? { calls: [command] } : { text: "Done.", gate: end };
  });
  await rig.ok("POST", "/tasks", { agent, prompt: task.prompt });
  return { task, end };
}

test("an ACP agent that can be interrupted is reminded, then held, and goes on with the answer", async () => {
  const { task, end } = await startLooping("interruptible", 8);
  expect(await task.question()).toMatchObject({
    text: expect.stringMatching(/though it was sent a reminder\.$/),
    repetition: { held: true },
  });
  await until("the interruption", () => repo.text("cancels"));
  expect((await task.request(8)).count(REMINDER)).toBe(1);
  end.open();
  await task.answer({ text: "Look in docs." });
  expect((await task.last()).count("Look in docs.")).toBe(1);
});

test.for([
  ["by-approval", "result, and has yet to read a reminder.", ["withdrawn"]],
  ["by-turn", "result.", []],
] as const)(
  "the ACP agent %s goes on, and once it is out it has no card and no late reminder",
  async ([agent, words, receipts]) => {
    const { task, end } = await startLooping(agent, 9);
    expect(await task.question()).toMatchObject({
      text: `It called execute 8 times with the same input and ${words}`,
      repetition: { held: false },
    });
    end.open();
    expect([(await task.last()).number, await task.receipts()]).toEqual([10, receipts]);
    expect((await task.questions()).map(({ status }) => status)).toEqual(["cancelled"]);
  },
);

const roundOf = (number: number, output = "Same."): Report[] => [
  { type: "call", ref: `call${number}`, tool: "fetch", input: "{}" },
  { type: "result", ref: `call${number}`, outcome: "ok", output },
];

const roundsOf = (count: number): Report[] => [...times(count, 0).keys()].flatMap((number) => roundOf(number));

test("an attached agent is reminded once and never held, and is still watched after it ignores a wrap-up", async () => {
  const agent = await new BareAgent(rig).register();
  const mail = await agent.report(roundsOf(6), "step");
  expect(mail.messages.map(({ content }) => content.includes(REMINDER))).toEqual([true]);
  expect(await agent.report([reading(mail), replying("Hm."), ...roundsOf(3)], "step")).toMatchObject({
    paused: false,
    cancelled: null,
    messages: [],
  });
  expect(await agent.task.question()).toMatchObject({
    text: expect.stringContaining("a reminder did not help"),
    repetition: { held: false, calls: [{ tool: "fetch", output: "Same." }] },
  });
  expect((await agent.task.task()).status).toBe("running");
  await agent.report(roundOf(0, "Different."));
  expect((await agent.task.questions()).map(({ status }) => status)).toEqual(["cancelled"]);

  await agent.task.control("wrap-up");
  await agent.report(roundsOf(8));
  await agent.task.answer({ text: "Stop." });
  expect((await agent.report([], "step")).messages.map(({ author }) => author.name)).toEqual(["wrap-up", "Owner"]);
  await agent.report(roundsOf(8));
  await agent.task.control("wrap-up");
  expect((await agent.task.questions()).map(({ status }) => status)).toEqual(["cancelled", "answered", "cancelled"]);
});

test("gptme is reminded of a loop that it is in, and not of slow polling, or of a loop that it has left", async () => {
  const round = (output: string) => line("assistant", block("shell", "ls")) + line("system", output);
  const loop = (count: number) => Array.from({ length: count }, () => round("Same.")).join("");
  const conversation = new Conversation(rig);
  const at = (second: number) => ({ timestamp: new Date(second * 1000).toISOString().slice(0, -1) });
  const slowPoll = (second: number) =>
    line("assistant", block("shell", "sleep 10"), at(second)) + line("system", "Not yet.", at(second + 10));
  conversation.append(...[0, 10, 20, 30].map(slowPoll), loop(9) + round("Different."));
  await until("the last result", async () => (await conversation.transcript()).includes("ok: Different."));
  const task = conversation.scripted;
  expect([(await reminders(task)).map(({ status }) => status), conversation.read("prompt-queue.jsonl")]).toEqual([
    ["withdrawn"],
    "",
  ]);
  conversation.append(loop(4));
  expect((await conversation.drain())[0]?.content).toContain(REMINDER);
  conversation.append(loop(4));
  expect((await task.question()).repetition).toMatchObject({ held: false, rounds: 8 });
  conversation.complete();
  await task.reach("completed");
});

/** Each overlap as its path, and the keys of its tasks. */
async function overlapsOf(...tasks: ScriptedTask[]): Promise<string[]> {
  const keyOf = (id: string) => tasks.find(({ knownId }) => knownId === id)?.key ?? id;
  return (await rig.list<Overlap>("/overlaps")).map(
    ({ path, taskIds }) => `${path} ${taskIds.map(keyOf).toSorted().join(" ")}`,
  );
}

const overlap = (path: string, ...tasks: ScriptedTask[]) =>
  `${path} ${tasks
    .map(({ key }) => key)
    .toSorted()
    .join(" ")}`;

test("live tasks overlap across runs, in a shared folder and in checkouts, until one reverts or ends", async () => {
  async function writing(calls: ScriptedCall[], fields = {}) {
    const task = await rig.start(inTurn([...calls, ask("Go?")]), fields);
    await task.question();
    return task;
  }
  const first = await writing([write("both.txt", "1\n2\n3\n4\n5\n"), write("own.txt", "Mine.\n")]);
  expect(await overlapsOf()).toEqual([]);
  const second = await writing([read("both.txt"), edit("both.txt", "5", "five")]);
  const isolated = await writing([write("both.txt", "Other.\n")], { isolation: "worktree" });
  const all = [first, second, isolated];
  expect(await overlapsOf(...all)).toEqual([overlap("both.txt", ...all)]);
  await second.control("revert");
  expect(await overlapsOf(...all)).toEqual([overlap("both.txt", first, isolated)]);
  await isolated.control("cancel");
  await isolated.reach("cancelled");
  expect(await overlapsOf(...all)).toEqual([]);
});

test("a parent does not overlap with the subagent whose work it has merged, when that one goes on", async () => {
  const child = rig.plan([
    ...inTurn([write("merged.txt", "One.\n")]),
    { text: "Done." },
    ...inTurn([ask("Go?"), edit("merged.txt", "One", "Two"), ask("Go?")]),
  ]);
  const root = await rig.start(
    inTurn([
      write("parent.txt", "Mine.\n"),
      child.spawn("sync", { isolation: "worktree" }),
      ["merge_subagent", { task_id: child.key }],
      ask("Go?"),
    ]),
    { isolation: "worktree" },
  );
  await root.question();
  expect((await child.task()).mergeState?.status).toBe("merged");
  await child.control("continue", { text: "More." });
  await child.question();
  expect(await overlapsOf(root, child)).toEqual([]);
  await child.answer({ text: "Go." });
  expect([(await child.request(5)).results.at(-1), await overlapsOf(root, child)]).toEqual([
    expect.stringMatching(/^Changed/),
    [],
  ]);
});
