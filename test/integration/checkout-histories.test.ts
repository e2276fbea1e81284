import { beforeEach, expect, test } from "vitest";
import { edit, inTurn, read, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, changesOf, checkoutOf, Folder, noteOf } from "@/test/support/git";
import type { ScriptedCall, Turn } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

// What an agent does to its clone's history, and a person to their repository's, while work waits to be merged.

const rig = sharedRig({
  config: () => ({
    workspace: "repo",
    worktree: { copy: ["data"] },
    permissions: { allow: ["write_file", "edit_file", "shell"] },
  }),
  files: { "repo/a.txt": "" },
});

const repo = new Folder(rig.folder, rig.folder).at("repo");
const isolation = { isolation: "worktree" };
const shell = (command: string): ScriptedCall => ["shell", { command }];

/** An isolated task that has ended the first of these turns. It takes the next each time that it is continued. */
async function ended(...turns: ScriptedCall[][]): Promise<ScriptedTask> {
  const task = await rig.start(
    turns.flatMap((calls): Turn[] => [...inTurn(calls), {}]),
    isolation,
  );
  await task.reach("completed");
  return task;
}

async function endsAgain(task: ScriptedTask, verb = "continue") {
  await task.control(verb, verb === "continue" ? { text: "Go on." } : {});
  return task.reach("completed");
}

function prune(): void {
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "--quiet", "--prune=now");
}

beforeEach(() => {
  repo.reset().commit({ "a.txt": "one\n", ".env.test": "A=1\n", ".gitignore": "*.log\ndata/\n" });
  repo.put({ "data/input.csv": "1\n" });
});

test("resolving keeps what the target has and a save leaves out: ignored files, key files and submodules", async () => {
  const pin = (commit: string) => {
    repo.git("update-index", "--add", "--cacheinfo", `160000,${commit},module`);
    repo.git("commit", "--quiet", "--message", "Pin");
  };
  pin("1".repeat(40));
  const task = await ended([edit("a.txt", "one", "agent")], [read("a.txt"), write("a.txt", "both\n")]);
  repo.put({ "a.txt": "person\n", ".env.test": "A=2\n", "fixture.log": "kept\n" });
  repo.git("add", "--force", "a.txt", ".env.test", "fixture.log");
  pin("2".repeat(40));
  await endsAgain(task, "resolve");
  expect([await changedFiles(task), (await changesOf(task)).skipped]).toEqual([["modified a.txt"], []]);
});

test.for([false, true])("a subagent's committed files all reach its parent's branch (squash: %s)", async (squash) => {
  const child = rig.plan(inTurn([shell("echo 1 > fixture.log; git add -f fixture.log; git commit -qm Fixture")]));
  const parent = await ended([write("parent.txt", ""), child.spawn("sync", isolation)]);
  await child.control("merge", { squash });
  expect(await changedFiles(parent)).toEqual(["added fixture.log", "added parent.txt"]);
});

test.for(["merge", "rebase"])("a %s that the agent leaves in conflict is not merged, and can go on", async (verb) => {
  const task = await ended(
    [shell("echo agent > a.txt; git commit -qam A; echo 1 > b.txt; git add b.txt; git commit -qm B")],
    [shell(`git ${verb} main`)],
    [shell(`echo both > a.txt; git add a.txt; GIT_EDITOR=true git ${verb} --continue; echo status $?`)],
  );
  repo.commit({ "a.txt": "person\n" });
  expect((await endsAgain(task)).mergeState?.status).toBe("conflicts");
  expect((await task.refused("merge"))?.paths).toEqual(["a.txt"]);
  await endsAgain(task, "resolve");
  expect(task.requests.at(-1)?.results.at(-1)).toContain("status 0");
  expect((await task.control("merge")).mergeState).toMatchObject({ status: "merged", skipped: 0 });
  expect([repo.text("a.txt"), repo.text("b.txt")]).toEqual(["both\n", "1\n"]);
});

