import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test("queued messages can be edited, withdrawn and sent now", async ({ app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await app.open(task);
  await app.say("Delete it all.");
  await app.button("Withdraw").click();
  await expect(app.transcript).toContainText("Withdrawn, never read");

  await app.say("Use tabs.", "ControlOrMeta+Enter");
  await expect(app.pending).toContainText("After this turn");
  await expect(app.composer).toBeEmpty();
  await app.composer.press("ArrowUp");
  await expect(app.composer).toHaveValue("Use tabs.");
  await app.say("Use spaces.");
  await expect(app.pending).toContainText("Use spaces.");
  await app.button("Send now").click();
  const last = await task.last();
  expect(["Use spaces.", "Use tabs.", "Delete it all."].map((text) => last.count(text))).toEqual([1, 0, 0]);
});

test("a refused message keeps its text, through a reload too", async ({ page, app, rig }) => {
  await app.open(await rig.start(() => ({ gate: new Gate() })));
  await rig.server.stop();
  await app.say("Keep these words.");
  await expect(page.getByRole("alert").getByText("Tiller cannot be reached")).toBeVisible();
  await rig.server.start();
  await page.reload();
  await expect(app.composer).toHaveValue("Keep these words.");
});

test("a send whose answer was lost arrives once when it is tried again", async ({ page, app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  // The socket would tell the page that the message had arrived.
  let silent = false;
  await page.routeWebSocket(/socket\.io/, (socket) => {
    socket.connectToServer().onMessage((frame) => silent || socket.send(frame));
  });
  await app.open(task);
  await expect(app.transcript).toContainText("Working.");
  silent = true;
  await page.route("**/tasks/*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await app.say("Only once.");
  await expect(page.getByText("Tiller cannot be reached")).toBeVisible();
  await app.composer.press("ControlOrMeta+Enter");
  await expect(app.composer).toBeEmpty();
  await expect.poll(() => task.messages()).toMatchObject([{ text: "Only once.", when: "after_turn" }]);
});

test("Shift+Enter, and the Enter that ends a composition, send nothing", async ({ app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await app.open(task);
  await app.say("日本", "Shift+Enter");
  await app.composer.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await app.composer.pressSequentially("語");
  await app.composer.press("ControlOrMeta+Shift+Enter");
  await task.reach("completed");
  expect(await task.messages()).toMatchObject([{ text: "日本\n語", when: "now" }]);
});

test("a message waits behind a question, says so, and can become its answer", async ({ app, rig }) => {
  const task = await rig.start([{ calls: [ask("Which branch?")] }]);
  await app.open(task);
  await app.say("The release branch.");
  await expect(app.pending).toContainText("waiting behind an open question");
  await app.button("Use as answer").click();
  const last = await task.last();
  expect([last.results[0], last.count("The release branch.")]).toEqual([
    expect.stringContaining("The release branch."),
    1,
  ]);
});

test("on a finished task the composer continues it", async ({ app, rig }) => {
  const task = await rig.start([{ text: "First answer." }, { text: "Second answer." }]);
  await app.open(task);
  await expect(app.button("Continue")).toBeVisible();
  await app.say("And the tests?");
  await expect(app.transcript).toContainText(/First answer\..*Delivered in step 2.*Second answer\./);
});
