import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test("cards come oldest first with their path, take no focus, and no stray key approves one", async ({
  page,
  app,
  rig,
}) => {
  const deploy = rig.lab.deploy();
  const child = rig.plan([{ calls: [ask("The older question?")] }]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }], { name: "Audit" });
  await child.question();
  await app.open(parent);
  await app.composer.fill("Half a thou");
  const approving = await rig.start([{ calls: [deploy.call] }]);
  const cards = app.inbox.getByRole("article");
  await expect(cards).toContainText([new RegExp(`Audit${child.key}The older question`), /lab__deploy/]);
  await expect(app.composer).toBeFocused();

  for (const key of ["Escape", "n", "n"]) await page.keyboard.press(key);
  await expect(cards.last()).toBeFocused();
  for (const key of ["Enter", "Space", "1", "y", "a"]) await page.keyboard.press(key);
  await page.keyboard.press("o");
  await expect(page).toHaveURL(new RegExp(await approving.id()));
  expect([(await approving.question()).status, deploy.arrivals]).toEqual(["open", 0]);
});

test("no card slides under the pointer when the one above it closes", async ({ page, app, rig }) => {
  const first = await rig.start([{ calls: [ask("First?")] }]);
  await first.question();
  await (await rig.start([{ calls: [rig.lab.deploy().call] }])).question();
  await app.open();
  const allow = app.button("Allow once");
  await allow.hover();
  const place = await allow.boundingBox();
  await first.answer({ text: "From elsewhere." });
  await expect(app.inbox).toContainText("You answered: From elsewhere.");
  expect(await allow.boundingBox()).toEqual(place);
  await page.mouse.move(600, 400);
  await expect(app.inbox).not.toContainText("You answered");
});

test("when someone else answers first, the typed text is kept and can be sent as a message", async ({
  app,
  secondApp,
  rig,
}) => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [ask("Which?", ["Theirs"])] }, { calls: [tool.call] }]);
  await Promise.all([app.open(), secondApp.open()]);
  await app.inbox.getByLabel("Write another answer").fill("My longer reasoning.");
  await secondApp.inbox.getByRole("button", { name: "Theirs" }).click();
  await tool.reached;
  await app.button("Send as a message").click();
  await expect(app.button("Send as a message")).toBeHidden();
  tool.open();
  const last = await task.last();
  expect([last.results[0], last.userText]).toEqual([
    expect.stringContaining("Theirs"),
    expect.stringContaining("My longer reasoning."),
  ]);
});

test("a question put to a parent shows apart, and can be taken over", async ({ page, app, rig }) => {
  const child = rig.plan([{ calls: [ask("Port the views too?")] }]);
  await rig.start([{ calls: [child.spawn("async")] }, { gate: new Gate() }]);
  await app.open();
  await expect(app.inbox).toContainText(/Asked of a parent agent 1.*Port the views too\?/);
  await expect(page).toHaveTitle("Tiller");
  await app.button("Take over").click();
  await expect(page).toHaveTitle("(1) Tiller");
  await app.inbox.getByLabel("Write an answer").fill("Yes, both.");
  await page.keyboard.press("Enter");
  expect((await child.last()).results[0]).toContain("Yes, both.");
});

test("when a question closes mid-sentence, the rest is typed into the same box, and outlasts a reload", async ({
  page,
  app,
  rig,
}) => {
  const asking = await rig.start([{ calls: [ask("Which?")] }]);
  const bystander = await rig.start([{ gate: new Gate() }]);
  await app.open(bystander);
  await app.inbox.getByLabel("Write an answer").focus();
  await asking.answer({ text: "From elsewhere." });
  await expect(app.inbox).toContainText("This closed");
  await page.keyboard.type("Postgres, and mind the index");
  await page.reload();
  await expect(app.inbox.getByRole("textbox")).toHaveValue("Postgres, and mind the index");
  expect((await bystander.task()).status).toBe("running");
});

test("two tabs keep each other's typed answers", async ({ page, app, rig }) => {
  for (const text of ["First?", "Second?"]) await (await rig.start([{ calls: [ask(text)] }])).question();
  await app.open();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(other.getByLabel("Write an answer")).toHaveCount(2);
  await page.getByLabel("Write an answer").first().fill("From one tab.");
  await expect(other.getByLabel("Write an answer").first()).toHaveValue("From one tab.");
  await other.getByLabel("Write an answer").last().fill("From the other.");
  await page.reload();
  await expect(page.getByLabel("Write an answer").first()).toHaveValue("From one tab.");
});
