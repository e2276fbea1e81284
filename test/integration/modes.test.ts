import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { acpAgents } from "@/test/support/acp";
import { write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { ownRig, resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file(notes/*)"] } }),
  moreAgents: acpAgents({ coder: [] }),
  files: { "repo/a.txt": "one\n" },
});
const person = new Folder(join(rig.folder, "repo"));
beforeEach(() => void person.put({ "a.txt": "one\n" }).commit());

const shell = (command: string, more: object = {}): ScriptedCall => ["shell", { command, ...more }];
const choose = async (task: ScriptedTask, approvals: string) => rig.ok("PATCH", await task.path(), { approvals });
const answerers = async (task: ScriptedTask) => (await task.questions()).map(({ answeredBy }) => answeredBy?.name);

test("auto in a person's folder asks only for their git, for what other programs run, and to leave the sandbox", async () => {
  const task = await rig.start(
    [
      { calls: [write("b.txt", "b"), shell("echo two > a.txt"), shell("git commit -qam Mine")] },
      { calls: [shell("git -c user.name=A -c user.email=a@localhost commit -qam Mine", { write_git: true })] },
      { calls: [write("app/.VSCode/tasks.json", "{}")] },
      { calls: [shell("ls", { unsandboxed: true, reason: "It needs the keychain." })] },
    ],
    { approvals: "auto" },
  );
  expect((await task.question()).proposal).toMatchObject({ why: expect.stringContaining("your repository") });
  expect([person.text("a.txt"), person.text("b.txt"), person.git("log", "-1", "--format=%s")]).toEqual([
    "two\n",
    "b",
    "Change",
  ]);
  expect((await task.request(2)).results[2]).toContain("write_git");
  await task.answer({ decision: "allow" });
  await task.request(3);
  expect(person.git("log", "-1", "--format=%s")).toBe("Mine");

  expect((await task.answer({ decision: "deny" })).proposal).toMatchObject({ alwaysAsks: true, suggestedRules: [] });
  expect((await task.answer({ decision: "deny" })).proposal).toMatchObject({
    unsandboxed: true,
    reason: "It needs the keychain.",
  });
  await task.reach("completed");
  expect(await task.questions()).toHaveLength(3);
});

test("read_only outranks the rules, and no model gets out of it", async () => {
  const child = rig.plan([{ calls: [shell("echo two > a.txt; cat a.txt"), write("notes/child.md", "x")] }]);
  const results = await resultsOf(
    rig,
    [
      write("notes/a.md", "x"),
      shell("git commit --allow-empty -m Mine", { write_git: true }),
      shell("ls", { unsandboxed: true, reason: "Trust me." }),
      write("../tiller.yaml", "{}"),
      child.spawn("sync", { approvals: "auto" }),
      child.spawn("sync", { subagent_type: "coder" }),
      child.spawn("sync"),
    ],
    { approvals: "read_only" },
  );
  const refused = expect.stringContaining("read-only");
  expect(results.slice(0, 6)).toEqual([
    refused,
    refused,
    refused,
    expect.stringContaining("outside the workspace"),
    expect.stringContaining("Invalid arguments"),
    expect.stringContaining("cannot work in read_only"),
  ]);
  expect((await child.last()).results).toEqual([expect.stringMatching(/^one$/m), refused]);
  expect(person.git("status", "--porcelain")).toBe("");
});

test("a mode reaches the whole subtree, is told to each model, and settles what waits", async () => {
  const ended = rig.plan();
  const child = rig.plan([{ calls: [shell("echo two > a.txt")] }, { calls: [shell("git gc", { write_git: true })] }]);
  const parent = await rig.start([{ calls: [ended.spawn("sync")] }, { calls: [child.spawn("sync")] }]);
  await child.question();
  await choose(parent, "auto");
  expect((await child.request(2)).count("Your mode is now auto")).toBe(1);
  await child.question();
  await choose(parent, "read_only");
  expect((await child.last()).results).toEqual(["Exit code 0.", expect.stringContaining("read-only")]);
  expect([person.text("a.txt"), await answerers(child)]).toEqual(["two\n", ["the mode Auto", "the mode Read only"]]);
  expect((await ended.task()).approvals).toBe("read_only");
});

test("a rule for the run settles that run's approvals alone, until it is revoked, and one for good settles the rest", async () => {
  const script = [{ calls: [shell("cd . && touch x.log 2>&1 | tail -1")] }];
  const sibling = rig.plan(script);
  const child = rig.plan(script);
  const parent = await rig.start([{ calls: [sibling.spawn("sync"), child.spawn("sync")] }, ...script]);
  const other = await rig.start(script);
  const [{ proposal }] = await Promise.all([child.question(), sibling.question(), other.question()]);
  await child.answer({ decision: "allow", rules: proposal?.suggestedRules, ruleScope: "run" });
  expect((await parent.reach("completed")).runRules).toEqual({ allow: ["shell(touch *)"], deny: [] });
  expect([await answerers(sibling), await answerers(parent), await rig.list("/rules")]).toEqual([["a rule"], [], []]);
  await other.question();

  await parent.control("revoke-rule", { rule: "shell(touch *)" });
  rig.model.script(parent.key, ({ results }) => (results.length < 4 ? { calls: [shell("touch y.log")] } : {}));
  await parent.control("continue", { text: "Again." });
  await parent.answer({ decision: "allow", rule: "shell(touch *)" });
  await other.reach("completed");
});

test("a rule that is added to the configuration settles an open approval", async () => {
  const task = await rig.start([{ calls: [write("b.md", "x")] }, { calls: [shell("rm a.txt")] }]);
  await task.question();
  await rig.configure({ permissions: { allow: ["write_file(*.md)"] } });
  await until("the next approval", async () => (await task.questions()).length === 2);
  await rig.configure({ permissions: { deny: ["shell(rm *)"] } });
  expect((await task.last()).results).toEqual([
    expect.stringMatching(/^Created/),
    expect.stringContaining("rules deny"),
  ]);
  await rig.configure();
});

test("auto asks when no checkpoint can be taken", async () => {
  // Tiller takes no checkpoint of a home folder.
  const home = await ownRig();
  home.server.env.HOME = home.folder;
  await home.restart();
  const task = await home.start([{ calls: [shell("touch x")] }], { approvals: "auto" });
  expect((await task.answer({ decision: "allow" })).proposal?.why).toMatch(/^No checkpoint could be taken/);
  expect((await task.last()).results).toEqual(["Exit code 0."]);
});
