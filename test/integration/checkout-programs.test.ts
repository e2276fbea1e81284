import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { write } from "@/test/support/files";
import { changesOf, checkoutOf, Folder, noteOf } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

// Each test lays out by hand what a sandboxed command can write. A program that git then runs leaves a mark.

const rig = sharedRig({
  config: () => ({ workspace: "repo", workspaces: ["repo/app"], permissions: { allow: ["write_file"] } }),
  files: { "repo/app/a.txt": "" },
});
const home = new Folder(rig.folder, rig.folder);
const repo = home.at("repo");
const marks = home.at("marks");
const isolation = { isolation: "worktree" };
const inApp = { workspace: repo.at("app").path, ...isolation };

const mark = (name: string) => `touch ${join(marks.path, name)}; cat`;
const filesOn = (branch: string | null) => repo.git("ls-tree", "-r", "--name-only", branch ?? "").split("\n");

function commitWithFilter(folder: Folder): void {
  folder.commit({ "f.txt": "1\n", ".gitattributes": "* filter=mark\n" });
  for (const way of ["clean", "smudge"]) folder.git("config", `filter.mark.${way}`, mark(way));
}

/** An isolated task that waits while the test changes its checkout, and then makes these calls and ends. */
async function waiting(calls: ScriptedCall[] = [], fields: object = isolation) {
  const task = await rig.start([{ calls: [ask("Ready?")] }, ...(calls.length > 0 ? [{ calls }] : [])], fields);
  await task.question();
  const finish = async () => {
    await task.answer({ text: "Yes." });
    const { branch } = await task.reach("completed");
    return { branch, note: await noteOf(task) };
  };
  return { task, finish, root: await checkoutOf(task, rig.folder) };
}

/** Has the repository's configuration name a program at every place where git might run one. */
function arm(folder: Folder): void {
  const script = home.put({ "mark.sh": `#!/bin/sh\ntouch ${marks.path}/$(basename $0)\n` }).at("mark.sh").path;
  const hooks = [
    "post-checkout",
    "reference-transaction",
    "post-index-change",
    "pre-commit",
    "post-commit",
    "post-merge",
  ];
  for (const hook of hooks) symlinkSync(script, join(folder.path, ".git/hooks", hook));
  folder.git("config", "filter.own.clean", mark("clean"));
  folder.git("config", "filter.own.smudge", mark("smudge"));
  const keys = [
    "diff.own.textconv",
    "diff.external",
    "merge.own.driver",
    "core.fsmonitor",
    "gpg.program",
    "hook.own.command",
  ];
  for (const key of keys) folder.git("config", key, script);
  for (const hook of hooks) folder.git("config", "--add", "hook.own.event", hook);
  folder.git("config", "commit.gpgSign", "true");
}

beforeEach(() => {
  home.remove(".gitconfig");
  marks.reset();
  repo.reset().commit({ "app/a.txt": "one\n" });
});
afterEach(() => expect(readdirSync(marks.path)).toEqual([]));

test("a nested repository's filter does not run, its files are kept, and the rest is saved", async () => {
  const { root, finish } = await waiting();
  commitWithFilter(root.at("inner"));
  root.git("add", "inner");
  root.put({ "inner/f.txt": "2\n", "app/a.txt": "two\n" }).git("init", "--quiet", "empty");
  const { branch, note } = await finish();
  expect(note).toContain(`still in ${root.path}: empty/, inner/`);
  expect(root.text("inner/f.txt")).toBe("2\n");
  expect(repo.git("show", `${branch}:app/a.txt`)).toBe("two");
});

test("a child's checkout comes from its parent's, and not from a repository that the parent made there", async () => {
  const child = rig.plan([{ calls: [write("child.txt", "1\n")] }]);
  const { root, finish } = await waiting([child.spawn("sync", isolation)], inApp);
  commitWithFilter(root);
  await finish();
  expect(filesOn((await child.task()).branch)).toEqual([
    "app/.gitattributes",
    "app/a.txt",
    "app/child.txt",
    "app/f.txt",
  ]);
});