test("a commit that the agent has taken back is not saved for being on a backup branch", async () => {
  const commit = (name: string) => `touch ${name}; git add ${name}; git commit -qm ${name}`;
  const backUp = 'git branch "$(git branch --show-current)-backup"';
  const task = await ended([shell(`${commit("good")}; ${commit("bad")}; ${backUp}; git reset -q --hard HEAD~`)]);
  expect(await changedFiles(task)).toEqual(["added good"]);
});

test("saved work that the agent has left on another branch survives the person's pruning", async () => {
  const task = await ended(
    [write("work.txt", "an hour\n")],
    [shell("git gc -q; git checkout -qb new main; touch new.txt")],
  );
  const { branch } = await task.task();
  repo.commit({ "later.txt": "" });
  await endsAgain(task);
  expect(await noteOf(task)).toContain(`.git/refs/heads/${branch}`);
  prune();
  expect((await checkoutOf(task, rig.folder)).git("show", `${branch}:work.txt`)).toBe("an hour");
});

test("a task goes on after the person has deleted its branch and pruned", async () => {
  const task = await ended([write("1.txt", "1\n")], [shell("echo 2 > 2.txt; git add -A; git commit -qm Two")]);
  repo.git("branch", "-D", (await task.task()).branch ?? "");
  prune();
  const { branch } = await endsAgain(task);
  expect(repo.git("diff", "--name-only", "main", branch ?? "")).toBe("1.txt\n2.txt");
  expect((await changesOf(task)).skipped).toEqual([]);
});

test("an agent that has deleted its git folder gets a new one when it goes on", async () => {
  const task = await ended([shell("rm -rf .git; echo 1 > 1.txt")], [shell("git log --format=%s --name-only -1")]);
  await endsAgain(task);
  expect([await changedFiles(task), task.requests.at(-1)?.results.at(-1)]).toEqual([
    ["added 1.txt"],
    expect.stringContaining("1.txt"),
  ]);
});

test("a resolved merge does not bring back commits that the person has dropped", async () => {
  repo.commit({ "oops.txt": "a key" });
  const task = await ended([edit("a.txt", "one", "agent")], [read("a.txt"), write("a.txt", "both\n")]);
  repo.git("reset", "--quiet", "--hard", "HEAD~");
  repo.commit({ "a.txt": "person\n" });
  await endsAgain(task, "resolve");
  await task.control("merge");
  expect([repo.git("log", "--full-history", "--oneline", "--", "oops.txt"), repo.text("a.txt")]).toEqual([
    "",
    "both\n",
  ]);
});

test("work is unmerged again once the person has undone its merge", async () => {
  const task = await ended([shell("echo 1 | tee 1.txt out.log")], [write("2.txt", "")], []);
  repo.git("merge", "--squash", (await task.task()).branch ?? "");
  repo.commit();
  await until("the row to notice", async () => (await task.task()).mergeState?.status === "merged");
  repo.git("reset", "--quiet", "--hard", "HEAD~");
  expect((await changesOf(task)).merge).not.toBeNull();

  await task.control("merge");
  repo.git("reset", "--quiet", "--hard", "HEAD~");
  await endsAgain(task);
  await task.control("merge", { deleteIgnored: ["out.log"], squash: true });
  expect([repo.text("1.txt"), repo.text("2.txt")]).toEqual(["1\n", ""]);

  repo.git("reset", "--quiet", "--hard", "HEAD~");
  await endsAgain(task);
  expect(task.requests.at(-1)?.userText).toContain("main no longer has it");
});

test("what a command adds to an ignored folder of the set-up is named before a merge deletes it", async () => {
  const untouched = await ended([shell("cat data/input.csv > 1.txt")]);
  expect((await untouched.control("merge")).mergeState?.onDisk).toBe(false);
  const task = await ended([shell("echo 1 | tee 2.txt data/results.csv")]);
  expect((await changesOf(task)).merge?.ignored).toEqual(["data/"]);
  expect((await task.control("merge")).mergeState?.onDisk).toBe(true);
});

test("a merge says so when another git has the person's index locked", async () => {
  const task = await ended([write("1.txt", "")]);
  repo.put({ ".git/index.lock": "" });
  expect(await task.refused("merge")).toMatchObject({
    code: "conflict",
    message: expect.stringContaining("index.lock"),
  });
});

