import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { edit, inTurn, read, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { checkoutOf, Folder } from "@/test/support/git";
import { join as joinTeam } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({
      workspace: "repo",
      workspaces: ["plain"],
      permissions: { allow: ["write_file", "edit_file"] },
    }),
    files: { "repo/a.txt": "one\n", "repo/.gitignore": "*.log\n", "plain/b.txt": "b\n" },
  },
  needsNewServer: true,
});

test("work is started in a checkout, reverted in part, and merged through a conflict", async ({ app, page, rig }) => {
  const repo = new Folder(join(rig.folder, "repo")).commit();
  const gate = new Gate();
  const task = rig.plan([
    { calls: [edit("a.txt", "one", "theirs"), write("extra.txt", "extra\n")] },
    { text: "Done.", gate },
    ...inTurn([read("a.txt"), write("a.txt", "both\n")]),
  ]);
  await app.open("/new");
  const where = page.getByLabel("Where it makes changes");
  await page.getByLabel("Workspace", { exact: true }).selectOption(join(rig.folder, "plain"));
  await expect(where.getByRole("option", { name: /^Own branch/ })).toBeDisabled();
  await page.getByLabel("Workspace", { exact: true }).selectOption(join(rig.folder, "repo"));
  await where.selectOption("Own branch, in a checkout");
  await app.button("More options").click();
  await expect(page.getByLabel("Branch to start from")).toHaveText("main");
  await page.getByLabel("Agent", { exact: true }).selectOption("worker");
  await page.getByLabel("Prompt").fill(task.prompt);
  await app.button(/^Start task/).click();
  await page.getByRole("link", { name: /^Changes/ }).click();
  await expect(app.button("Merge…")).toBeDisabled();
  await expect(app.button("Merge…")).toHaveAccessibleDescription(/still live/);
  gate.open();
  await expect(app.row(task)).toContainText("Ready to merge +2 −1");

  const dialog = page.getByRole("dialog");
  await page.getByRole("group", { name: "extra.txt" }).getByRole("button", { name: "Revert…" }).click();
  await expect(dialog).toContainText("extra.txtis deleted");
  await app.button("Revert").click();
  await expect(app.row(task)).toContainText("Ready to merge +1 −1");

  rig.write("repo/a.txt", "mine\n");
  await app.button("Merge…").click();
  await app.button("Merge").click();
  await expect(dialog.getByRole("region", { name: "The files in the way" })).toHaveText("a.txt");
  repo.commit();
  await app.button("Merge").click();
  await expect(dialog.getByRole("region", { name: "1 file in conflict" })).toHaveText("a.txt");
  await expect(app.row(task)).toContainText("Conflicts with main");
  await app.button("Have it resolve the conflicts").click();
  await expect(app.row(task)).toContainText("Ready to merge");

  // What changes after the dialog has shown it is not merged unseen.
  const checkout = await checkoutOf(task, rig.folder);
  await app.button("Merge…").click();
  await dialog.getByLabel("Commit message").fill("Keep both");
  await dialog.getByLabel("Squash into one commit").check();
  checkout.put({ "late.txt": "late\n", "build.log": "log\n" });
  await app.button("Merge").click();
  await expect(dialog).toContainText("Nothing was merged");
  await expect(dialog.getByRole("region", { name: "2 files to merge" })).toContainText("late.txt");
  await expect(dialog.getByRole("region", { name: /deleted with its checkout/ })).toHaveText("build.log");
  await dialog.getByLabel("Keep the checkout").check();
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Merge").click();
  await expect(page.getByRole("status", { name: "Branch" })).toHaveText("Merged into main");
  expect(repo.git("show", "--format=%s", "--name-only")).toBe("Keep both\n\na.txt\nlate.txt");

  await app.button("Remove its checkout…").click();
  await expect(dialog.getByRole("region", { name: /git ignores are lost/ })).toHaveText("build.log");
  await app.button("Remove its checkout").click();
  await expect(dialog).toBeHidden();
  expect(existsSync(checkout.path)).toBe(false);
});

test("unmerged work shows on a failed subagent, is warned of before a delete, and can be taken away or discarded", async ({
  app,
  secondApp,
  page,
  rig,
}) => {
  const repo = new Folder(join(rig.folder, "repo")).commit();
  const child = rig.plan([
    { calls: [write("new.txt", "new\n"), write("notes.log", "n\n")] },
    { refuse: { status: 400 } },
  ]);
  const parent = await rig.start([{ calls: [child.spawn("sync", { isolation: "worktree" })] }]);
  await parent.reach("completed");
  await app.open("/settings");
  await page.getByRole("region", { name: "On disk" }).getByRole("link", { name: child.key }).click();
  await expect(app.row(child)).toContainText(/Failed.*Unmerged/);

  const dialog = page.getByRole("dialog");
  await app.button("More actions").click();
  await app.button("Delete the run…").click();
  await expect(dialog.getByRole("alert")).toContainText(`tiller/${child.key} is kept`);
  await expect(dialog.getByRole("alert")).toContainText("1 piece of its work, which will be lost");
  await app.button("Keep it").click();

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.button("More about the changes").click();
  await app.button("Copy the patch").click();
  await expect(page.getByText("Copied")).toBeVisible();
  await app.button("More about the changes").click();
  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Download the patch").click()]);
  repo.git("apply", "--check", await download.path());
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(readFileSync(await download.path(), "utf8"));

  await secondApp.openAs(await joinTeam(rig, "Viewer", "viewer"), child);
  await secondApp.page.getByRole("link", { name: "Review the changes" }).click();
  await secondApp.page.getByRole("group", { name: "new.txt" }).waitFor();
  await secondApp.button("More about the changes").click();
  await expect(secondApp.button(/Merge…|Discard…|Revert/)).toHaveCount(0);

  await app.button("Discard…").click();
  await expect(dialog.getByRole("region", { name: /unmerged changes/ })).toContainText("new.txt");
  await expect(dialog.getByRole("region", { name: /only its checkout has/ })).toContainText("notes.log");
  await app.button("Discard its work").click();
  await expect(app.row(child)).toContainText(/Failed.*Discarded/);
  expect(repo.git("branch", "--list", "tiller/*")).toBe("");
});
