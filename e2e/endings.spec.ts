import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { acpAgents } from "@/test/support/acp";
import { Gate } from "@/test/support/gate";
import type { Rig } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { expect, test } from "./fixtures";

test.use({ setup: { moreAgents: acpAgents({ coder: [] }) } });

test("a failed task is retried, renamed and moved to another model, but not by a viewer", async ({
  page,
  app,
  secondApp,
  rig,
}) => {
  const refusal = { refuse: { status: 404, message: "No such model" } };
  const task = await rig.start([refusal, refusal, { text: "It works now." }]);
  const viewer = await join(rig, "Viewer", "viewer");
  await Promise.all([app.open(task), secondApp.openAs(viewer, task)]);
  await expect(secondApp.transcript).toContainText("No such model");
  await secondApp.button("More actions").click();
  await expect(secondApp.button(/^(Retry|Rename|Change the model)/)).toHaveCount(0);

  await app.transcript.getByRole("button", { name: "Retry", exact: true }).click();
  await expect(app.transcript.getByText("No such model")).toHaveCount(2);
  await app.button("Retry on another model…").click();
  await page.keyboard.type("nowhere:model\n");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("nowhere");
  await page.getByRole("combobox", { name: "Model" }).fill("test:other");
  await app.button("Change and retry").click();
  await expect(app.transcript).toContainText("It works now.");
  expect((await task.last()).body.model).toBe("other");

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("rename\n");
  await page.keyboard.type("Second try\n");
  await expect(secondApp.page.getByRole("heading", { level: 1 })).toHaveText("Second try");
});

test("a report that a later reply followed is in sight when the task is opened", async ({ page, app, rig }) => {
  const gate = new Gate();
  const report = ["# Three faults\n\n", "A line of the report.\n\n".repeat(60)];
  const task = await rig.start([{ text: report, gate }, { text: "Noted." }]);
  await gate.reached;
  await task.send("Thanks.", "after_turn");
  gate.open();
  await task.reach("completed");
  await app.open(task);
  await expect(page.getByRole("group", { name: "Earlier results" }).getByText("Three faults")).toBeInViewport();
  await expect(app.transcript.getByText("Noted.")).toBeInViewport();
});

test("a finished root can pause and cancel a child that was continued", async ({ app, rig }) => {
  const child = rig.plan([{ text: "Done." }, { gate: new Gate() }]);
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  await root.reach("completed");
  await child.control("continue", { text: "More." });
  await app.open(root);
  await app.button("Pause 1").click();
  await app.button("Resume").click();
  await app.button("Cancel 1").click();
  await app.button("Cancel 1 task").click();
  await child.reach("cancelled");
  await expect(app.button(/^(Pause|Cancel)/)).toHaveCount(0);
});

test("a control names the tasks that it could not change", async ({ page, app, rig }) => {
  const tool = rig.lab.gate();
  const child = rig.plan([{ calls: [tool.call] }]);
  const root = await rig.start([{ calls: [child.spawn("sync", { subagent_type: "coder", name: "stubborn" })] }]);
  await Promise.all([tool.reached, app.open(root)]);
  await app.button("Pause 2").click();
  const banner = page.getByRole("alert").filter({ hasText: "could not be paused" });
  await expect(banner).toContainText(/1 task could not be paused, and will go on.*stubborn runs outside Tiller/);
  await app.button("Dismiss").click();
  await expect(banner).toBeHidden();
  await root.control("resume");
  await app.button("Pause all").click();
  await expect(banner).toContainText("stubborn runs outside Tiller");
});

test("a wrap-up that a pause holds says so, and offers to resume", async ({ page, app, rig }) => {
  const tool = rig.lab.gate();
  const child = rig.plan([{ calls: [tool.call] }]);
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  await Promise.all([tool.reached, app.open(root)]);
  await root.control("wrap-up");
  await child.control("pause");
  tool.open();
  await expect(page.getByText(`Its wrap-up waits for ${child.key}, which is paused.`)).toBeVisible();
  await app.button("Resume to wrap up").click();
  await root.reach("completed");
});

test("no dialog stays behind after going Back, or deleting a run", async ({ page, app, rig }) => {
  const live = await rig.start([{ gate: new Gate() }]);
  const ended = await rig.start();
  await app.open(ended);
  await app.switchTo(live);
  await app.button("Cancel").click();
  await page.goBack();
  await expect(page.locator("dialog[open]")).toHaveCount(0);
  await page.goForward();
  await expect(app.button("Cancel")).toBeVisible();
  await expect(page.locator("dialog")).toHaveCount(0);

  await app.switchTo(ended);
  await app.button("More actions").click();
  await app.button("Delete the run…").click();
  await app.button("Delete the run").click();
  await expect(page).toHaveURL(/\/runs$/);
  await expect(page.locator("dialog[open]")).toHaveCount(0);
  await page.keyboard.press("c");
  await expect(page.getByLabel("Prompt")).toBeFocused();
});

/** Makes the workspace a repository, and gives the server a git that waits for as long as the file `blocker` exists. */
async function installBlockableGit(rig: Rig, blocker: string): Promise<void> {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], { cwd: rig.folder });
  git("init", "--quiet");
  git("commit", "--quiet", "--allow-empty", "--message", "Start");
  const bin = dirname(blocker);
  const script = `#!/bin/sh\nwhile [ -e '${blocker}' ]; do sleep 0.05; done\nPATH='${process.env.PATH}' exec git "$@"\n`;
  writeFileSync(`${bin}/git`, script, { mode: 0o755 });
  rig.server.env.PATH = `${bin}:${process.env.PATH}`;
  await rig.restart();
}

test.describe(() => {
  test.use({ needsNewServer: true });
  // After a failure, a git that is still blocked would keep the server from stopping.
  test.afterEach(() => rmSync(test.info().outputPath("blocked"), { force: true }));

  test("a task that saves its worktree before it fails says so, and offers nothing that would be refused", async ({
    page,
    app,
    rig,
  }) => {
    const blocker = test.info().outputPath("blocked");
    await installBlockableGit(rig, blocker);
    const refused = new Gate();
    const refusal = async () => {
      await refused.pass();
      return { refuse: { status: 404, message: "No such model" } };
    };
    const task = await rig.start([refusal, { text: "It works now." }], { isolation: "worktree" });
    await refused.reached;
    await app.open(task);
    await app.composer.fill("Try the other way.");
    writeFileSync(blocker, "");
    refused.open();

    await expect(page.getByRole("status", { name: "Status" })).toHaveText("Failing");
    await expect(app.row(task)).toContainText("Failing: ");
    await expect(app.button(/^(Pause|Resume|Wrap up|Cancel|Now|After this turn|Next step)/)).toHaveText([]);
    await app.composer.press("Enter");
    await expect(page.getByRole("main").getByRole("alert")).toContainText("It is failing, so this was not sent.");
    await app.runs.getByRole("checkbox").check();
    await expect(app.button("Select all 1")).toBeVisible();
    await expect(app.button(/^(Pause|Cancel)/)).toHaveText([]);

    rmSync(blocker);
    await task.reach("failed");
    await expect(app.composer).toHaveValue("Try the other way.");
    await app.button("Continue").click();
    await expect(app.transcript).toContainText("It works now.");
  });
});
