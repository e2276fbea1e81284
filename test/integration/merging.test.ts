import { chmodSync, existsSync, statSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { edit, inTurn, read, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, changesOf, checkoutOf, Folder } from "@/test/support/git";
import type { ScriptedCall, Turn } from "@/test/support/model";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "edit_file", "shell"] } }),
  files: { "repo/a.txt": "" },
});

const home = new Folder(rig.folder, rig.folder);
const repo = home.at("repo");
const isolation = { isolation: "worktree" };
const shell = (command: string): ScriptedCall => ["shell", { command }];
const mergeCall = ({ key }: ScriptedTask, more = {}): ScriptedCall => ["merge_subagent", { task_id: key, ...more }];

/** An isolated task that has made these calls and ended. It takes the later turns if it is continued. */
async function ended(calls: ScriptedCall[], later: Turn[] = []): Promise<ScriptedTask> {
  const task = await rig.start([...inTurn(calls), {}, ...later], isolation);
  await task.reach("completed");
  return task;
}

async function endsAgain(task: ScriptedTask, verb: string, body = {}): Promise<Task> {
  await task.control(verb, body);
  return task.reach("completed");
}

const becomes = (task: ScriptedTask, status: string) =>
  until(`its work to be ${status}`, async () => (await task.task()).mergeState?.status === status);

beforeEach(() => void repo.reset().commit({ "a.txt": "one\n", "b.txt": "b\n", ".gitignore": "*.log\nbuild/\n" }));

test("a merge refuses whatever it would overwrite, changes nothing then, and leaves other edits alone", async () => {
  const command =
    "echo two > a.txt; echo 1 | tee new.txt forced.log; mkdir folder; echo 1 > folder/x; git add -f forced.log; git commit -qm Force";
  const task = await ended([shell(command)]);
  const cases: [string, () => unknown][] = [
    ["a.txt", () => repo.put({ "a.txt": "unsaved\n" })],
    ["a.txt", () => [repo.put({ "a.txt": "staged\n" }).git("add", "a.txt"), repo.put({ "a.txt": "one\n" })]],
    ["a.txt", () => repo.remove("a.txt")],
    ["new.txt", () => repo.put({ "new.txt": "untracked\n" })],
    ["new.txt", () => repo.put({ "new.txt/inside.log": "ignored\n" })],
    ["forced.log", () => repo.put({ "forced.log": "ignored\n" })],
    ["folder", () => repo.put({ folder: "a file\n" })],
  ];
  for (const [path, arrange] of cases) {
    arrange();
    const before = [repo.state, repo.git("status", "--porcelain", "--ignored")];
    expect(await task.refused("merge")).toMatchObject({ code: "conflict", paths: [path] });
    expect([repo.state, repo.git("status", "--porcelain", "--ignored")]).toEqual(before);
    repo.git("reset", "--quiet", "--hard");
    repo.git("clean", "-fdxq");
  }

  // The files are written before the branch moves, so this fails midway.
  repo.put({ ".git/refs/heads/main.lock": "" });
  const before = repo.state;
  expect((await task.refused("merge"))?.message).toContain("main.lock");
  expect([repo.state, repo.text("forced.log"), existsSync(repo.at("folder").path)]).toEqual([before, null, false]);
  repo.remove(".git/refs/heads/main.lock");

  repo.put({ "b.txt": "staged\n" }).git("add", "b.txt");
  repo.put({ "b.txt": "unstaged\n" }).git("update-index", "--split-index");
  chmodSync(repo.at("a.txt").path, 0o600);
  const merged = await task.control("merge", { message: "Count to two" });
  expect([merged.branch, merged.mergeState]).toEqual([
    null,
    { status: "merged", into: "main", skipped: 0, onDisk: false },
  ]);
  expect([repo.git("status", "--porcelain"), repo.git("show", ":b.txt"), repo.text("a.txt")]).toEqual([
    "MM b.txt",
    "staged",
    "two\n",
  ]);
  expect(statSync(repo.at("a.txt").path).mode & 0o777).toBe(0o600);
  expect(repo.git("log", "-1", "--format=%s|%p").split(/[| ]/)).toHaveLength(5);
  expect([(await task.control("merge")).mergeState?.status, await changedFiles(task)]).toEqual([
    "merged",
    expect.arrayContaining(["modified a.txt"]),
  ]);
});

test("only what was shown is merged or discarded, and only once the task has ended", async () => {
  const task = await rig.start(inTurn([write("new.txt", "1\n"), ask("More?"), write("more.txt", "2\n")]), isolation);
  await task.question();
  const { merge } = await changesOf(task);
  for (const verb of ["merge", "discard", "resolve"]) expect((await task.refused(verb))?.code).toBe("task_live");
  await task.answer({ text: "Yes." });
  await task.reach("completed");
  for (const verb of ["merge", "discard"])
    expect((await task.refused(verb, { version: merge?.version }))?.code).toBe("stale");
  repo.commit({ "other.txt": "" });
  await task.control("merge", { version: (await changesOf(task)).merge?.version, squash: true });
  expect(repo.git("log", "--format=%s", "--name-only", "-1")).toBe(`${task.prompt}\n\nmore.txt\nnew.txt`);
});

