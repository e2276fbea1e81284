import type { Route } from "@playwright/test";
import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { Dashboard, expect, test } from "./fixtures";

const loseReply = (route: Route) => route.fetch().then(() => route.abort());

test("text typed to a live task does not start it again once it is cancelled", async ({ page, app, rig }) => {
  const task = await rig.start(() => ({ gate: new Gate() }));
  await app.open(task);
  await task.request(1);
  await app.composer.fill("Use the other file.");
  await task.control("cancel");
  await expect(app.button("Continue")).toBeVisible();
  await app.composer.press("Enter");
  await expect(page.getByText("It was cancelled while you were writing")).toBeVisible();
  await expect(app.composer).toHaveValue("Use the other file.");
  expect((await task.task()).status).toBe("cancelled");

  await app.button("Continue").click();
  expect((await task.request(2)).count("Use the other file.")).toBe(1);
});

test("a draft that release 0.1.0 stored comes back, and stored data that is broken is ignored", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  const id = await task.id();
  const stored = {
    [`tiller:composer:${id}`]: JSON.stringify({
      text: "Half a thought",
      attempt: { id: "first", text: "Half a thought" },
    }),
    [`tiller:outgoing:composer:${id}`]: "{ not JSON",
    "tiller:pins": '{"not":"a list"}',
    "tiller:answers": '{"q":{"text":"No item"}}',
  };
  await page.addInitScript((items) => Object.assign(localStorage, items), stored);
  await app.open(task);
  await expect(app.composer).toHaveValue("Half a thought");
  await app.composer.press("Enter");
  await expect.poll(async () => (await task.messages()).map((message) => message.id)).toEqual(["first"]);
});

test("an undelivered message can be sent again", async ({ app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await task.request(1);
  await task.send("Never read.");
  await task.control("cancel");
  await app.open(task);
  await app.button("Continue with it").click();
  await expect(app.transcript).toContainText(/Not delivered.*Sent again.*Delivered in step/);
  expect((await task.last()).count("Never read.")).toBe(1);
});

test("on a slow link, quick messages arrive whole and in order, and an answer does not wait for them", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ gate: new Gate() }]);
  const asking = await rig.start([{ calls: [ask("Which?", ["This"])] }]);
  await app.open(task);
  const messages = new Gate();
  const answers = new Gate();
  await page.route(`**/tasks/${await task.id()}`, (route) => messages.pass().then(() => route.continue()));
  await page.route("**/answer", (route) => answers.pass().then(() => route.continue()));
  await app.composer.focus();
  for (const text of ["One.", "Two.", "Three."]) await page.keyboard.type(`${text}\n`);
  await expect(app.outgoing).toContainText(["One.Sending…", "Two.Sending…", "Three.Sending…"]);

  await app.inbox.getByRole("button", { name: "This" }).click();
  await expect(app.inbox).toContainText("Sending…");
  answers.open();
  await asking.reach("completed");
  messages.open();
  await expect(app.outgoing).toHaveCount(0);
  await expect.poll(() => task.messages()).toMatchObject([{ text: "One." }, { text: "Two." }, { text: "Three." }]);
});

test("messages behind one that failed do not overtake it, and all outlast a reload", async ({ page, app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await app.open(task);
  const link = new Gate();
  await page.route(`**/tasks/${await task.id()}`, (route) => link.pass().then(() => route.abort()), { times: 1 });
  for (const text of ["One.", "Two."]) await app.say(text);
  link.open();
  await expect(app.outgoing).toContainText([
    /One\.It may not have arrived.*cannot be reached/,
    /Two\.Not sent.*one before it/,
  ]);
  await page.reload();
  await app.outgoing.last().getByRole("button", { name: "Edit" }).click();
  await expect(app.composer).toHaveValue("Two.");
  await app.button("Send again").click();
  await app.composer.press("Enter");
  await expect.poll(() => task.messages()).toMatchObject([{ text: "One." }, { text: "Two." }]);
});

test("a text whose reply was lost is not offered again once the page has seen it arrive", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ text: "Done." }, { calls: [ask("Which?")] }, { gate: new Gate() }]);
  await task.reach("completed");
  await app.open(task);
  await page.route("**/*", (route) => (route.request().method() === "GET" ? route.continue() : loseReply(route)));
  const sayAndLoseReply = (text: string) => Promise.all([page.waitForEvent("requestfailed"), app.say(text)]);
  await sayAndLoseReply("More.");
  await app.inbox.getByRole("textbox").fill("Postgres.");
  await expect(app.composer).toBeEmpty();

  await app.inbox.getByRole("textbox").press("Enter");
  await expect(app.inbox).toContainText("Nothing needs you");

  await task.request(3);
  await task.send("Old.");
  await app.button("Edit").click();
  await sayAndLoseReply("New.");
  await expect(app.pending).toContainText("New.");
  await expect(app.outgoing).toHaveCount(0);
});