test("nothing that the person's repository, their own settings or the agent's clone name is run", async () => {
  const lines = (first: string, last: string) => `${first}\n\n\n\n${last}\n`;
  repo.commit({
    ".gitattributes": "*.txt filter=own diff=own merge=own\n*.md filter=global\n",
    "clean.sh": "cat",
    "b.txt": lines("1", "2"),
  });
  const { task, root, finish } = await waiting();
  repo.commit({ "b.txt": lines("person", "2") });
  root.commit({ "b.txt": lines("1", "agent") });
  repo.git("config", "--global", "filter.global.clean", "sh ./clean.sh");
  for (const folder of [repo, root]) arm(folder);
  root.put({ "clean.sh": mark("script"), "app/a.txt": "two\n", "notes.md": "kept\n" });
  expect((await finish()).note).toContain("4 files changed");
  expect((await (await waiting()).finish()).branch).toBeNull();
  await task.get("/patch");
  await task.control("merge");
  expect(repo.text("b.txt")).toBe(lines("person", "agent"));
  const shared = await rig.start([{ calls: [write("new.txt", "1\n"), write("new.md", "1\n")] }]);
  await shared.reach("completed");
  await shared.control("revert");
});

test("links in the agent's git folder lead Tiller nowhere, and its files are still saved", async () => {
  const other = home.at("other").reset().commit({ "private.txt": "not the agent's" });
  const before = other.state;
  const { task, root, finish } = await waiting();
  root.put({ "app/a.txt": "two\n", ".git/objects/info/alternates": `${other.path}/.git/objects\n` });
  root.put({ ".git/HEAD": other.git("rev-parse", "HEAD") }).remove(".git/refs/heads");
  symlinkSync(join(other.path, ".git/refs/heads"), join(root.path, ".git/refs/heads"));
  const { branch } = await finish();
  expect([filesOn(branch), repo.git("show", `${branch}:app/a.txt`), other.state]).toEqual([
    ["app/a.txt"],
    "two",
    before,
  ]);
  expect((await changesOf(task)).skipped).toMatchObject([{ path: ".git", reason: /borrows from another/ }]);
  expect(() => repo.git("cat-file", "-e", other.git("rev-parse", "HEAD"))).toThrow();
});

test("a missing object starts no program that a remote names", async () => {
  const blob = repo.git("rev-parse", "HEAD:app/a.txt");
  repo.remove(join(".git/objects", blob.slice(0, 2), blob.slice(2)));
  repo.git("config", "remote.origin.url", repo.path);
  repo.git("config", "remote.origin.promisor", "true");
  repo.git("config", "remote.origin.uploadpack", `touch ${marks.path}/fetch; false`);
  const task = await rig.start([], isolation);
  expect((await task.reach("failed")).branch).toBeNull();
  expect(existsSync((await checkoutOf(task, rig.folder)).path)).toBe(false);
});

test("a link in a commit cannot move a task's folder out of its checkout", async () => {
  const staging = home.at("staging").reset();
  symlinkSync(marks.path, join(staging.path, "app"));
  staging.commit();
  repo.put({ "app/.git": `gitdir: ${staging.path}/.git` });
  staging.git("config", "core.worktree", repo.path);
  const task = await rig.start([{ calls: [write("outside", "")] }], inApp);
  expect((await task.reach("failed")).error).toContain("is a link");
});

test("a file that needs a filter is kept out of the commit, and an agent's commit of one is not merged", async () => {
  repo.commit({ ".gitattributes": "*.secret filter=crypt\n", "old.secret": "sealed" });
  repo.git("config", "filter.crypt.clean", mark("clean"));
  repo.git("config", "filter.crypt.required", "true");
  const { task, root, finish } = await waiting();
  root.commit({ "plain.secret": "open" }).put({ "new.secret": "open", "b.txt": "", "old.secret": "sealed" });
  const { branch, note } = await finish();
  expect(note).toMatch(/: new\.secret$/);
  expect(filesOn(branch)).toEqual([".gitattributes", "app/a.txt", "b.txt", "old.secret", "plain.secret"]);
  expect(root.text("new.secret")).toBe("open");
  expect((await task.refused("merge"))?.paths).toEqual(["plain.secret"]);
});