test("a row shows a conflict by itself, markers that are left still count as one, and a resolved merge lands", async () => {
  const resolving = [{}, { calls: [read("a.txt")] }, { calls: [write("a.txt", "both\n")] }];
  const first = await ended([edit("a.txt", "one", "first"), write("first.txt", "")]);
  const second = await ended([edit("a.txt", "one", "second")], resolving);
  await first.control("merge");
  await becomes(second, "conflicts");

  expect((await endsAgain(second, "resolve")).mergeState?.status).toBe("conflicts");
  expect(second.requests.at(-1)?.userText).toContain("Resolve your conflicts with main, in a.txt.");
  expect((await second.refused("merge"))?.paths).toEqual(["a.txt"]);

  expect((await endsAgain(second, "resolve")).mergeState?.status).toBe("unmerged");
  expect(second.requests.at(-1)?.results.join()).toMatch(/<<<<<<< yours[^]*second[^]*first[^]*>>>>>>> target/);
  expect(await changedFiles(second)).toEqual(["modified a.txt"]);
  await second.control("merge");
  expect([repo.text("a.txt"), repo.text("first.txt"), repo.git("status", "--porcelain")]).toEqual(["both\n", "", ""]);
});

test("an agent that aborts the merge that it was to resolve takes nothing of the target's back", async () => {
  const task = await ended([edit("a.txt", "one", "agent")], inTurn([shell("git merge --abort")]));
  repo.commit({ "a.txt": "person\n", "b.txt": "also\n" });
  expect((await endsAgain(task, "resolve")).mergeState?.status).toBe("conflicts");
  expect(await changedFiles(task)).toEqual(["modified a.txt"]);
});

test("a merge neither brings back commits that the person has dropped, nor replaces their history", async () => {
  repo.commit({ "oops.txt": "a key" });
  const task = await ended([write("new.txt", "")]);
  const orphan = await ended([
    shell("git checkout -q --orphan fresh && echo 1 > own.txt && git add -A && git commit -qm Fresh"),
  ]);
  await orphan.control("merge");
  expect(repo.git("rev-list", "--count", "main")).toBe("3");
  repo.git("reset", "--quiet", "--hard", "HEAD~2");
  expect([await changedFiles(task), (await changesOf(task)).merge?.mustSquash]).toEqual([["added new.txt"], true]);
  await task.control("merge");
  expect([repo.git("log", "--oneline", "--", "oops.txt"), repo.text("new.txt")]).toEqual(["", ""]);
});

test("a merge lands in whichever working tree has the branch, and not during the person's own merge or rebase", async () => {
  const task = await ended([write("new.txt", "1\n")]);
  repo.put({ ".git/MERGE_HEAD": repo.git("rev-parse", "HEAD") });
  expect((await task.refused("merge"))?.message).toContain("Finish the merge");
  repo.remove(".git/MERGE_HEAD").git("checkout", "--quiet", "-b", "other");
  repo.put({ ".git/rebase-merge/head-name": "refs/heads/main\n" });
  expect((await task.refused("merge"))?.message).toContain("Finish the rebase");
  const linked = home.at("linked");
  repo.remove(".git/rebase-merge").git("worktree", "add", "--quiet", linked.path, "main");
  await task.control("merge");
  expect([linked.text("new.txt"), linked.git("status", "--porcelain"), repo.text("new.txt")]).toEqual([
    "1\n",
    "",
    null,
  ]);
});

test("ignored files go only when they are named, and a task goes on after a merge or a discard", async () => {
  const more = (name: string) => [{ calls: [shell(`ls; echo 1 > ${name}`)] }, {}];
  const task = await ended(
    [shell("mkdir build; echo 1 | tee build/out 1.txt")],
    [...more("2.txt"), ...more("3.txt"), ...more("4.txt")],
  );
  const checkout = await checkoutOf(task, rig.folder);
  expect((await task.control("merge", { squash: true })).mergeState).toMatchObject({ status: "merged", onDisk: true });
  await endsAgain(task, "continue", { text: "More." });
  expect([await changedFiles(task), checkout.text("build/out")]).toEqual([["added 2.txt"], "1\n"]);
  await task.control("merge", { deleteIgnored: (await changesOf(task)).merge?.ignored });
  expect(existsSync(checkout.path)).toBe(false);

  repo.commit({ "later.txt": "" });
  await endsAgain(task, "continue", { text: "More." });
  expect(task.requests.at(-1)?.userText).toContain("Your earlier work has been merged");
  expect([await changedFiles(task), checkout.text("later.txt")]).toEqual([["added 3.txt"], ""]);
  expect((await task.control("discard")).mergeState?.status).toBe("discarded");
  expect(await changedFiles(task)).toContain("added 3.txt");
  await endsAgain(task, "continue", { text: "More." });
  expect(task.requests.at(-1)?.userText).toContain("Your earlier work was discarded");
  expect(await changedFiles(task)).toEqual(["added 4.txt"]);
});

