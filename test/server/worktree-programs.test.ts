import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import which from "which";
import type { ScriptedCall } from "@/test/support/model";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

// Each test lays out by hand what a sandboxed command can write. A program that git then runs leaves a mark.

const rig = sharedRig({
  config: () => ({ workspace: "repo", workspaces: ["repo/app"], permissions: { allow: ["write_file"] } }),
  files: { "repo/app/a.txt": "" },
});
const repo = join(rig.folder, "repo");
const marks = join(rig.folder, "marks");
const isolation = { isolation: "worktree" };
const inApp = { workspace: join(repo, "app"), ...isolation };

const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: rig.folder } as unknown as NodeJS.ProcessEnv,
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
const mark = (name: string) => `touch ${join(marks, name)}; cat`;
const write = (path: string, content: string): ScriptedCall => ["write_file", { path, content }];
const filesOn = (branch: string | null) => git(repo, "ls-tree", "-r", "--name-only", branch ?? "").split("\n");

function put(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  }
}

function commit(folder: string, files: Record<string, string>): void {
  put(folder, files);
  git(folder, "init", "--quiet");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "Files");
}

function commitWithFilter(folder: string): void {
  commit(folder, { "f.txt": "1\n", ".gitattributes": "* filter=mark\n" });
  for (const way of ["clean", "smudge"]) git(folder, "config", `filter.mark.${way}`, mark(way));
}

/** An isolated task that waits while the test changes its worktree, and then makes these calls and ends. */
async function waiting(calls: ScriptedCall[] = [], fields: object = isolation) {
  const task = await rig.start([{ calls: [ask("Ready?")] }, ...(calls.length > 0 ? [{ calls }] : [])], fields);
  await task.question();
  const finish = async () => {
    await task.answer({ text: "Yes." });
    const { branch } = await task.reach("completed");
    const closed = (await task.events()).findLast((event) => event.type === "worktree.closed");
    return { branch, note: closed?.note };
  };
  return { task, finish, root: join(rig.folder, ".tiller/worktrees", await task.id()) };
}

beforeEach(() => {
  for (const path of [repo, marks, join(rig.folder, ".gitconfig")]) rmSync(path, { recursive: true, force: true });
  mkdirSync(marks);
  commit(repo, { "app/a.txt": "one\n" });
});
afterEach(() => expect(readdirSync(marks)).toEqual([]));

test("a nested repository's filter does not run, its files are kept, and the rest is saved", async () => {
  const { root, finish } = await waiting();
  commitWithFilter(join(root, "inner"));
  // As an earlier turn left it in the released version.
  git(root, "add", "inner");
  put(root, { "inner/f.txt": "2\n", "app/a.txt": "two\n" });
  git(root, "init", "--quiet", "empty");
  const { branch, note } = await finish();
  expect(note).toContain(`still in ${root}`);
  expect(readFileSync(join(root, "inner/f.txt"), "utf8")).toBe("2\n");
  expect(git(repo, "show", `${branch}:app/a.txt`)).toBe("two");
});

test("a child's worktree comes from its parent's, and not from a repository that the parent made there", async () => {
  const child = rig.plan([{ calls: [write("child.txt", "1\n")] }]);
  const { root, finish } = await waiting([child.spawn("sync", isolation)], inApp);
  commitWithFilter(join(root, "app"));
  await finish();
  expect(filesOn((await child.task()).branch)).toEqual(["app/a.txt", "app/child.txt"]);
});

test("nothing that a shared folder's repository or the user's own settings name is run", async () => {
  commit(repo, { ".gitattributes": "*.txt filter=own diff=own\n*.md filter=global\n", "clean.sh": "cat" });
  const script = join(rig.folder, "mark.sh");
  const hooks = ["post-checkout", "reference-transaction", "post-index-change", "pre-commit", "post-commit"];
  const text = `#!/bin/sh\ntouch ${marks}/$(basename $0)\n`;
  put(rig.folder, { "mark.sh": text });
  for (const hook of hooks) symlinkSync(script, join(repo, ".git/hooks", hook));
  git(repo, "config", "--global", "filter.global.clean", "sh ./clean.sh");
  git(repo, "config", "filter.own.clean", mark("clean"));
  git(repo, "config", "filter.own.smudge", mark("smudge"));
  for (const key of ["diff.own.textconv", "diff.external", "core.fsmonitor", "gpg.program", "hook.own.command"])
    git(repo, "config", key, script);
  for (const hook of hooks) git(repo, "config", "--add", "hook.own.event", hook);
  git(repo, "config", "commit.gpgSign", "true");

  const { root, finish } = await waiting();
  put(root, { "clean.sh": mark("script"), "app/a.txt": "two\n", "notes.md": "kept\n" });
  expect((await finish()).note).toContain("3 files changed");
  expect((await (await waiting()).finish()).branch).toBeNull();
});

