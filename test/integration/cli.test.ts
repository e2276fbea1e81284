import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { commandLineOf, failed } from "@/test/support/cli";
import { Gate, until } from "@/test/support/gate";
import { Folder, WATCHING } from "@/test/support/gptme-folder";
import { listen } from "@/test/support/http";
import { ROOT, TOKEN } from "@/test/support/process";
import { ask, noopCall } from "@/test/support/rig";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();
const tiller = commandLineOf(rig);

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "tiller-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

test("run shows progress as it comes on stderr, and prints only the result", async () => {
  const gate = new Gate();
  const child = rig.plan([{ text: "Found it." }]);
  const task = rig.plan([{ calls: [child.spawn("sync")] }, { text: ["The ", "result."], gate }]);
  const run = tiller(["run", "worker"], { input: `${task.prompt}\nSecond line.\n` });
  await run.shows("    The ");
  gate.open();
  const { stdout, stderr, exitCode } = await run;
  expect([stdout, exitCode, (await task.task()).prompt]).toEqual(["The result.", 0, `${task.prompt}\nSecond line.`]);
  expect(stderr).toContain(`[${child.key} ${await child.id()}] says:\n    Found it.`);
  expect(stderr.match(/The result\./g)).toHaveLength(1);
  expect((await tiller(["ls", await child.id()])).stdout).toMatch(
    /^ID .*\n\w+ +completed  worker .*\n\w+ +completed    worker /,
  );
});

test("run's exit status is the outcome, and Ctrl-C cancels its task but not tail's", async () => {
  const failing = rig.plan([{ refuse: { status: 400 } }]);
  expect(await tiller(["run", "-q", "worker", failing.prompt])).toMatchObject(failed("Scripted refusal"));
  expect(await tiller(["run", "nobody", "Hello."])).toMatchObject(failed("nobody"));

  const task = rig.plan([{ calls: [ask("Go?")] }]);
  const run = tiller(["run", "worker", task.prompt]);
  const left = tiller(["tail", await task.id()]);
  const stays = tiller(["tail", await task.id()]);
  for (const each of [run, left, stays]) await each.shows("tiller answer");
  left.kill("SIGINT");
  await left;
  expect((await task.task()).status).toBe("waiting_for_answer");
  run.kill("SIGINT");
  expect([(await run).exitCode, (await stays).exitCode, (await task.task()).status]).toEqual([130, 2, "cancelled"]);
});

test("steer takes each timing, and --wait gives the receipt", async () => {
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  const id = (await task.id()).slice(0, 8);
  await task.question();
  expect((await tiller(["steer", id, "--now", "Two", "words."])).stdout).toBe("Queued");
  expect(await tiller(["steer", id, "--after-turn", "--timeout", "0.1"], { input: "Later." })).toMatchObject({
    exitCode: 1,
    stdout: "Queued",
  });
  expect(await tiller(["steer", id], { input: " \n" })).toMatchObject(failed("blank"));
  const waiting = tiller(["steer", id, "-", "--wait"], { input: "Third." });
  await until("the message", async () => (await task.messages()).length === 3);
  expect((await tiller(["answer", id, "Go."])).stdout).toBe("Answered");
  expect(await waiting).toMatchObject({ stdout: "Delivered in step 2", exitCode: 0 });
  expect((await task.messages()).map(({ text, when }) => `${when} ${text}`)).toEqual([
    "now Two words.",
    "after_turn Later.",
    "next_step Third.",
  ]);
  await task.reach("completed");
  const late = await tiller(["steer", id, "Late.", "--json"]);
  expect([late.exitCode, JSON.parse(late.stderr)]).toMatchObject([1, { error: { code: "task_finished" } }]);
});

test("answer settles approvals and limits, and never takes text for a decision", async () => {
  const first = rig.lab.deploy();
  const second = rig.lab.deploy();
  const task = rig.plan([{ calls: [first.call] }, { calls: [second.call] }]);
  const { stdout: id } = await tiller(["run", "-d", "--max-steps", "2", "worker", task.prompt]);
  await task.question();
  expect((await tiller(["questions"])).stdout).toContain(`${id} needs approval for lab__deploy`);
  expect(await tiller(["answer", id, "yes"])).toMatchObject(failed("--allow"));
  await tiller(["answer", id, "--deny", "Not on a Friday."]);
  await task.question();
  await tiller(["answer", id, "--allow"]);
  await until("the limit", async () => (await task.question()).kind === "limit");
  await tiller(["answer", id, "--max-steps", "5"]);
  expect([(await task.last()).count("Not on a Friday."), first.arrivals, second.arrivals]).toEqual([1, 0, 1]);
});

