import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import type { BackgroundProcess, ProcessOutput } from "@/server/core/processes";
import { inTurn, read, write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { changedFiles, changesOf, checkoutOf, Folder } from "@/test/support/git";
import { goingBack, shell } from "@/test/support/going-back";
import type { ScriptedCall } from "@/test/support/model";
import { background, sleepers, waitFor } from "@/test/support/processes";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ config: () => ({ workspace: "code" }), files: { "code/a.txt": "one\n" } });
const code = new Folder(join(rig.folder, "code"));
const auto = { approvals: "auto" };

beforeEach(() => void code.reset().commit({ "a.txt": "one\n" }));

const listOf = async (task: ScriptedTask) => (await task.get<{ items: BackgroundProcess[] }>("/processes")).items;
const causesOf = async (task: ScriptedTask) => (await listOf(task)).map(({ ending }) => ending?.cause);
const on = (tool: string, process_id: number): ScriptedCall => [tool, { process_id }];

async function tmpOf(task: ScriptedTask): Promise<Folder> {
  const all = new Folder(join(rig.folder, ".tiller/shell/tmp"));
  const id = await task.id();
  return all.at(readdirSync(all.path).find((name) => name.startsWith(id)) ?? "");
}

/** Starts a task that waits for an answer, while a process that can write runs `sleep SECONDS`. */
async function parkedWith(seconds: number, first = "touch /tmp/started"): Promise<ScriptedTask> {
  const calls = [background(`${first}; sleep ${seconds}`), ask("Go on?"), shell("cat /tmp/kept")];
  const task = await rig.start(inTurn(calls), auto);
  await task.question();
  await until("the process", () => sleepers(seconds) === 1);
  return task;
}

test("a server answers its own task's commands, and another task finds neither it, its port nor its /tmp", async () => {
  const serve = `node -e "require('http').createServer((_, reply) => reply.end('pong')).listen(4100, '127.0.0.1')"`;
  const fetchIt = "curl -sS --retry 30 --retry-connrefused --retry-delay 1 http://localhost:4100/ 2>/dev/null";
  const calls = [
    shell("echo mine > /tmp/own"),
    background(`echo up; ${serve} & sleep 7101`),
    shell(`cat /tmp/own; ${fetchIt}`),
    ask("Go on?"),
    on("stop_process", 1),
    shell("curl -s http://localhost:4100/"),
  ];
  const owner = await rig.start(inTurn(calls), auto);
  await owner.question();
  expect((await owner.request(4)).results[2]).toBe("Exit code 0.\nmine\npong");
  expect(await owner.get<ProcessOutput>("/processes/1/output")).toEqual({ output: "up\n", ending: null });

  const pry = `curl -s http://127.0.0.1:4100/; echo $?; cat /tmp/own ${rig.folder}/.tiller/shell/tmp/*/own 2>&1 | grep -c mine; cat /proc/*/cmdline | grep -ac 'sleep.710[1]'`;
  const other = await rig.start([{ calls: [shell(pry), on("process_output", 1), on("stop_process", 1)] }], auto);
  const unknown = expect.stringContaining("This task has no background process 1.");
  expect((await other.last()).results).toEqual([expect.stringMatching(/\n7\n0\n0$/), unknown, unknown]);
  expect(sleepers(7101)).toBe(1);

  await owner.answer({ text: "Yes." });
  const last = await owner.last();
  expect(last.results.slice(-2)).toEqual([
    expect.stringMatching(/^Background process 1 was stopped\./),
    expect.stringMatching(/Exit code 7\.$/),
  ]);
  expect(last.userText).not.toContain("Background process");
  await until("each /tmp to go", () => readdirSync(join(rig.folder, ".tiller/shell/tmp")).length === 0);
});

test("a task reads each output once, and does not end before its processes have", async () => {
  const printLater = background(`${waitFor("go")}; echo late; sleep 7102`);
  const gate = new Gate();
  const task = await rig.start(
    [
      { calls: [printLater, background("sleep 7102")] },
      { gate, calls: [on("process_output", 1)] },
      { calls: [on("process_output", 1)] },
    ],
    auto,
  );
  await gate.reached;
  code.put({ go: "" });
  await until("its output", async () => (await task.get<ProcessOutput>("/processes/1/output")).output);
  gate.open();
  expect((await task.last()).results.slice(2)).toEqual([
    "Background process 1 is running.\nlate",
    "Background process 1 is running.\nNo new output.",
  ]);
  expect(await causesOf(task)).toEqual(["task_ended", "task_ended"]);
  await until("them to go", () => sleepers(7102) === 0);
});

