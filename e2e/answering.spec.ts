import { Gate } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { expect, test } from "./fixtures";

test.use({ setup: { files: { "notes.txt": "one\ntwo\n" } } });

test("Enter adds exactly what was typed to a cost limit", async ({ page, app, rig }) => {
  const task = await rig.start([{ calls: [noopCall], tokens: 70 }], { limits: { maxCostUsd: 0.07 } });
  await app.open();
  await page.getByLabel("How much to add").fill("1.10");
  await expect(app.button("Add $1.10")).toBeVisible();
  await page.keyboard.press("Enter");
  expect((await task.reach("completed")).limits).toEqual({ maxCostUsd: 1.17 });
});

test("whoever loses a race to answer is told who answered, and what", async ({ page, app, rig }) => {
  const task = await rig.start([{ calls: [ask("Which?", ["Mine", "Theirs"])] }]);
  const member = await join(rig, "Member", "operator");
  const question = await task.question();
  await app.open();
  const link = new Gate();
  await page.route("**/*", (route) =>
    route.request().method() === "POST" ? link.pass().then(() => route.continue()) : route.continue(),
  );
  await app.inbox.getByRole("button", { name: "Mine" }).press("Enter");
  await link.reached;
  await member.ok("POST", `/questions/${question.id}/answer`, { text: "Theirs" });
  await task.reach("completed");
  link.open();
  await expect(app.inbox).toContainText(/closed before your answer arrived.*Which\?Member answered: Theirs/);
  await expect(app.inbox).not.toContainText(/no longer open/i);
  await app.button("Dismiss").press("Enter");
  await expect(app.inbox).toContainText("Nothing needs you");
});

test("the transcript names whoever withdrew or hurried another person's message", async ({ app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  const member = await join(rig, "Member", "operator");
  await task.request(1);
  for (const text of ["Drop this.", "Hurry this."]) await member.ok("POST", await task.path("/messages"), { text });
  await app.open(task);
  await app.button("Withdraw").first().click();
  await expect(app.transcript).toContainText("MemberDrop this.Withdrawn by you, never read");
  await app.button("Send now").click();
  await expect(app.transcript).toContainText(/Member.*Hurry this\.Sent now by you/);
});

test("an approval that is asked again says why", async ({ app, rig }) => {
  const task = await rig.start([{ calls: [["edit_file", { path: "notes.txt", old_string: "two", new_string: "2" }]] }]);
  await task.question();
  await app.open();
  rig.write("notes.txt", "zero\none\ntwo\n");
  await app.button("Allow once").click();
  await expect(app.inbox.getByRole("article", { name: "Approval" })).toContainText(/changed.*zero/);
});

test("a question is Markdown, and under a long root it shows the subagent's whole name", async ({ page, app, rig }) => {
  const child = rig.plan([{ calls: [ask("Drop **users** or `orders`?")] }]);
  const name = "A root task with a name that is as long as any name may ever be";
  await rig.start([{ calls: [child.spawn("sync", { name: "schema-migration" })] }], { name });
  await child.question();
  await app.open(child);
  for (const place of [app.inbox, app.transcript]) await expect(place.locator("strong")).toHaveText("users");
  for (const place of [app.inbox.getByRole("link").last(), page.getByRole("heading", { level: 1 })]) {
    await expect(place).toHaveText("schema-migration");
    expect(await place.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  }
});

test("the focus stays where the work is after starting, answering and approving", async ({ page, app, rig }) => {
  const task = rig.plan([
    { calls: [ask("Which?", ["This"])] },
    { calls: [rig.lab.deploy().call] },
    { gate: new Gate() },
  ]);
  await app.open("/new");
  await page.getByLabel("Prompt").fill(task.prompt);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(app.composer).toBeFocused();

  for (const name of ["This", "Allow once"]) {
    const button = app.inbox.getByRole("button", { name });
    await button.press("Enter");
    await expect(button).toBeHidden();
    await expect(app.inbox.locator(":focus")).toHaveCount(1);
  }
});