test("an id may be shortened, a whole one wins, and an ambiguous one changes nothing", async () => {
  for (const id of ["job", "job-a", "job-b1"]) await (await rig.start([{ calls: [ask("Go?")] }], { id })).question();
  expect(await tiller(["cancel", "job-"])).toMatchObject(failed("job-a, job-b1"));
  expect(await tiller(["cancel", "jobs"])).toMatchObject(failed("No task"));
  expect(await tiller(["answer", "job", "Go."])).toMatchObject(failed("More than one open question"));
  expect(JSON.parse((await tiller(["pause", "job-b", "--json"])).stdout)).toMatchObject({ id: "job-b1", paused: true });
  expect((await tiller(["cancel", "job", "Not", "needed."])).stdout).toMatch(/^job is cancel/);
  const { stdout } = await tiller(["ls", "--status", "waiting_for_answer", "-n", "2", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject([{ id: "job-a" }, { id: "job-b1" }]);
});

test("tail --json is the task's log, whole and once, across a restart", async () => {
  const task = await rig.start([{ calls: [rig.plan().spawn("sync")] }, { calls: [ask("Go?")] }]);
  const tail = tiller(["tail", await task.id(), "--json"]);
  await tail.shows("question.opened");
  expect((await tiller(["tail", await task.id(), "--no-follow"])).stdout).toContain("asks:\n    Go?");
  await rig.restart();
  await task.answer({ text: "Go." });
  const { stdout, exitCode } = await tail;
  expect([exitCode, stdout.split("\n").map((line) => JSON.parse(line) as unknown)]).toEqual([0, await task.events()]);
});

test("an agent's control characters never reach the terminal, and --json keeps them", async () => {
  const text = "\u001B]0;title\u0007\u001B[2J\u009B1A\r\u001B[31mred\u202E";
  const task = rig.plan([{ text, calls: [["report_progress", { message: text }]] }, { text }]);
  const outputs = [await tiller(["run", "worker", task.prompt + text])];
  for (const args of [["ls"], ["tail"], ["tail", "--json"], ["ls", "--json"]])
    outputs.push(await tiller([...args, await task.id()]));
  for (const { stdout, stderr } of outputs) {
    expect(stdout).toContain("title");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}|\u202E/u);
  }
  expect(JSON.parse(outputs.at(-1)?.stdout ?? "")).toMatchObject([{ result: text }]);
});

test("a closed pipe is quiet", async () => {
  const task = await rig.start([{ text: "x".repeat(500_000), calls: [noopCall] }]);
  await task.reach("completed");
  const script = `set -o pipefail; "$0" "$1" tail ${await task.id()} | head -c 1`;
  const piped = await execa("bash", ["-c", script, process.execPath, join(ROOT, "bin/tiller.js")], {
    cwd: rig.folder,
    env: { PATH: process.env.PATH, HOME: rig.folder },
    extendEnv: false,
  });
  expect([piped.stdout, piped.stderr]).toEqual(["[", ""]);
});

test("a mistyped command is an error, and starts nothing", async () => {
  const cwd = scratch();
  expect(await tiller(["sevre"], { cwd })).toMatchObject(failed("Did you mean serve?"));
  expect(await tiller(["--prot", "1"], { cwd })).toMatchObject(failed("--port"));
  expect(await tiller(["ls"], { cwd })).toMatchObject(failed("No server serves this folder"));
  expect(readdirSync(cwd)).toEqual([]);
});

test("the local token is private, stays out of backups, and goes to no other server", async () => {
  const card = join(rig.folder, ".tiller/server.json");
  const { token } = JSON.parse(readFileSync(card, "utf8")) as { token: string };
  expect(statSync(card).mode & 0o777).toBe(0o600);
  const copy = scratch();
  await tiller(["backup", copy]);
  expect([existsSync(join(copy, "tiller.db")), existsSync(join(copy, "server.json"))]).toEqual([true, false]);

  const heard: unknown[] = [];
  const other = await listen(async ({ headers }, response) => {
    heard.push(headers);
    return response.end("Hello.");
  });
  onTestFinished(() => other.close());
  expect(await tiller(["ls"], { env: { TILLER_URL: other.url } })).toMatchObject(failed("Is that Tiller?"));
  expect([heard.length, JSON.stringify(heard).includes(token)]).toEqual([1, false]);
  expect((await tiller(["ls"], { env: { TILLER_URL: rig.server.url } })).exitCode).toBe(0);

  const cwd = scratch();
  expect(await tiller(["ls"], { cwd, env: { TILLER_URL: rig.server.url } })).toMatchObject(failed("TILLER_TOKEN"));
  expect((await tiller(["ls"], { cwd, env: { TILLER_URL: rig.server.url, TILLER_TOKEN: TOKEN } })).exitCode).toBe(0);
  mkdirSync(join(cwd, ".tiller"));
  writeFileSync(join(cwd, ".tiller/server.json"), readFileSync(card));
  chmodSync(join(cwd, ".tiller/server.json"), 0o644);
  expect(await tiller(["ls"], { cwd })).toMatchObject(failed("No server"));
});

