import { existsSync, readdirSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { inTurn, read, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, changesOf, checkoutOf, Folder, noteOf } from "@/test/support/git";
import { ask } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({
    workspace: "repo/app",
    workspaces: ["plain", { path: "repo", worktree: { copy: ["local", "missing.json"] } }],
    permissions: { allow: ["write_file"] },
  }),
  files: { "repo/app/a.txt": "", "plain/b.txt": "elsewhere" },
});

const repo = new Folder(rig.folder).at("repo");
const isolation = { isolation: "worktree" };
const atTop = { ...isolation, workspace: repo.path };

beforeEach(() => {
  repo
    .reset()
    .commit({ "app/a.txt": "committed\n", ".hooks/pre-commit": "#!/bin/sh\nexit 1\n", ".gitignore": "*.log\nlocal\n" });
});

test("an isolated child's changes, and its own children's, end up on its branch alone", async () => {
  repo.git("config", "user.email", "owner@example.com");
  const helper = rig.plan([{ calls: [write("helper.txt", "from the helper\n")] }]);
  const child = rig.plan([{ calls: [read("a.txt")] }, { calls: [write("a.txt", "changed\n"), helper.spawn("sync")] }]);
  const [result] = await resultsOf(rig, [child.spawn("sync", { ...isolation, name: "Tidy Up" })]);
  const { branch, changes, mergeState } = await child.task();
  expect(result).toContain("Its changes are on the branch tiller/tidy-up: 2 files changed, +2 -1");
  expect(result).toContain("modified a.txt (+1 -1)\nadded helper.txt (+1 -0)");
  expect([changes?.files, mergeState]).toEqual([2, { status: "unmerged", into: "main", skipped: 0, onDisk: true }]);
  expect(repo.git("log", "--format=%ae %s", `main..${branch}`)).toBe("owner@example.com Tidy Up");
  expect([repo.git("show", `${branch}:app/helper.txt`), repo.git("status", "--porcelain")]).toEqual([
    "from the helper",
    "",
  ]);
  expect((await changesOf(child)).files).toMatchObject([
    { path: "a.txt", steps: [2], subagents: [] },
    { path: "helper.txt", steps: [], subagents: [await helper.id()] },
  ]);
  expect((await helper.refused("continue", { text: "Write where nobody saves it." }))?.code).toBe("invalid_input");
});

test("a checkout in which nothing could write goes at once, with its branch", async () => {
  const child = rig.plan([{ calls: [["grep", { pattern: "committed" }]] }]);
  const [result] = await resultsOf(rig, [child.spawn("sync", isolation)]);
  expect(result).toContain("It changed nothing");
  expect([(await child.last()).results, (await child.task()).branch]).toEqual([["a.txt:1:committed"], null]);
  expect([repo.git("branch", "--list", "tiller/*"), existsSync((await checkoutOf(child, rig.folder)).path)]).toEqual([
    "",
    false,
  ]);
});

test("work survives a crash, a cancel, a failure and the loss of the checkout's folder", async () => {
  const script = [
    ...inTurn([write("one.txt", "1\n"), ask("More?"), write("two.txt", "2\n")]),
    { refuse: { status: 400 } },
  ];
  const task = await rig.start(script, isolation);
  await task.question();
  await rig.restart();
  await task.control("cancel");
  const { branch } = await task.reach("cancelled");
  expect(repo.git("ls-tree", "--name-only", `${branch}:app`)).toBe("a.txt\none.txt");
  (await checkoutOf(task, rig.folder)).remove("..");
  await task.control("continue", { text: "Go on." });
  expect((await task.reach("failed")).error).toContain("answered 400");
  expect(task.requests[2]?.userText).toContain("made again from your branch");
  const types = (await task.events()).map(({ type }) => type);
  expect(types.slice(-3)).toEqual(["worktree.closed", "task.released", "task.failed"]);
  expect(repo.git("ls-tree", "--name-only", `${branch}:app`)).toBe("a.txt\none.txt\ntwo.txt");
});

test("a task starts from the branch that it names, with the files to copy, and needs a repository", async () => {
  repo.git("checkout", "--quiet", "-b", "release");
  repo.commit({ "app/a.txt": "released\n" }).git("checkout", "--quiet", "main");
  repo.put({ "local/settings.json": "{}" });
  const task = await rig.start([{ calls: [read("app/a.txt"), read("local/settings.json"), write("b.txt", "b\n")] }], {
    ...atTop,
    base: "release",
  });
  const { results, userText } = await task.last();
  expect([results[0], results[1], userText]).toEqual(
    [/released/, /{}/, /missing\.json was to be copied/].map((text) => expect.stringMatching(text)),
  );
  await task.control("merge");
  expect([repo.git("show", "release:b.txt"), repo.text("b.txt")]).toEqual(["b", null]);

  const errorOf = async (fields: object) => (await (await rig.start([], fields)).reach("failed")).error;
  const plain = new Folder(rig.folder).at("plain");
  expect(
    (await rig.api("POST", "/tasks", { agent: "worker", prompt: "Go.", ...isolation, base: "--help" })).body.error,
  ).toMatchObject({ code: "invalid_input", message: expect.stringContaining("no local branch --help") });
  expect(await errorOf({ ...isolation, workspace: plain.path })).toContain("is not in a git repository");
  expect(await rig.refusal("POST", "/tasks", { agent: "worker", prompt: "Go.", base: "main" })).toBe(
    "400 invalid_input",
  );
  expect(readdirSync(plain.path)).toEqual(["b.txt"]);
});

