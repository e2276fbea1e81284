import { join } from "node:path";
import { write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import type { Reply, ScriptedCall } from "@/test/support/model";
import { ask, noopCall } from "@/test/support/rig";
import { failNextSend } from "./failing-send";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({ workspace: "project", permissions: { allow: ["shell", "write_file"] } }),
    files: { "project/README.md": "A project.\n" },
  },
});

const rounds = (times: number, call: ScriptedCall): Reply[] => Array.from({ length: times }, () => ({ calls: [call] }));

test("a standing message is said once, shows who has read it, and can be withdrawn", async ({ app, rig, page }) => {
  const rootStep = new Gate();
  const quickStep = new Gate();
  const quick = rig.plan([{ gate: quickStep, calls: [noopCall] }, { gate: new Gate() }]);
  const slow = rig.plan([{ calls: [ask("Which table?")] }]);
  const late = rig.plan();
  const root = await rig.start([
    { calls: [quick.spawn("async"), slow.spawn("async")] },
    { gate: rootStep, calls: [late.spawn("sync")] },
    { gate: new Gate() },
  ]);
  await Promise.all([root.request(2), quick.request(1), slow.question(), app.open(root)]);
  const list = page.getByRole("region", { name: "Standing messages" });
  const standingSwitch = app.button("Standing");
  const dialog = page.getByRole("dialog");

  // The choice lasts as long as its text: through a reload and a send that fails, and no longer.
  await standingSwitch.click();
  await app.composer.fill("Never touch the migrations.");
  await page.reload();
  await expect(app.composer).toHaveValue("Never touch the migrations.");
  await failNextSend(page);
  await Promise.all([
    page.waitForEvent("requestfailed", (sent) => sent.method() === "POST"),
    app.composer.press("Enter"),
  ]);
  await expect(app.composer).toHaveValue("Never touch the migrations.");
  await app.composer.press("Enter");
  await expect(list).toContainText("Read by 0 of 3, 3 queued");
  await expect(standingSwitch).toHaveAttribute("aria-pressed", "false");
  await expect(app.button("Edit")).toBeVisible();

  quickStep.open();
  await expect(list).toContainText("Read by 0 of 3, 2 queued, 1 sent");
  await expect(app.button("Edit")).toHaveCount(0);
  rootStep.open();
  await expect(list).toContainText("Read by 1 of 4, 1 queued, 2 sent");

  await app.row(slow).click();
  await expect(app.pending).toContainText(/Standing, from \[task\d+\]/);
  await expect(app.pending.getByRole("button")).toHaveText(["Withdraw this copy"]);
  await list.getByRole("button", { name: /^Read by/ }).click();
  await expect(dialog.getByRole("list", { name: "Queued" })).toHaveText(slow.key);
  expect(await violationsOn(page)).toEqual([]);
  await dialog.getByRole("list", { name: "Read" }).getByRole("link", { name: late.key }).click();
  await expect(app.transcript).toContainText(/Delivered in step 1Never touch the migrations\.Standing, from/);

  await app.say("Use tabs.", "Alt+Enter");
  await expect(list.getByRole("listitem")).toContainText([/Never touch/, /Use tabs.*Read by 1 of 1/]);
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Withdraw…").first().click();
  await expect(dialog).toContainText(
    /1 task that has it queued.*3 tasks have been given it already, and will not be told/,
  );
  await app.button("Withdraw it").click();
  await expect(list.getByRole("listitem")).toHaveText([/Use tabs/]);
  expect(await slow.messages()).toMatchObject([{ status: "withdrawn" }]);
  // The pane of a task that was open before is kept hidden, and must catch up when it is shown again.
  await app.row(slow).click();
  await expect(app.transcript).toContainText("Withdrawn, never read here");
  await expect(list).toHaveCount(0);
});