test("an edit that failed is still an edit when it is edited again", async ({ page, app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await task.request(1);
  await task.send("Old.");
  await app.open(task);
  await page.route("**/messages/*", (route) => route.abort(), { times: 1 });
  await app.button("Edit").click();
  await app.say("New.");
  await app.outgoing.getByRole("button", { name: "Edit" }).click();
  await app.say("Newer.");
  await expect(app.pending).toContainText("Newer.");
  expect(await task.messages()).toMatchObject([{ text: "Newer." }]);
});

test("a second tab that sees typing, or a message arrive, leaves the draft alone", async ({ page, app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  const otherTab = new Dashboard(await page.context().newPage(), rig);
  // It hears of other tabs' changes late. Here it stops hearing of them, where in life the delay is a few keys long.
  await otherTab.page.addInitScript(() =>
    addEventListener("storage", (event) => event.newValue?.includes("Next") && event.stopImmediatePropagation()),
  );
  await Promise.all([task.request(1), app.open(task), otherTab.open(task)]);
  const writes = await otherTab.page.evaluateHandle(() => {
    const keys: string[] = [];
    const setItem = localStorage.setItem.bind(localStorage);
    Storage.prototype.setItem = (key, value) => {
      keys.push(key);
      setItem(key, value);
    };
    return keys;
  });
  await app.composer.fill("First.");
  await expect(otherTab.composer).toHaveValue("First.");
  expect(await writes.jsonValue()).toEqual([]);

  const link = new Gate();
  await page.route(
    "**/tasks/*",
    (route) =>
      link
        .pass()
        .then(() => route.fetch())
        .then(() => {}),
    { times: 1 },
  );
  await app.say("First.");
  await expect(otherTab.outgoing).toHaveCount(1);
  await app.composer.fill("Next");
  link.open();
  await expect(otherTab.pending).toContainText("First.");
  await page.reload();
  await expect(app.composer).toHaveValue("Next");
});

test("a broadcast that fails after the selection is cleared, and a draft to a deleted run, stay in sight", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await app.open(task);
  const link = new Gate();
  await page.route("**/broadcasts", (route) => link.pass().then(() => route.abort()), { times: 1 });
  await page.getByRole("checkbox", { name: `Select [${task.key}]` }).check();
  await app.say("Stop pushing.");
  await app.button("Clear selection").click();
  link.open();
  await app.button("Send again to 1 task").click();
  await expect(app.pending).toContainText("Stop pushing.");

  await app.composer.fill("A long draft.");
  await task.control("cancel");
  await task.reach("cancelled");
  await rig.ok("DELETE", await task.path());
  await expect(page.getByLabel("What you wrote to it")).toHaveValue("A long draft.");
});

test("“Tiller is stopping” goes when the page is live again", async ({ page, app, rig }) => {
  await app.open(await rig.start([{ calls: [ask("Which?", ["This"])] }]));
  // A real server says this only for a moment, on a connection that was busy when its stop began.
  const json = { error: { code: "unavailable", message: "Tiller is stopping." } };
  await page.route("**/answer", (route) => route.fulfill({ status: 503, json }));
  await app.inbox.getByRole("button", { name: "This" }).click();
  await expect(page.getByText("Tiller is stopping.")).toBeVisible();
  await rig.server.stop();
  await rig.server.start();
  await expect(page.getByText("Tiller is stopping.")).toBeHidden();
});

test("“cannot be reached” goes when the page is live again", async ({ page, app, rig }) => {
  await app.open(await rig.start([{ calls: [ask("Which?", ["This"])] }]));
  const choice = app.inbox.getByRole("button", { name: "This" });
  await choice.waitFor();
  await rig.server.stop();
  await app.say("Keep these words.");
  await choice.click();
  await app.button("Pause").click();
  await expect(page.getByText("Tiller cannot be reached")).toHaveCount(3);
  await rig.server.start();
  await expect(page.getByText("Tiller cannot be reached")).toHaveCount(0);
  await expect(app.composer).toHaveValue("Keep these words.");
});

test("a draft comes back after an edit, also when the message leaves the queue first", async ({ page, app, rig }) => {
  const first = rig.lab.gate();
  const second = rig.lab.gate();
  const task = await rig.start([{ calls: [first.call] }, { calls: [second.call] }, { gate: new Gate() }]);
  await Promise.all([first.reached, app.open(task)]);
  await task.send("First.");
  await app.composer.fill("My draft.");
  await app.button("Edit").click();
  await expect(app.composer).toHaveValue("First.");
  first.open();
  await expect(app.composer).toHaveValue("My draft.");

  await second.reached;
  await task.send("Second.");
  await app.button("Edit").click();
  await app.composer.fill("Second, changed.");
  second.open();
  await expect(page.getByText("That message has left the queue")).toBeVisible();
  await expect(page.getByRole("list", { name: "Draft" })).toContainText("My draft.");
  await app.composer.press("Enter");
  await expect(app.pending).toContainText("Second, changed.");
  await expect(app.composer).toHaveValue("My draft.");
});

test("a withdrawal that comes too late says so", async ({ page, app, rig }) => {
  const tool = rig.lab.gate();
  const link = new Gate();
  const task = await rig.start([{ calls: [tool.call] }, { gate: new Gate() }]);
  await Promise.all([tool.reached, app.open(task)]);
  await task.send("Too late.");
  await page.route("**/messages/*", (route) => link.pass().then(() => route.continue()));
  await app.button("Withdraw").click();
  await expect(app.button("Withdraw")).toBeDisabled();
  tool.open();
  await expect(app.pending).toBeHidden();
  link.open();
  await expect(page.getByRole("main").getByRole("alert")).toContainText(/sent|queue/);
});

test("a queued message answers the question that is picked, and its receipt says so", async ({ page, app, rig }) => {
  const task = await rig.start([{ calls: [ask("Which branch?"), ask("Which database?")] }]);
  await app.open(task);
  await expect(app.inbox.getByRole("article")).toHaveCount(2);
  await app.say("Postgres.");
  await app.button(/^Use as answer/).click();
  await page
    .getByRole("dialog")
    .getByRole("listitem")
    .filter({ hasText: "Which database?" })
    .getByRole("button")
    .click();
  await expect(app.transcript).toContainText("Postgres.Used as the answer");
  await expect(app.transcript).not.toContainText("Withdrawn");
  expect(await task.questions()).toMatchObject([{ status: "open" }, { answer: { text: "Postgres." } }]);
});

test("a broadcast's tally outlasts the selection, and a cancelled task leaves the count", async ({
  page,
  app,
  rig,
}) => {
  const tool = rig.lab.gate();
  const working = await rig.start([{ calls: [tool.call] }]);
  const doomed = await rig.start([{ gate: new Gate() }]);
  await Promise.all([tool.reached, doomed.request(1), app.open(working)]);
  for (const { key } of [working, doomed]) await page.getByRole("checkbox", { name: `Select [${key}]` }).check();
  await app.say("Auth is frozen.");
  const tally = page.getByRole("region", { name: "Broadcast" });
  await expect(tally).toContainText("0 delivered, 2 waiting");
  await doomed.control("cancel");
  await expect(app.composer).toHaveAccessibleName("Message 1 selected task");

  await app.button("Clear selection").click();
  await page.reload();
  await expect(tally).toContainText("0 delivered, 1 waiting, 1 not delivered");
  await tally.getByRole("button", { name: /Auth is frozen/ }).click();
  tool.open();
  await expect(tally).toContainText(/1 delivered, 1 not delivered.*Delivered in step 2/);
  await app.button("Dismiss this tally").click();
  await expect(tally).toBeHidden();
});
