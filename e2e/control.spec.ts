import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Gate } from "@/test/support/gate";
import { noopCall } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test.use({
  setup: {
    files: {
      "notes.txt": "old\n",
      ".claude/agents/bad.md": "---\nname: bad\n",
      ".claude/agents/ok.md": "---\nname: ok\ncolor: red\n---\nHi.",
    },
  },
});

test("a person pauses, resumes and wraps up a task, and another browser follows", async ({ app, secondApp, rig }) => {
  const first = rig.lab.gate();
  const second = rig.lab.gate();
  const task = await rig.start([{ calls: [first.call] }, { calls: [second.call] }, { text: "Notes so far." }]);
  await Promise.all([app.open(task), secondApp.open(task)]);
  await app.button("Pause").click();
  await expect(secondApp.row(task)).toContainText("Pausing after step 1");
  first.open();
  await expect(secondApp.row(task)).toContainText("Paused by Owner");
  await secondApp.button("Resume all").click();
  await second.reached;
  await app.button("Wrap up").click();
  await expect(secondApp.transcript).toContainText("You asked it to wrap up");
  second.open();
  await expect(secondApp.transcript).toContainText(/Notes so far\..*Finished/);
});

test("a budget set on the form stops the task, and the inbox raises it", async ({ page, app, rig }) => {
  const task = rig.plan([{ calls: [noopCall], tokens: 300 }, { text: "Within the new budget." }]);
  await app.open();
  await page.getByLabel("Prompt").fill(task.prompt);
  await app.button("More options").click();
  await page.getByLabel(/^Budget/).fill("0.2");
  await page.getByLabel("Most steps").fill("40");
  await page.getByRole("button", { name: "Start task" }).click();
  await expect(app.inbox).toContainText("Used $0.30 of a limit of $0.20.");
  await page.getByLabel("How much to add").fill("1");
  await app.button("Add $1.00").click();
  expect((await task.reach("completed")).limits).toEqual({ maxCostUsd: 1.3, maxSteps: 40 });
  await expect(page.getByRole("main")).toContainText("$0.31 of $1.30");
});

test("a broadcast tallies its receipts, and a selection can be paused and cancelled", async ({ page, app, rig }) => {
  const early = rig.lab.gate();
  const late = rig.lab.gate();
  const children = [early, late].map((gate) => rig.plan([{ calls: [gate.call] }]));
  const parent = await rig.start([{ calls: children.map((child) => child.spawn("sync")) }]);
  await Promise.all([early.reached, late.reached, app.open(parent)]);
  for (const { key } of children) await page.getByRole("checkbox", { name: `Select ${key}` }).check();
  await expect(app.composer).toHaveAccessibleName("Message 2 selected tasks");
  await app.say("Auth is frozen.");
  const tally = page.getByRole("region", { name: "Broadcast" });
  await expect(tally).toContainText("0 delivered, 2 waiting");
  early.open();
  await expect(tally).toContainText(/1 delivered, 1 waiting.*Delivered in step 2.*Queued.*waiting on lab__work/);

  await app.button("Select all 2").click();
  await app.runs.getByRole("button", { name: "Pause 2" }).click();
  await parent.reach("paused");
  await app.runs.getByRole("button", { name: "Cancel 2" }).click();
  await app.button("Cancel 2 tasks").click();
  await Promise.all([parent, ...children.slice(1)].map((task) => task.reach("cancelled")));
});

test("an approval shows the diff, and its rule appears in Settings until it is revoked", async ({ page, app, rig }) => {
  const edit = (from: string, to: string) => ({
    calls: [["edit_file", { path: "notes.txt", old_string: from, new_string: to }] as [string, object]],
  });
  const gate = new Gate();
  const task = await rig.start([edit("old", "new"), edit("new", "newer"), { gate, ...edit("newer", "newest") }]);
  await app.open(task);
  await expect(app.inbox).toContainText(/edit_file.*-old\+new/);
  await app.button("Always allow…").click();
  await expect(page.getByLabel("Rule", { exact: true })).toHaveValue("edit_file(notes.txt)");
  await app.button("For good").click();
  await gate.reached;

  await page.getByRole("link", { name: "Settings" }).click();
  await app.button("Revoke edit_file(notes.txt)").click();
  await expect(app.button("Revoke edit_file(notes.txt)")).toBeHidden();
  gate.open();
  await page.getByLabel("Reason for denying").fill("Enough.");
  await app.button("Deny").click();
  expect([(await task.last()).results.at(-1), readFileSync(join(rig.folder, "notes.txt"), "utf8")]).toEqual([
    expect.stringContaining("Enough."),
    "newer\n",
  ]);
});

test("a command's output streams into the transcript", async ({ app, rig }) => {
  const command = "echo Compil''ing; until [ -e go ]; do sleep 0.05; done";
  const task = await rig.start([{ calls: [["shell", { command }]] }]);
  await app.open(task);
  await expect(app.inbox).toContainText(command);
  await app.button("Allow once").click();
  await expect(app.transcript).toContainText(/Running.*Compiling/);
  rig.write("go", "");
  expect((await task.last()).results).toEqual(["Exit code 0.\nCompiling"]);
});

test("a retry shows as it happens, with the time that is left", async ({ page, app, rig }) => {
  const task = await rig.start([{ refuse: { status: 429, message: "Slow down", headers: { "retry-after": "120" } } }]);
  await app.open(task);
  await expect(app.transcript).toContainText("answered 429: Slow down. Retrying after 120s.");
  await expect(app.row(task)).toContainText(/Will retry.*in (2m 0|1m \d+)s/);
  await page.clock.setSystemTime(Date.now() + 90_000);
  await expect(page.getByRole("status", { name: "Status" })).toHaveText(/^Tries again in [123]\ds$/);
});

test("Settings names a broken agent file and an ignored field", async ({ page, app }) => {
  await app.open();
  await page.getByRole("link", { name: "1 file could not be loaded" }).click();
  await expect(page.getByRole("region", { name: "Files that need a look" })).toContainText(
    /bad\.md.*no closing ---.*ok\.md.*color is ignored/,
  );
});
