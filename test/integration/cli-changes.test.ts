import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { patchForTerminal } from "@/server/cli/describe-changes";
import { commandLineOf, failed } from "@/test/support/cli";
import { edit, inTurn, read, write } from "@/test/support/files";
import { checkoutOf, Folder } from "@/test/support/git";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "edit_file"] } }),
  files: { "repo/a.txt": "one\n", "repo/.gitignore": "*.log\n" },
});
const tiller = commandLineOf(rig);

const repo = new Folder(join(rig.folder, "repo"));

beforeAll(() => void repo.commit().git("branch", "release"));

const UNUSUAL = "\u001B[31mred\r\nhid\u200Bden\n";

test("a run in a checkout ends with its branch, and its patch is exact in a pipe and harmless on a terminal", async () => {
  const task = rig.plan(inTurn([write("src/odd.txt", UNUSUAL), write("b.txt", "b\n"), write("debug.log", "x\n")]));
  const run = await tiller(["run", "-q", "--id", "odd", "--name", "Odd", "--base", "release", "worker", task.prompt]);
  expect(run.stderr).toMatch(/branch tiller\/odd: 2 files, \+3 -0.*tiller merge odd +merges it into release/s);

  const [patch, stat, json, ls, unnamed] = await Promise.all([
    tiller(["diff", "odd", "src"]),
    tiller(["diff", "odd", "--stat"]),
    tiller(["diff", "odd", "--from", "2", "--to", "2", "--json"]),
    tiller(["ls", "odd"]),
    tiller(["revert", "odd"]),
  ]);
  repo.gitWith(`${patch.stdout}\n`, "apply");
  expect([repo.text("src/odd.txt"), repo.text("b.txt")]).toEqual([UNUSUAL, null]);
  expect(patch.stderr).toContain("debug.log: Git ignores it");
  expect(patchForTerminal(patch.stdout)).toMatch(/⟨U\+001B⟩\[31mred.*hid⟨U\+200B⟩den/s);
  expect(stat.stdout).toMatch(/^added +b.txt +\+1 -0 +step 2\n.*\n2 files, \+3 -0\nIt merges cleanly into release.$/);
  expect(JSON.parse(json.stdout)).toMatchObject({ files: [{ path: "b.txt" }], patch: expect.stringContaining("+b") });
  expect(ls.stdout).toContain("Ready to merge +3 -0");
  expect(unnamed).toMatchObject(failed("src/odd.txt"));

  await tiller(["revert", "odd", "src"]);
  const merged = await tiller(["merge", "odd", "--squash", "-m", "Add b"]);
  expect(merged.stderr).toMatch(/checkout is kept.*debug.log.*tiller discard odd/s);
  expect(repo.git("show", "--format=%s", "--name-only", "release")).toBe("Add b\n\nb.txt");
  expect((await tiller(["discard", "odd"])).stdout).toContain("Its merged work stays");
  expect((await task.task()).mergeState).toMatchObject({ status: "merged", onDisk: false });
});

test("merge lists what is in its way, has the task resolve conflicts, and deletes ignored files when told to", async () => {
  const script = [
    ...inTurn([edit("a.txt", "one", "theirs")]),
    { text: "Done." },
    ...inTurn([read("a.txt"), write("a.txt", "both\n")]),
  ];
  const task = await rig.start(script, { isolation: "worktree" });
  const { id } = await task.reach("completed");
  rig.write("repo/a.txt", "mine\n");
  const inTheWay = await tiller(["merge", id, "--json"]);
  expect(JSON.parse(inTheWay.stderr).error).toMatchObject({ code: "conflict", paths: ["a.txt"] });
  repo.commit();
  expect(await tiller(["merge", id])).toMatchObject(failed(`    a.txt\nTo have the task resolve them`));

  expect((await tiller(["merge", id, "--resolve"])).exitCode).toBe(0);
  await task.reach("completed");
  const checkout = (await checkoutOf(task, rig.folder)).put({ "build.log": "x" });
  expect(await tiller(["merge", id, "--delete-ignored"])).toMatchObject({
    stdout: `Merged ${id} into main`,
    stderr: expect.stringContaining("build.log"),
  });
  expect([repo.text("a.txt"), existsSync(checkout.path)]).toEqual(["both\n", false]);
});

test("doctor says when git is missing or too old", async () => {
  rig.write("old/git", "#!/bin/sh\necho git version 2.9.5\n");
  chmodSync(join(rig.folder, "old/git"), 0o755);
  const withPath = (folder: string) => tiller(["doctor"], { env: { PATH: join(rig.folder, folder) } });
  const [old, none] = await Promise.all([withPath("old"), withPath("none")]);
  expect(old.stdout).toMatch(/note +Git +2.9.5 is too old/);
  expect(none.stdout).toMatch(/note +Git +It is not found.*\n +Install git 2.38/);
});