test("what a branch cannot hold is listed, and keeps the checkout through a merge until it is discarded", async () => {
  const task = await rig.start(inTurn([write("notes.log", "an hour of work\n"), ask("Ready?")]), atTop);
  await task.question();
  const checkout = await checkoutOf(task, rig.folder);
  checkout.put({ "app/a.txt": "stashed\n" }).git("stash");
  checkout.git("checkout", "--quiet", "-b", "aside");
  checkout.commit({ "aside.txt": "" }).git("checkout", "--quiet", "--detach", "HEAD~");
  checkout.commit({ "detached.txt": "" }).put({ ".env": "A=1", big: "x".repeat(11 * 2 ** 20), "built.log": "" });
  await task.answer({ text: "Yes." });
  await task.reach("completed");
  const { files, skipped, merge } = await changesOf(task);
  expect([files.map(({ path }) => path), merge?.ignored]).toEqual([["detached.txt"], ["built.log"]]);
  expect(skipped.map(({ path }) => path).toSorted()).toEqual([
    ".env",
    ".git/refs/heads/aside",
    ".git/refs/stash",
    "big",
    "notes.log",
  ]);
  expect(await noteOf(task)).toContain(`still in ${checkout.path}`);

  const merged = await task.control("merge", { deleteIgnored: ["built.log"] });
  expect([merged.mergeState, checkout.text("notes.log")]).toEqual([
    { status: "merged", into: "main", skipped: 5, onDisk: true },
    "an hour of work\n",
  ]);
  expect((await task.control("discard")).mergeState).toMatchObject({ status: "merged", skipped: 0, onDisk: false });
  expect([existsSync(checkout.path), repo.git("branch", "--list", "tiller/*"), await changedFiles(task)]).toEqual([
    false,
    "",
    ["added detached.txt"],
  ]);
});

test("a branch that a person has moved stays theirs, and their own merge and commits are not the task's", async () => {
  const task = await rig.start([{ calls: [write("1.txt", "1\n")] }, {}, { calls: [write("2.txt", "2\n")] }], {
    ...atTop,
    name: "count",
  });
  await task.reach("completed");
  repo.git("checkout", "--quiet", "tiller/count");
  repo.commit({ "fix.txt": "" }).git("checkout", "--quiet", "main");
  repo.git("merge", "--quiet", "tiller/count");
  repo.commit({ "later.txt": "" });
  expect([(await changesOf(task)).merge, (await task.task()).mergeState?.status]).toEqual([null, "merged"]);
  const theirs = repo.git("rev-parse", "tiller/count");
  await task.control("continue", { text: "More." });
  await task.request(4);
  expect((await task.reach("completed")).branch).toBe("tiller/count-2");
  expect([await changedFiles(task), repo.git("rev-parse", "tiller/count")]).toEqual([["added 2.txt"], theirs]);
  expect((await checkoutOf(task, rig.folder)).git("rev-parse", "main")).toBe(repo.git("rev-parse", "main"));
});

test("deleting a run keeps its branch and nothing else, and its id starts afresh", async () => {
  const fields = { ...atTop, id: "again", private: true };
  const first = await rig.start([{ calls: [write("secret-plan.txt", "unique words\n")] }], fields);
  expect((await first.reach("completed")).branch).toBe("tiller/again");
  expect(repo.git("log", "-1", "--format=%s", "tiller/again")).toBe("Work of the task again");
  const checkout = await checkoutOf(first, rig.folder);
  const data = new Folder(rig.folder).at(".tiller");
  const blob = repo.git("rev-parse", "tiller/again:secret-plan.txt");
  const storesWithIt = () =>
    readdirSync(data.at("checkpoints").path).filter(
      (name) =>
        !data.at(`checkpoints/${name}`).gitWith(blob, "--git-dir=.", "cat-file", "--batch-check").includes("missing"),
    );
  expect(storesWithIt()).toHaveLength(1);
  checkout.put({ "by-hand.txt": "" });
  await rig.ok("DELETE", "/tasks/again");
  await until(
    "the checkout and the checkpoints to go",
    () => !existsSync(checkout.path) && storesWithIt().length === 0,
  );
  expect(repo.git("diff", "--name-only", "main", "tiller/again")).toBe("by-hand.txt\nsecret-plan.txt");

  const second = await rig.start([{ calls: [write("new.txt", "")] }], fields);
  expect([(await second.reach("completed")).branch, await changedFiles(second)]).toEqual([
    "tiller/again-2",
    ["added new.txt"],
  ]);
});

test("without its checkouts, as in a backup, a data folder still merges branches, and says what is lost", async () => {
  const ended = await rig.start([{ calls: [write("ended.txt", "1\n")] }], atTop);
  const live = await rig.start(inTurn([write("live.txt", "1\n"), ask("More?")]), atTop);
  await Promise.all([ended.reach("completed"), live.question()]);
  await rig.server.stop("SIGTERM");
  new Folder(rig.folder).remove(".tiller/worktrees");
  await rig.server.start();
  await ended.control("merge");
  expect(repo.text("ended.txt")).toBe("1\n");
  await live.answer({ text: "Yes." });
  expect((await live.reach("failed")).error).toContain("no longer exists");
  expect([await noteOf(live), await changedFiles(live)]).toEqual([
    expect.stringContaining("Its checkout is gone"),
    ["added live.txt"],
  ]);
});
