import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { read, write } from "@/test/support/files";
import { ask } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo/app", workspaces: ["plain"], permissions: { allow: ["write_file"] } }),
  files: {
    "repo/app/a.txt": "committed\n",
    "repo/.hooks/pre-commit": "#!/bin/sh\nexit 1\n",
    "plain/b.txt": "elsewhere",
  },
});

const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], {
    cwd: join(rig.folder, "repo"),
    encoding: "utf8",
  }).trim();
const isolation = { isolation: "worktree" };

beforeAll(() => {
  git("init", "--quiet");
  git("add", "--all", "--chmod=+x");
  git("commit", "--quiet", "--message", "Start");
  git("checkout", "--quiet", "--", ".");
  git("config", "core.hooksPath", ".hooks");
});

test("an isolated child's changes, and its own children's, end up on its branch alone", async () => {
  const helper = rig.plan([{ calls: [write("helper.txt", "from the helper\n")] }]);
  const child = rig.plan([{ calls: [read("a.txt")] }, { calls: [write("a.txt", "changed\n"), helper.spawn("sync")] }]);
  const [result] = await resultsOf(rig, [child.spawn("sync", isolation)]);
  const { branch } = await child.task();
  expect(result).toContain(`Its changes are on the branch ${branch}: 2 files changed`);
  expect([
    git("show", `${branch}:app/a.txt`),
    git("show", `${branch}:app/helper.txt`),
    git("status", "--porcelain"),
  ]).toEqual(["changed", "from the helper", ""]);
  expect([readdirSync(join(rig.folder, ".tiller/worktrees")), git("worktree", "list").split("\n").length]).toEqual([
    [],
    1,
  ]);
  expect(await rig.refusal("POST", await helper.path("/continue"), { text: "Write where no worktree is." })).toBe(
    "400 invalid_input",
  );
});

test("a child that changes nothing leaves no branch", async () => {
  const child = rig.plan([{ calls: [["grep", { pattern: "committed" }]] }]);
  await resultsOf(rig, [child.spawn("sync", isolation)]);
  expect([
    (await child.last()).results,
    (await child.task()).branch,
    git("branch", "--list", `*${await child.id()}`),
  ]).toEqual([["a.txt:1:committed"], null, ""]);
});

test("work survives a crash, a cancel and a failure, and a continued task gets its branch back", async () => {
  const task = await rig.start(
    [
      { calls: [write("one.txt", "1\n")] },
      { calls: [ask("More?")] },
      { calls: [write("two.txt", "2\n")] },
      { refuse: { status: 400 } },
    ],
    isolation,
  );
  await task.question();
  await rig.restart();
  await task.control("cancel");
  const { branch } = await task.reach("cancelled");
  expect(git("ls-tree", "--name-only", `${branch}:app`)).toBe("a.txt\none.txt");
  await task.control("continue", { text: "Go on." });
  expect((await task.reach("failed")).error).toContain("answered 400");
  const types = (await task.events()).map(({ type }) => type);
  expect(types.slice(types.indexOf("failure.detected"))).toEqual([
    "failure.detected",
    "worktree.closed",
    "task.released",
    "task.failed",
  ]);
  expect(git("ls-tree", "--name-only", `${branch}:app`)).toBe("a.txt\none.txt\ntwo.txt");
});

test("a task works in the listed folder that it names, and cannot be isolated where there is no repository", async () => {
  const workspace = join(rig.folder, "plain");
  expect(await resultsOf(rig, [["list_files"]], { workspace })).toEqual(["b.txt"]);
  expect((await (await rig.start([], { workspace, ...isolation })).reach("failed")).error).toContain(
    "A worktree needs git, and a repository",
  );
  expect(existsSync(join(workspace, ".git"))).toBe(false);
});
