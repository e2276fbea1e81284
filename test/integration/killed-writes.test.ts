import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inTurn, write } from "@/test/support/files";
import { changedFiles, checkoutOf, Folder } from "@/test/support/git";
import { arm, untilAllDead, WITH_FAULT_POINTS } from "@/test/support/kills";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: WITH_FAULT_POINTS,
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file"] } }),
  files: { "repo/src/old.txt": "old\n" },
});

test.each([
  ["a shared folder", {}],
  ["a checkout", { isolation: "worktree" }],
])("a write that is killed midway in %s leaves nothing of itself", async (_, fields) => {
  const repo = new Folder(join(rig.folder, "repo")).remove("src/next.txt").commit();
  arm(rig, "before rename");
  // The model writes another file after the kill, so that nothing but the server's start can clear up.
  const task = rig.plan(inTurn([write("src/killed.txt", "killed\n"), write("src/next.txt", "next\n")]));
  await rig.ok("POST", "/tasks", { agent: "worker", prompt: task.prompt, ...fields });
  await untilAllDead(rig);
  expect(repo.git("status", "--porcelain", "--untracked-files=all"), "what git sees while Tiller is down").toBe("");

  await rig.server.start();
  const { branch } = await task.reach("completed");
  const folder = branch ? await checkoutOf(task, rig.folder) : repo;
  expect(readdirSync(join(folder.path, "src")).toSorted()).toEqual(["next.txt", "old.txt"]);
  expect(await changedFiles(task)).toEqual(["added src/next.txt"]);
  expect(repo.textOn(branch ?? "main")).toBe(branch ? "next\nold" : "old");
});