test("a stuck task's card shows what it repeats, and each way on works", async ({ app, rig, page }) => {
  const command = "cat migrations/carts.sql";
  const task = await rig.start([...rounds(8, ["shell", { command }]), ...rounds(24, ["read_file", { path: "gone" }])]);
  await app.open(task);
  const card = app.inbox.getByRole("article", { name: "Stuck" });
  await expect(card.locator("pre")).toHaveText(/^cat migrations\/carts\.sql.*No such file/s);
  await expect(card.getByRole("button")).toHaveText(["Carry on", "Rewind…", "Wrap up"]);
  expect(await violationsOn(page)).toEqual([]);

  await card.getByRole("button", { name: "Rewind…" }).click();
  await expect(page.getByLabel("Take this step again")).toHaveValue("1");
  await page.keyboard.press("Escape");

  await card.getByRole("textbox", { name: "Tell it what to try" }).fill("Read the schema.");
  await page.keyboard.press("Enter");
  expect((await task.request(9)).count("Read the schema.")).toBe(1);

  await expect(card).toContainText('read_file {"path":"gone"}');
  await app.say("Look in db.");
  await app.button("Use as answer").click();
  expect((await task.request(17)).count("Look in db.")).toBe(1);

  await task.request(24);
  await task.question();
  await page.reload();
  await app.button("Carry on").click();
  await expect(app.inbox).toContainText("You let it carry on");
  await card.getByRole("button", { name: "Wrap up" }).click();
  await task.reach("completed");
});

test("the tree marks overlaps while both tasks are live, and forks and undone subagents", async ({
  app,
  rig,
  page,
}) => {
  new Folder(join(rig.folder, "project")).commit();
  const firstWrite = new Gate();
  const end = new Gate();
  const child = rig.plan([{ calls: [write("total.ts", "1\n")] }, { gate: new Gate() }]);
  const root = await rig.start([{ calls: [child.spawn("async", { isolation: "worktree" })] }, { gate: new Gate() }]);
  await child.request(2);
  const other = await rig.start([{ gate: firstWrite, calls: [write("total.ts", "2\n")] }, { gate: end }]);
  const asked: string[] = [];
  page.on("request", (request) => /\/(overlaps|standing)$/.test(request.url()) && asked.push(request.url()));
  await app.open(await other.path("?tab=changes"));
  await expect(page.getByText("No changes yet")).toBeVisible();
  expect(asked).toEqual([]);

  firstWrite.open();
  await expect(app.row(other)).toContainText(`Same file as ${child.key}`);
  await expect(app.row(child)).toContainText(`Same file as [${other.key}]`);
  await expect(page.getByText(`Same file as ${child.key}: total.ts`)).toBeVisible();
  await page.getByText(`${child.key} is also changing total.ts.`).getByRole("link").click();
  await expect(page).toHaveURL(new RegExp(`${await child.id()}\\?tab=changes`));
  end.open();
  await expect(page.getByText(/Same file as|also changing/).filter({ visible: true })).toHaveCount(0);

  await other.control("fork", { step: 2 });
  await expect(app.runs.getByRole("link", { name: /\bfork\b/ })).toHaveCount(1);
  await root.control("rewind", { step: 1 });
  await expect(app.row(child)).toContainText("Undone · Unmerged");
});

test("the card of an agent that cannot be held says so, and offers no rewind", async ({ app, rig }) => {
  const stream = "first";
  await rig.ok("POST", "/attach/tasks", { id: "outside", stream, agent: "script", prompt: "Migrate." });
  const reports = [
    { type: "reply", text: "Again." },
    { type: "call", ref: "call", tool: "migrate", input: "{}" },
    { type: "result", ref: "call", outcome: "error", output: "No such table." },
  ];
  for (let number = 1; number <= 8; number += 1)
    await rig.ok("POST", "/attach/tasks/outside/reports", { stream, number, reports, next: "step" });
  await app.open("/tasks/outside");
  const card = app.inbox.getByRole("article", { name: "Stuck" });
  await expect(card).toContainText(/migrateNo such table.*it goes on meanwhile/);
  await expect(card.getByRole("button")).toHaveText(["Carry on", "Wrap up", "Cancel…"]);
  await expect(app.page.getByText("waits behind its open question")).toHaveCount(0);
});
