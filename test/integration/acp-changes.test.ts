import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { Changes } from "@/server/core/changes";
import type { Task } from "@/server/core/shapes";
import { acpAgents, subagent, updates } from "@/test/support/acp";
import { Gate, until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "code", worktree: { setup: "echo No licence; exit 3" } }),
  // The test's agent keeps its history in its folder.
  files: { "code/.gitignore": "*.json\ncancels\n" },
  moreAgents: acpAgents({ coder: ["loads", "exits"] }),
});
const code = new Folder(join(rig.folder, "code"));
beforeAll(() => void code.commit());

const agent = "coder";
const execute = (command: string, asks = false): ScriptedCall => ["execute", { command, asks }];
const stepsByPath = async (task: ScriptedTask) => {
  const { files } = await rig.ok<Changes>("GET", await task.path("/changes"));
  return Object.fromEntries(files.map(({ path, steps }) => [path, steps]));
};

test("an agent's changes show by step while it works, without what a person saves while it waits for them", async () => {
  const last = new Gate();
  const task = await rig.start(
    [{ calls: [execute("echo 1 > one")] }, { calls: [execute("echo 2 > two", true)] }, { text: "Nearly.", gate: last }],
    { agent },
  );
  await task.question();
  expect(await stepsByPath(task)).toEqual({ one: [1] });
  rig.write("code/by-a-person", "mine\n");
  await task.answer({ decision: "allow" });
  await last.reached;
  rig.write("code/by-no-call", "late\n");
  await task.control("cancel");
  await task.reach("cancelled");
  expect(Object.keys(await stepsByPath(task))).toEqual(["by-no-call", "one", "two"]);
  expect((await stepsByPath(task)).two).toEqual([2]);
});

test("what is written beside an open approval is the agent's, as is its own subagent's work, and its parent is told", async () => {
  const child = rig.plan([
    { calls: [updates([subagent("helper", "running")]), execute("true", true), updates([subagent("helper", "idle")])] },
  ]);
  const results = resultsOf(rig, [child.spawn("sync", { subagent_type: agent })]);
  await child.question();
  rig.write("code/by-the-helper", "theirs\n");
  await child.answer({ decision: "allow" });
  expect((await results)[0]).toContain("added by-the-helper");
  const parentId = await child.id();
  const helper = (await rig.list<Task>("/tasks")).find((task) => task.parentId === parentId);
  expect((await rig.ok<Changes>("GET", `/tasks/${helper?.id}/changes`)).skipped).toEqual([
    { path: ".", reason: expect.stringContaining("its changes are among that agent's") },
  ]);
});

test("a call that is allowed while an earlier one still waits is watched", async () => {
  const commands = ["touch asked-first", "sleep 0.3; touch allowed-first"];
  const task = await rig.start([{ calls: [["together", { commands }]] }], { agent });
  const later = await until("both approvals", async () => (await task.questions())[1]);
  await rig.ok("POST", `/questions/${later.id}/answer`, { decision: "allow" });
  await until("its result", async () => (await task.events()).some(({ type }) => type === "call.finished"));
  expect(await stepsByPath(task)).toEqual({ "allowed-first": [1] });
  await task.control("cancel");
});

test("an isolated agent is told of its checkout, a failed set-up and a revert, and can commit", async () => {
  const commit = execute("echo 1 > kept && echo 2 > unwanted && git add . && git commit -qm 'By the agent'");
  const task = await rig.start([{ calls: [commit] }], { agent, isolation: "worktree" });
  const { branch } = await task.reach("completed");
  const first = await task.request(1);
  expect([first.count("git checkout of your own"), first.count("set-up command")]).toEqual([1, 1]);
  expect(code.git("log", "--format=%s", `main..${branch}`)).toBe("By the agent");

  await rig.ok("POST", await task.path("/revert"), { paths: ["unwanted"] });
  await task.control("continue", { text: "Again." });
  expect((await task.request(3)).items.at(-1)).toMatchObject({ text: expect.stringMatching(/unwanted[^]*Again\./) });
  await task.reach("completed");
  expect(await stepsByPath(task)).toEqual({ kept: [1] });
});