test("an agent that ends on another commit has its work saved, and nothing is merged into those files", async () => {
  const child = rig.plan(inTurn([write("child.txt", "")]));
  const parent = await ended(
    [edit("a.txt", "one", "agent")],
    [child.spawn("sync", isolation), shell("git checkout -q main")],
  );
  repo.commit({ "a.txt": "person\n" });
  await endsAgain(parent);
  for (const refusal of [await child.refused("merge"), await parent.refused("resolve")])
    expect(refusal?.message).toContain("is not on its branch");
  expect([await changedFiles(parent), (await changesOf(parent)).skipped]).toEqual([["modified a.txt"], []]);
});

test("a tree of subagents that is merged all at once loses no file", async () => {
  const names = ["one", "two", "three", "below"];
  const below = rig.plan(inTurn([write("below.txt", "")]));
  const children = names
    .slice(0, 3)
    .map((name) =>
      rig.plan(inTurn([write(`${name}.txt`, ""), ...(name === "one" ? [below.spawn("sync", isolation)] : [])])),
    );
  const parent = await rig.start(
    [{ calls: [write("parent.txt", "")] }, { calls: children.map((child) => child.spawn("sync", isolation)) }],
    isolation,
  );
  await parent.reach("completed");
  const all = [below, ...children, parent];
  await Promise.all(all.map((task) => task.id()));
  const refusals = await Promise.all([...all, ...all].map((task) => task.refused("merge")));
  expect(refusals.filter((refusal) => refusal && !refusal.message.includes("Try again"))).toEqual([]);
  for (const task of all) expect((await task.control("merge")).mergeState?.status).toBe("merged");
  expect([...names, "parent"].filter((name) => repo.text(`${name}.txt`) === null)).toEqual([]);
  expect([repo.git("status", "--porcelain"), repo.git("branch", "--list", "tiller/*")]).toEqual(["", ""]);
});

test("what an agent amends into the commit that it began at is its work", async () => {
  repo.commit({ "old.txt": "1\n", "a.txt": "two\n" });
  const amend = "GIT_COMMITTER_DATE=2090-01-01T00:00:00Z git commit -qa --amend -m Amended";
  const task = await ended([shell(`git rm -q old.txt; echo three > a.txt; ${amend}`)]);
  expect(await changedFiles(task)).toEqual(["modified a.txt", "deleted old.txt"]);
  await task.control("merge");
  expect([repo.text("a.txt"), repo.text("old.txt"), repo.git("rev-list", "--count", "main")]).toEqual([
    "three\n",
    null,
    "3",
  ]);
});

test("what the person amends is not the task's once that has rebased onto it", async () => {
  repo.commit({ "old.txt": "1\n" });
  const task = await ended([write("new.txt", "")], [shell("git rebase -q --onto main HEAD~")]);
  const second = Math.floor(Date.now() / 1000);
  await until("a later time for the commit", () => Date.now() / 1000 >= second + 1);
  repo.put({ "old.txt": "2\n" }).git("commit", "--quiet", "--all", "--amend", "--no-edit");
  await endsAgain(task);
  expect(await changedFiles(task)).toEqual(["added new.txt"]);
});

test("a subagent's work that was discarded with its parent's is offered again from its checkout", async () => {
  const child = rig.plan(inTurn([shell("echo 1 | tee child.txt out.log")]));
  const parent = await ended([write("parent.txt", ""), child.spawn("sync", isolation)]);
  await child.control("merge");
  await parent.control("discard");
  await child.control("merge");
  expect([repo.text("child.txt"), repo.text("parent.txt")]).toEqual(["1\n", null]);
});

test("a checkout whose start has been pruned offers no undoing of the person's commits", async () => {
  repo.commit({ "dropped.txt": "1\n" });
  const task = await ended([shell("echo 1 > out.log")]);
  repo.git("reset", "--quiet", "--hard", "HEAD~");
  repo.commit({ "later.txt": "1\n" });
  prune();
  expect((await task.refused("merge"))?.message).toContain("has been pruned");
  expect([(await task.control("discard")).mergeState?.onDisk, repo.text("later.txt")]).toEqual([false, "1\n"]);
});