test.for(["", "worktree"])(
  "what a process writes between calls is among the changes of its task (isolation: %j)",
  async (isolation) => {
    const gate = new Gate();
    const writer = background(
      `${waitFor("b.txt")}; ${waitFor("/tmp/go")}; echo late > late.txt; echo done; sleep 7103`,
    );
    const task = await rig.start([{ calls: [writer] }, { calls: [shell("echo b > b.txt")] }, { gate }], {
      ...auto,
      ...(isolation && { isolation }),
    });
    await gate.reached;
    (await tmpOf(task)).put({ go: "" });
    await until("the write", async () => (await task.get<ProcessOutput>("/processes/1/output")).output);
    expect(code.git("status", "--porcelain", "--ignored")).toBe(isolation ? "" : "?? b.txt\n?? late.txt");
    gate.open();
    expect((await task.reach("completed")).changes?.files).toBe(2);
    expect((await changesOf(task)).files).toMatchObject([
      { path: "b.txt", steps: [2], uncertain: false },
      // The checkpoint between steps 2 and 3 is taken while the request is made, so either can get the write.
      { path: "late.txt", steps: [expect.toBeOneOf([2, 3])], uncertain: !isolation },
    ]);
    expect(readdirSync(code.path)).toEqual([".git", "a.txt", ...(isolation ? [] : ["b.txt", "late.txt"])]);
  },
);

const ENDINGS: [cause: string, told: string, act: (task: ScriptedTask) => unknown][] = [
  ["stopped", "was stopped by Owner", (task) => task.control("processes/1/stop")],
  [
    "mode_narrowed",
    "approvals became stricter",
    async (task) => rig.ok("PATCH", await task.path(), { approvals: "ask" }),
  ],
  ["key_file", "a key file appeared", () => code.put({ "deep/.env.local": "A=top-secret" })],
  ["file_replaced", "protected was replaced", () => code.remove(".husky")],
  // The file system may give the new file the inode of the old one.
  ["key_file", "a key file appeared", () => code.remove(".env").put({ ".env": "A=top-secret" })],
  ["file_replaced", "protected was replaced", () => code.remove(".mcp.json").put({ ".mcp.json": "{}" })],
];

test.for(ENDINGS)("a process ends for the cause %s, and the model is told", async ([cause, told, act]) => {
  code.put({ ".env": "A=old", ".mcp.json": "{}" });
  const task = await parkedWith(7104);
  await act(task);
  await expect.poll(() => causesOf(task), { timeout: 30_000 }).toEqual([cause]);
  await until("it to go", () => sleepers(7104) === 0);
  await task.answer({ text: "Yes." });
  expect((await task.last()).count(told)).toBe(1);
});

test("a model is not given the output of a process that could read a key file", async () => {
  const reader = background(`${waitFor("go")}; echo read it; sleep 7107`);
  const task = await rig.start(inTurn([reader, ask("Go on?"), on("process_output", 1)]), auto);
  await task.question();
  code.put({ go: "" });
  await until("its output", async () => (await task.get<ProcessOutput>("/processes/1/output")).output);
  code.put({ "deep/.env": "A=top-secret" });
  await task.answer({ text: "Yes." });
  expect((await task.last()).results.at(-1)).toMatch(/did not hide\.\nIts output is not shown.*$/);
});

test("a command's changes are marked as uncertain while another task's process can write", async () => {
  const parked = await parkedWith(7108, `(${waitFor("go")}; touch theirs) & :`);
  const other = await rig.start([{ calls: [shell(`touch go; ${waitFor("theirs")}`)] }], auto);
  await other.reach("completed");
  await parked.control("cancel");
  await parked.reach("cancelled");
  expect((await changesOf(other)).files).toContainEqual(expect.objectContaining({ path: "theirs", uncertain: true }));
});