test("a revert in a checkout takes a file off the branch", async () => {
  const task = await ended([shell("echo two > a.txt; git mv b.txt c.txt; git commit -qam Both; echo 1 > new.txt")]);
  const { branch, changes } = await task.control("revert", { paths: ["c.txt", "a.txt"] });
  expect([repo.git("diff", "--name-only", "main", branch ?? ""), changes?.files]).toEqual(["new.txt", 1]);
  expect((await checkoutOf(task, rig.folder)).git("status", "--porcelain")).toBe("");
});

test("a parent in a checkout merges freely, and has a subagent resolve a conflict", async () => {
  const one = rig.plan(inTurn([shell("echo first > a.txt && git commit -qam 'By the first'")]));
  const two = rig.plan([
    ...inTurn([edit("a.txt", "one", "second")]),
    {},
    ...inTurn([read("a.txt"), write("a.txt", "both\n")]),
  ]);
  const wait: ScriptedCall = ["wait_tasks", { task_ids: [two.key] }];
  const parent = await rig.start(
    [
      { calls: [edit("b.txt", "b", "groundwork")] },
      { calls: [one.spawn("sync", isolation), two.spawn("sync", isolation)] },
      ...inTurn([
        edit("b.txt", "groundwork", "finished"),
        mergeCall(one),
        mergeCall(two),
        mergeCall(two, { resolve: true }),
        wait,
        mergeCall(two),
      ]),
    ],
    isolation,
  );
  const { results } = await parent.last();
  expect(results.slice(4)).toEqual(
    [/^Merged 1 file/, /conflicts with .* in a\.txt/, /is resolving/, /completed/, /^Merged 1 file/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect([await parent.questions(), repo.text("a.txt")]).toEqual([[], "one\n"]);
  expect((await changesOf(parent)).files).toMatchObject([
    { path: "a.txt", subagents: [await one.id(), await two.id()] },
    { path: "b.txt" },
  ]);
  await parent.control("merge");
  expect([repo.text("a.txt"), repo.text("b.txt"), repo.git("branch", "--list", "tiller/*")]).toEqual([
    "both\n",
    "finished\n",
    "",
  ]);
  expect(repo.git("log", "--format=%s")).toContain("By the first");
});

test("a person merges a subagent into its ended parent's checkout, or past it once that is discarded", async () => {
  const one = rig.plan(inTurn([write("one.txt", "1\n")]));
  const two = rig.plan([...inTurn([write("two.txt", "2\n")]), {}, ...inTurn([write("more.txt", "")])]);
  const parent = await rig.start(
    [{ calls: [write("parent.txt", "")] }, { calls: [one.spawn("sync", isolation), two.spawn("sync", isolation)] }],
    isolation,
  );
  const { branch } = await parent.reach("completed");
  await one.control("merge");
  expect([repo.git("show", `${branch}:one.txt`), (await parent.task()).changes?.files, repo.text("one.txt")]).toEqual([
    "1",
    2,
    null,
  ]);
  await endsAgain(two, "continue", { text: "More." });
  await parent.control("discard");
  await two.control("merge");
  expect(repo.git("log", "--format=", "--name-only", "main~..main")).toBe("more.txt\ntwo.txt");
});

test("an agent's merge into the person's folder asks with the diff, whatever the rules, and again if that changes", async () => {
  const child = rig.plan(inTurn([edit("a.txt", "one", "two")]));
  const parent = await rig.start(inTurn([child.spawn("sync", isolation), mergeCall(child)]));
  const { id, proposal } = await parent.question();
  expect(proposal?.detail).toMatch(/^Merge 1 file .* into main[^]*^-one\n\+two$/m);
  expect(await rig.refusal("POST", `/questions/${id}/answer`, { decision: "allow", rule: "merge_subagent" })).toBe(
    "400 invalid_input",
  );
  (await checkoutOf(child, rig.folder)).put({ "unseen.txt": "" });
  await parent.answer({ decision: "allow" });
  expect([(await parent.question()).again, repo.text("a.txt")]).toEqual([expect.any(String), "one\n"]);
  await parent.answer({ decision: "allow" });
  await parent.reach("completed");
  expect([repo.text("a.txt"), repo.git("status", "--porcelain")]).toEqual(["two\n", ""]);
});

test("retention keeps a run until its work is merged, also by a squash outside Tiller", async () => {
  const task = await ended([write("new.txt", "1\n")]);
  const plain = await rig.start();
  await plain.reach("completed");
  const exists = async (each: ScriptedTask) => (await rig.api("GET", await each.path())).status === 200;
  await rig.configure({ retention_days: 1e-9 });
  await rig.restart("SIGTERM");
  await until("the sweep", async () => !(await exists(plain)));
  repo.git("merge", "--squash", (await task.task()).branch ?? "");
  repo.commit();
  await becomes(task, "merged");
  repo.commit({ "new.txt": "2\n" });
  expect((await changesOf(task)).merge).toBeNull();
  await rig.restart("SIGTERM");
  await until("the next sweep", async () => !(await exists(task)));
});