test("commands find a server whose data is elsewhere, also from a subfolder, and say when it has gone", async () => {
  const { server, folder } = await ownRig({ files: { "src/a.ts": "" } });
  const ls = () => tiller(["ls"], { cwd: join(folder, "src"), home: folder });
  await server.stop("SIGTERM");
  const data = scratch();
  await server.start("--data", data);
  expect((await ls()).stdout).toBe("There are no tasks.");
  await server.stop("SIGKILL");
  expect(await ls()).toMatchObject(failed("is no longer running"));
  await server.start("--data", data);
  await server.stop("SIGTERM");
  expect([existsSync(join(data, "server.json")), await ls()]).toMatchObject([false, failed("No server")]);
});

test("init writes a file that loads, even with its examples switched on, and never overwrites one", async () => {
  const cwd = scratch();
  const file = join(cwd, "tiller.yaml");
  await tiller(["init"], { cwd });
  const edited = readFileSync(file, "utf8").replaceAll(/^# (?= *[a-z_]+:)/gm, "");
  writeFileSync(file, edited);
  expect([await tiller(["init"], { cwd }), readFileSync(file, "utf8")]).toMatchObject([failed("exists"), edited]);
  expect(await tiller(["doctor"], { cwd })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/local:qwen.*scout/s),
  });
});

test("doctor finds each fault, with its fix", async () => {
  const cwd = scratch();
  async function faults(config: string, flags: string[] = [], env = {}) {
    writeFileSync(join(cwd, "tiller.yaml"), config);
    const { stdout, exitCode } = await tiller(["doctor", "--json", ...flags], { cwd, env });
    const found = (JSON.parse(stdout) as Record<string, string>[]).filter(
      ({ status, fix }) => status === "fault" && fix,
    );
    return [exitCode, ...found.map(({ check }) => check)];
  }
  expect(await faults("")).toEqual([0]);
  expect(await faults("workspaec: .")).toEqual([1, "Configuration"]);
  const elsewhere = { TILLER_URL: rig.server.url, TILLER_TOKEN: `not-${TOKEN}` };
  expect(
    await faults("default_model: openai:any\nagent_files: [gone.yaml]", ["--data", "tiller.yaml/data"], elsewhere),
  ).toEqual([1, "Keys", "Agents", "Data folder", "Server"]);
  expect((await tiller(["doctor"])).stdout).toContain(rig.server.url);
});

test("run --private starts a private run", async () => {
  const task = rig.plan();
  expect((await tiller(["run", "--private", "worker", task.prompt])).exitCode).toBe(0);
  expect(await task.task()).toMatchObject({ private: true });
});

test("run prints an earlier result to standard error, even when quiet", async () => {
  const gate = new Gate();
  const task = rig.plan([{ text: "The report.", gate }, { text: "Noted." }]);
  const running = tiller(["run", "--quiet", "worker", task.prompt]);
  await gate.reached;
  await task.send("One more thing.");
  gate.open();
  expect(await running).toMatchObject({
    exitCode: 0,
    stdout: "Noted.",
    stderr: expect.stringContaining("The report."),
  });
});

test("edit renames a task, and retry takes a failed one to another model", async () => {
  const task = await rig.start([{ refuse: { status: 404 } }]);
  const { id } = await task.reach("failed");
  expect(await tiller(["edit", id])).toMatchObject(failed("--name, --model, --approvals or --option"));
  expect((await tiller(["edit", id, "--name", "Second try"])).exitCode).toBe(0);
  expect((await tiller(["retry", id, "--model", "test:other"])).exitCode).toBe(0);
  expect((await task.last()).body.model).toBe("other");
  expect(await tiller(["retry", id, "--model", "test:third"])).toMatchObject(failed("Only a task that has failed"));
  expect(await task.task()).toMatchObject({ name: "Second try", model: "test:other" });
});

test("cancel names a task that goes on, and does not exit as if all had stopped", async () => {
  const watching = await ownRig(WATCHING);
  const parent = new Folder(watching, { tools: ["shell"] });
  await new Folder(watching, { parent }).scripted.reach("running");
  const id = await parent.scripted.id();
  expect(await tiller(["cancel", id], { cwd: watching.folder })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`${id} goes on as it was`),
  });
});