test("a merge lands on the placeholders of another task's process, and a cancel ends that process", async () => {
  const parked = await parkedWith(7106);
  const make = shell("mkdir .vscode && echo {} | tee .mcp.json > .vscode/settings.json");
  const isolated = await rig.start([{ calls: [make] }], { ...auto, isolation: "worktree" });
  await isolated.reach("completed");
  await isolated.control("merge");
  await parked.control("cancel");
  await parked.reach("cancelled");
  await until("it to go", () => sleepers(7106) === 0);
  expect(readdirSync(code.path)).toEqual([".git", ".mcp.json", ".vscode", "a.txt"]);
  expect([code.git("status", "--porcelain"), (await changesOf(parked)).files]).toEqual(["", []]);
});

test("a rewind stops a process before it restores the files, and says so", async () => {
  const task = await rig.start(
    inTurn([background("while :; do date +%N > busy.txt; sleep 0.01; done"), noopCall, ask("Go on?")]),
    auto,
  );
  await task.question();
  const after = await goingBack(rig).rewind(task, { step: 1 });
  expect(after.userText).toContain("None of your background processes is running.");
  await task.reach("completed");
  expect([await causesOf(task), code.text("busy.txt")]).toEqual([["rewind"], null]);
});

test("a fork has what a process wrote and committed, and a rewind takes both back", async () => {
  const commit = "git add . && git -c user.name=Test -c user.email=test@localhost commit -qm Late";
  const writer = background(`${waitFor("go")}; ${commit}; echo late > late.txt; echo done; sleep 7109`);
  const task = await rig.start(inTurn([writer, ask("Go on?"), noopCall]), { ...auto, isolation: "worktree" });
  await task.question();
  (await checkoutOf(task, rig.folder)).put({ go: "" });
  await until("the writes", async () => (await task.get<ProcessOutput>("/processes/1/output")).output);
  await task.answer({ text: "Yes." });
  await task.reach("completed");

  const look = [{ calls: [shell("git log --format=%s; git status --short")] }];
  const [fork, first] = await goingBack(rig).fork(task, { step: 4 }, look);
  expect(first.userText).toContain("You have none of that task's background processes, and your /tmp is empty.");
  expect((await fork.last()).results.at(-1)).toBe("Exit code 0.\nLate\nChange a.txt\n?? late.txt");
  await goingBack(rig).rewind(task, { step: 1 }, look);
  expect((await task.last()).results).toEqual(["Exit code 0.\nChange a.txt"]);
});

test("a killed server's processes end and leave nothing, and the task carries on with its /tmp", async () => {
  const task = await parkedWith(7105, "echo kept > /tmp/kept; echo made > made.txt");
  await rig.restart("SIGKILL");
  await until("it to go", () => sleepers(7105) === 0);
  expect(await causesOf(task)).toEqual(["restart"]);
  expect(readdirSync(code.path)).toEqual([".git", "a.txt", "made.txt"]);
  await task.answer({ text: "Yes." });
  const last = await task.last();
  expect([last.count("process 1 ended when Tiller stopped"), last.results.at(-1)]).toEqual([1, "Exit code 0.\nkept"]);
  expect((await changesOf(task)).files).toMatchObject([{ path: "made.txt" }]);
});

test("a file tool writes where a process's placeholder stands, which ends that process", async () => {
  const calls = [background("touch /tmp/started; sleep 7110"), read(".mcp.json"), write(".mcp.json", "{}")];
  const task = await rig.start(inTurn([...calls, on("process_output", 1)]), auto);
  await task.answer({ decision: "allow" });
  expect((await task.last()).results.slice(1)).toEqual([
    expect.not.stringContaining("is a folder"),
    expect.stringMatching(/^Created/),
    expect.stringContaining("protected was replaced"),
  ]);
  await task.reach("completed");
  expect([code.text(".mcp.json"), await changedFiles(task)]).toEqual(["{}", ["added .mcp.json"]]);
});

test("a revert takes back a file that a process has just written again", async () => {
  const builder = background(
    `echo first > out.txt; ${waitFor("/tmp/go")}; echo second > out.txt; echo done; sleep 7111`,
  );
  const task = await rig.start(inTurn([builder, shell(waitFor("out.txt")), ask("Go on?")]), auto);
  await task.question();
  (await tmpOf(task)).put({ go: "" });
  await until("the write", async () => (await task.get<ProcessOutput>("/processes/1/output")).output);
  await task.control("revert", { paths: ["out.txt"] });
  expect([code.text("out.txt"), await changedFiles(task)]).toEqual([null, []]);
  await task.control("cancel");
  await task.reach("cancelled");
});