test("the commit holds what git add --all would have staged", async () => {
  const old = ["gone", "to-folder", "to-file/x", "to-link/x", "run.sh", "tracked.log"];
  repo.commit(Object.fromEntries(old.map((path) => [path, "1\n"])));
  repo.put({ ".gitignore": "*.log\n", ".git/info/exclude": "*.local\n" });
  repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.git("rev-parse", "HEAD")},module`, ".gitignore");
  repo.git("commit", "--quiet", "--message", "Submodule");
  repo.git("config", "core.autocrlf", "input");
  home.put({ ".config/git/ignore": "*.private\n" });

  const { task, root, finish } = await waiting();
  for (const folder of [repo, root]) {
    folder.remove("gone", "to-folder", "to-file", "to-link", "module");
    symlinkSync("app", join(folder.path, "to-link"));
    const added = ["to-folder/x", "to-file", "tracked.log", "a.log", "a.local", "a.private", 'é "q"\n*', "-n", "b.sh"];
    folder.put(Object.fromEntries(added.map((path) => [path, "2\r\n"])));
  }
  writeFileSync(Buffer.from(`${root.path}/latin-\xE9`, "latin1"), "");
  const { branch } = await finish();
  repo.git("add", "--all");
  expect(repo.git("diff", "--cached", "--name-status", branch ?? "")).toBe("");
  expect((await changesOf(task)).skipped).toMatchObject([{ path: "latin-\uFFFD", reason: /not UTF-8/ }]);
});

test("a sparse checkout stays sparse, and what it leaves out is not deleted", async () => {
  repo.commit({ "far/b.txt": "", "near/c.txt": "" });
  repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.git("rev-parse", "HEAD")},far/module`);
  repo.git("commit", "--quiet", "--message", "Submodule");
  repo.git("sparse-checkout", "set", "app", "near");
  const { task, root, finish } = await waiting([write("app/c.txt", "")]);
  expect(existsSync(join(root.path, "far"))).toBe(false);
  root.git("sparse-checkout", "set", "app");
  expect(filesOn((await finish()).branch)).toEqual(["app/a.txt", "app/c.txt", "far/b.txt", "far/module", "near/c.txt"]);
  await task.control("merge");
  expect([repo.text("app/c.txt"), repo.text("far/b.txt"), repo.git("status", "--porcelain")]).toEqual(["", null, ""]);
});

test("a shallow, sparse and partial clone is saved and merged without the objects that it never fetched", async () => {
  const origin = home.at("origin").commit({ "app/a.txt": "one\n" }).commit({ "far.txt": "far\n" });
  origin.git("config", "uploadpack.allowFilter", "true");
  rmSync(repo.path, { recursive: true });
  home.git("clone", "--depth=1", "--filter=blob:none", "--no-checkout", `file://${origin.path}`, repo.path);
  repo.git("sparse-checkout", "set", "--no-cone", "/app/");
  repo.git("checkout");
  const { task, root, finish } = await waiting([write("app/c.txt", "")]);
  root.commit({ "app/b.txt": "" });
  expect(filesOn((await finish()).branch)).toEqual(["app/a.txt", "app/b.txt", "app/c.txt", "far.txt"]);
  expect((await changesOf(task)).skipped).toEqual([]);
  repo.commit({ "app/a.txt": "two\n" });
  await task.control("merge");
  expect(repo.text("app/b.txt")).toBe("");
});

test("LFS files are read, committed, saved and merged, by LFS alone", async () => {
  repo.git("lfs", "install", "--local");
  repo.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "large" });
  repo.git("config", "lfs.extension.own.clean", `touch ${marks.path}/extension`);
  const { task, root, finish } = await waiting([write("new.bin", "larger")]);
  expect([root.text("old.bin"), root.git("status", "--porcelain")]).toEqual(["large", ""]);
  root
    .commit({ "own.bin": "first" })
    .commit({ "own.bin": "second" })
    .put({ "huge.bin": "x".repeat(11 * 2 ** 20) });
  const { branch } = await finish();
  expect(repo.git("show", `${branch}:new.bin`)).toContain("oid sha256:");
  await task.control("merge");
  repo.git("config", "--remove-section", "lfs.extension.own");
  expect([repo.text("new.bin"), repo.text("own.bin"), repo.text("huge.bin")?.length]).toEqual([
    "larger",
    "second",
    11 * 2 ** 20,
  ]);
  expect([repo.git("cat-file", "--filters", "HEAD~2:own.bin"), existsSync(root.path)]).toEqual(["first", false]);
});

test("controls in a prompt are plain text in the commit", async () => {
  const task = rig.plan([{ calls: [write("b.txt", "")] }]);
  await rig.ok("POST", "/tasks", { agent: "worker", prompt: `${task.prompt} a\0b\u001B[2Jc\u202Ed`, ...isolation });
  const { branch } = await task.reach("completed");
  expect(repo.git("log", "-1", "--format=%s", branch ?? "")).toBe(`${task.prompt} a\uFFFDb\uFFFD[2Jc\uFFFDd`);
});
