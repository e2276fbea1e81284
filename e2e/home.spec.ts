import type { Page } from "@playwright/test";
import { write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { expect, test, violationsOn } from "./fixtures";

const NO_CREDIT = { refuse: { status: 402, message: "The account is out of credit." } };

const longStep = (step: number) => ({ text: `Step ${step} says\n\n${"more\n\n".repeat(30)}`, calls: [noopCall] });

const reviewRows = (page: Page) => page.getByRole("region", { name: "To review" }).getByRole("listitem");
const cards = (page: Page) => page.getByRole("region", { name: "Working" }).locator("[data-task]");

const setTabHidden = (page: Page, isHidden: boolean) =>
  page.evaluate((hidden) => {
    Object.defineProperty(document, "visibilityState", { value: hidden ? "hidden" : "visible", configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, isHidden);

test("ended runs wait to be reviewed, one key reads them in turn, and other pages follow", async ({
  app,
  secondApp,
  page,
  rig,
}) => {
  const first = await rig.start([{ calls: [write("a.txt", "one\ntwo\n")] }, { text: "## Added\n**Two** lines." }], {
    approvals: "auto",
  });
  await first.reach("completed");
  const second = await rig.start([{ text: "An index is missing." }]);
  await second.reach("completed");
  await rig.start([{ text: ["Reading the ", "rest."], gate: new Gate() }]);
  await (await rig.start([NO_CREDIT])).reach("failed");
  await Promise.all([app.open(), secondApp.open()]);
  await expect(reviewRows(page)).toHaveText([
    /unread.*No changes\$\d.*An index is missing\.Read/,
    /unread.*1 file\+2 −0\$\d.*Added Two lines\.Review changes/,
  ]);
  await expect(cards(page)).toContainText("Reading the");
  await expect(page.getByRole("banner")).toContainText(/1 needs you1 working2 to review~?\$\d/);
  expect(await violationsOn(page)).toEqual([]);

  await page.keyboard.press("u");
  await expect(app.transcript).toContainText("An index is missing.");
  await expect(reviewRows(secondApp.page)).toHaveText([/Added Two lines/]);
  await secondApp.page.setViewportSize({ width: 390, height: 844 });
  expect(await violationsOn(secondApp.page)).toEqual([]);
  await page.keyboard.press("u");
  await expect(app.transcript).toContainText("Two lines.");
  await expect(reviewRows(secondApp.page)).toHaveCount(0);
  await app.open();
  await expect(app.row(first)).not.toContainText("unread");
});

test("nothing moves under the pointer, and Mark all read leaves what has not been shown", async ({
  app,
  page,
  rig,
}) => {
  await (await rig.start()).reach("completed");
  const gate = new Gate();
  const staying = await rig.start([{ text: ["Staying ", "on."], gate: new Gate() }]);
  const ending = await rig.start([{ text: ["Nearly ", "done."], gate }]);
  await app.open();
  const card = cards(page).filter({ hasText: staying.key });
  await card.hover();
  const place = await card.boundingBox();
  gate.open();
  await rig.start([{ text: ["New ", "here."], gate: new Gate() }]);
  await expect(app.button("Show 1 new")).toHaveCount(2);
  await expect(cards(page)).toHaveText([/Nearly done\.Finished/, /Staying/]);
  expect(await card.boundingBox()).toEqual(place);

  await app.button("Mark all read").click();
  await expect(reviewRows(page)).toHaveCount(0);
  await app.connection.hover();
  await expect(reviewRows(page)).toHaveText([new RegExp(`unread.*${ending.key}`)]);
  await expect(cards(page)).toHaveText([/New/, /Staying/]);
});

test("a task is steered from its card, which keeps what is typed if the task ends", async ({ app, page, rig }) => {
  const gates = [new Gate(), new Gate()];
  const entries = [{ text: "Mend", status: "in_progress" }];
  const task = await rig.start([
    { calls: [["update_plan", { entries }]] },
    { text: ["Thinking ", "on."], calls: [noopCall], gate: gates[0] },
    { text: "Will do.", calls: [noopCall] },
    { text: ["Last ", "words."], gate: gates[1] },
  ]);
  await app.open();
  await expect(cards(page)).toContainText(/Thinking.*Plan 0 of 1 · Writing step 2/);
  await app.button(/^Steer/).click();
  await expect(app.composer).toBeFocused();
  await app.say("Mind the tests.");
  await expect(cards(page).getByRole("status").first()).toHaveText("Queued");
  expect(await violationsOn(page)).toEqual([]);
  gates[0]?.open();
  await expect(cards(page)).toContainText("Delivered in step 3");
  expect(JSON.stringify((await task.request(3)).items)).toContain("Mind the tests.");

  await app.composer.fill("One more thing");
  await app.connection.hover();
  gates[1]?.open();
  await expect(cards(page)).toContainText("It finished while you were writing");
  await app.composer.press("Escape");
  await expect(cards(page)).toHaveCount(0);
  await app.switchTo(task);
  await expect(app.composer).toHaveValue("One more thing");
});

test("a task opens where its reader left off, and one that ends in a hidden tab stays unread", async ({
  app,
  secondApp,
  page,
  rig,
}) => {
  const task = await rig.start([
    longStep(1),
    { calls: [ask("Go on?")] },
    longStep(3),
    longStep(4),
    { text: "The result." },
  ]);
  await task.question();
  await app.open(task);
  await expect(app.transcript).toContainText("Go on?");
  const saved = page.waitForResponse("**/api/read");
  await setTabHidden(page, true);
  await saved;
  await task.answer({ text: "Yes." });
  await task.reach("completed");

  await secondApp.open();
  await expect(reviewRows(secondApp.page)).toContainText("The result.");
  await secondApp.row(task).click();
  await expect(secondApp.transcript.getByText("You left off here")).toBeInViewport();
  await expect(secondApp.transcript).toContainText(/Step 1 says.*You left off hereStep 2/s);
  await expect(secondApp.transcript.getByText("The result.")).not.toBeInViewport();

  await secondApp.button("Latest").click();
  const readToEnd = secondApp.page.waitForResponse(
    (reply) => reply.request().postData()?.includes('"step":6') ?? false,
  );
  await secondApp.page.keyboard.press("h");
  await readToEnd;
  await secondApp.open(task);
  await expect(secondApp.transcript.getByText("The result.")).toBeInViewport();
  await expect(secondApp.transcript.getByText("You left off here")).toHaveCount(0);
});

test("a task that was open earlier in this page also opens where its reader left off", async ({ app, page, rig }) => {
  const task = await rig.start([{ text: "At first." }, longStep(2), longStep(3), { text: "The result." }]);
  await task.reach("completed");
  await app.open(task);
  await expect(app.transcript).toContainText("At first.");
  await page.keyboard.press("h");
  await expect(app.transcript).toBeHidden();
  await task.control("continue", { text: "More." });
  await expect(reviewRows(page)).toContainText("The result.");
  await page.keyboard.press("u");
  await expect(app.transcript.getByText("You left off here")).toBeInViewport();
  await expect(app.transcript).toContainText(/At first.*You left off hereStep 2/s);
});

test("a failed run needs you, and is retried, moved to another model or dismissed", async ({ app, page, rig }) => {
  const tasks = [];
  for (let count = 0; count < 5; count += 1) tasks.push(await rig.start([NO_CREDIT]));
  await app.open();
  const failures = app.inbox.getByRole("article", { name: "Failed" });
  await expect(failures).toHaveCount(5);
  const [retried, moved, dismissed] = tasks;
  const press = (key = "", name: string) =>
    failures
      .filter({ hasText: `[${key}]` })
      .getByRole("button", { name })
      .click();
  await expect(failures.first()).toContainText("out of credit");

  await press(retried?.key, "Retry");
  await retried?.reach("completed");
  await press(moved?.key, "Other model…");
  await page.getByRole("dialog").getByLabel("Model").fill("test:other");
  await app.button("Change and retry").click();
  expect((await moved?.request(2))?.body.model).toBe("other");
  await press(dismissed?.key, "Dismiss");
  await expect(failures).toHaveCount(2);
  await app.button("Dismiss all…").click();
  await expect(page.getByRole("dialog")).toContainText("Dismiss 2 failed runs?");
  await page.getByRole("dialog").getByRole("button", { name: "Dismiss" }).click();
  await app.connection.hover();
  await expect(app.inbox).toContainText("Nothing needs you");
  await expect(reviewRows(page)).toHaveCount(2);
});

test("Dismiss all leaves a failure that came after its dialog opened", async ({ app, page, rig }) => {
  const again = await rig.start([NO_CREDIT, { refuse: { status: 400, message: "A new fault." } }]);
  await rig.start([NO_CREDIT]);
  await app.open();
  await app.button("Dismiss all…").click();
  await again.control("retry");
  await expect(page.locator("article")).toContainText(["A new fault."]);
  await page.getByRole("dialog").getByRole("button", { name: "Dismiss" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await app.connection.hover();
  await expect(app.inbox.getByRole("article")).toHaveText([/A new fault/]);
});

test("a card's composer takes the keys while other tasks are selected, and keeps its place", async ({
  app,
  page,
  rig,
}) => {
  const selected = await rig.start([{ gate: new Gate() }]);
  const steered = await rig.start([{ gate: new Gate() }]);
  await (await rig.start()).reach("completed");
  await app.open();
  await app.runs.getByRole("checkbox", { name: selected.key }).check();
  const card = cards(page).filter({ hasText: steered.key });
  await card.getByRole("button", { name: /^Steer/ }).click();
  await page.keyboard.type("Only you.");
  await expect(card.getByRole("textbox")).toHaveValue("Only you.");

  await app.connection.hover();
  const place = await card.boundingBox();
  await rig.start();
  await expect(page.getByRole("banner")).toContainText("2 to review");
  expect(await card.boundingBox()).toEqual(place);
});

test("a card says that a message to its task was not sent, after its composer has closed", async ({
  app,
  page,
  rig,
}) => {
  await rig.start([{ gate: new Gate() }]);
  await app.open();
  const send = new Gate();
  await page.route(
    (url) => url.pathname === "/",
    (route) => (route.request().method() === "POST" ? send.pass().then(() => route.abort()) : route.fallback()),
  );
  await app.button(/^Steer/).click();
  await app.say("Mind the tests.");
  await app.composer.press("Escape");
  send.open();
  await expect(cards(page)).toContainText("Not sent");
  await page.reload();
  await expect(cards(page)).toContainText("Draft");
  await app.button(/^Steer/).click();
  await expect(app.composer).toHaveValue("Mind the tests.");
});

test.describe("with one place to work in", () => {
  test.use({ setup: { config: () => ({ max_concurrent_tasks: 1 }) } });

  test("a queue of newer tasks does not hide the one at work", async ({ app, page, rig }) => {
    const gate = new Gate();
    await rig.start([{ text: ["At ", "work."], gate }]);
    await gate.reached;
    for (let count = 0; count < 8; count += 1) await rig.start();
    await app.open();
    await expect(cards(page)).toHaveCount(8);
    await expect(cards(page).first()).toContainText("Writing step 1");
  });
});