test("a missing object starts no program that a remote names", async () => {
  const blob = git(repo, "rev-parse", "HEAD:app/a.txt");
  rmSync(join(repo, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  git(repo, "config", "remote.origin.url", repo);
  git(repo, "config", "remote.origin.promisor", "true");
  git(repo, "config", "remote.origin.uploadpack", `touch ${marks}/fetch; false`);
  const { id } = await (await rig.start([], isolation)).reach("failed");
  expect(existsSync(join(rig.folder, ".tiller/worktrees", id))).toBe(false);
});

test("a link in a commit cannot move a task's folder out of its worktree", async () => {
  const app = join(repo, "app");
  const staging = join(rig.folder, "staging");
  mkdirSync(staging);
  symlinkSync(marks, join(staging, "app"));
  commit(staging, {});
  put(app, { ".git": `gitdir: ${staging}/.git` });
  git(staging, "config", "core.worktree", repo);
  const task = await rig.start([{ calls: [write("outside", "")] }], inApp);
  expect((await task.reach("failed")).error).toContain("is a link");
});

test("a file that needs a filter is kept out of the commit, and stays in the worktree", async () => {
  commit(repo, { ".gitattributes": "*.secret filter=crypt\n", "old.secret": "sealed" });
  git(repo, "config", "filter.crypt.clean", mark("clean"));
  git(repo, "config", "filter.crypt.required", "true");
  const { root, finish } = await waiting();
  put(root, { "new.secret": "open", "b.txt": "", "old.secret": "sealed" });
  const { branch, note } = await finish();
  expect(note).toMatch(/need one: new\.secret\.$/);
  expect(filesOn(branch)).toEqual([".gitattributes", "app/a.txt", "b.txt", "old.secret"]);
  expect(existsSync(join(root, "new.secret"))).toBe(true);
});

test("the commit holds what git add --all would have staged", async () => {
  const old = ["gone", "to-folder", "to-file/x", "to-link/x", "run.sh", "tracked.log"];
  commit(repo, Object.fromEntries(old.map((path) => [path, "1\n"])));
  put(repo, { ".gitignore": "*.log\n", ".git/info/exclude": "*.local\n" });
  git(repo, "update-index", "--add", "--cacheinfo", `160000,${git(repo, "rev-parse", "HEAD")},module`, ".gitignore");
  git(repo, "commit", "--quiet", "--message", "Submodule");
  git(repo, "config", "core.autocrlf", "input");
  put(rig.folder, { ".config/git/ignore": "*.private\n" });

  const { root, finish } = await waiting();
  for (const folder of [repo, root]) {
    for (const path of ["gone", "to-folder", "to-file", "to-link", "module"])
      rmSync(join(folder, path), { recursive: true, force: true });
    symlinkSync("app", join(folder, "to-link"));
    const added = ["to-folder/x", "to-file", "tracked.log", "a.log", "a.local", "a.private", 'é "q"\n*', "-n", "b.sh"];
    put(folder, Object.fromEntries(added.map((path) => [path, "2\r\n"])));
    writeFileSync(Buffer.from(`${folder}/latin-\xE9`, "latin1"), "");
  }
  const { branch } = await finish();
  git(repo, "add", "--all");
  expect(git(repo, "diff", "--cached", "--name-status", branch ?? "")).toBe("");
  expect(existsSync(root)).toBe(false);
});

test("a sparse checkout stays sparse, and what it leaves out is not deleted", async () => {
  commit(repo, { "far/b.txt": "" });
  git(repo, "update-index", "--add", "--cacheinfo", `160000,${git(repo, "rev-parse", "HEAD")},far/module`);
  git(repo, "commit", "--quiet", "--message", "Submodule");
  git(repo, "sparse-checkout", "set", "app");
  const { root, finish } = await waiting([write("app/c.txt", "")]);
  expect(existsSync(join(root, "far"))).toBe(false);
  expect(filesOn((await finish()).branch)).toEqual(["app/a.txt", "app/c.txt", "far/b.txt", "far/module"]);
});

test("a sparse, partial clone is saved without the objects that it never fetched", async () => {
  const origin = join(rig.folder, "origin");
  commit(origin, { "app/a.txt": "one\n", "far.txt": "far\n" });
  git(origin, "config", "uploadpack.allowFilter", "true");
  rmSync(repo, { recursive: true });
  git(rig.folder, "clone", "--filter=blob:none", "--no-checkout", `file://${origin}`, repo);
  git(repo, "sparse-checkout", "set", "--no-cone", "/app/");
  git(repo, "checkout");
  const { finish } = await waiting([write("app/c.txt", "")]);
  expect(filesOn((await finish()).branch)).toEqual(["app/a.txt", "app/c.txt", "far.txt"]);
});

test.runIf(which.sync("git-lfs", { nothrow: true }))("LFS files are read and saved, by LFS alone", async () => {
  git(repo, "lfs", "install", "--local");
  commit(repo, { ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "large" });
  git(repo, "config", "lfs.extension.own.clean", `touch ${marks}/extension`);
  const { root, finish } = await waiting([write("new.bin", "larger")]);
  expect(readFileSync(join(root, "old.bin"), "utf8")).toBe("large");
  const { branch } = await finish();
  git(repo, "config", "--remove-section", "lfs.extension.own");
  expect(git(repo, "show", `${branch}:new.bin`)).toContain("oid sha256:");
  expect(git(repo, "cat-file", "--filters", `${branch}:new.bin`)).toBe("larger");
});

test("controls in a prompt are plain text in the commit", async () => {
  const task = rig.plan([{ calls: [write("b.txt", "")] }]);
  await rig.ok("POST", "/tasks", { agent: "worker", prompt: `${task.prompt} a\0b\u001B[2Jc\u202Ed`, ...isolation });
  const { branch } = await task.reach("completed");
  expect(git(repo, "log", "-1", "--format=%s", branch ?? "")).toBe(`${task.prompt} a\uFFFDb\uFFFD[2Jc\uFFFDd`);
});
