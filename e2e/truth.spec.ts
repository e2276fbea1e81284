import { join } from "node:path";
import Database from "better-sqlite3";
import { Gate } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { expect, test, type Dashboard } from "./fixtures";

/** What the three panes say, without the ages that tick, or the line that depends on when the task was opened. */
async function screenOf({ runs, transcript, inbox }: Dashboard): Promise<string> {
  const texts = await Promise.all([runs, transcript, inbox].map((pane) => pane.innerText()));
  return texts.join("\n").replaceAll(/\b\d+[sm]\b|You left off here\n+/g, "");
}

async function expectSame(open: Dashboard, fresh: Dashboard): Promise<void> {
  await expect(async () => expect(await screenOf(open)).toBe(await screenOf(fresh))).toPass({ timeout: 15_000 });
}

test("a page says when it is out of date, and after a crash equals a fresh one", async ({
  page,
  app,
  secondApp,
  rig,
}) => {
  const child = rig.plan([{ calls: [ask("Still there?")] }]);
  const task = await rig.start([
    { text: "Lost in the crash", gate: new Gate() },
    { calls: [child.spawn("async")] },
    { text: "Waiting." },
    { text: "Over to you." },
  ]);
  await app.open(task);
  await expect(app.transcript).toContainText("Lost in the crash");
  await rig.server.stop();
  await expect(page.getByText("may be out of date")).toBeVisible();
  await rig.server.start();
  await child.question("people");
  await expect(app.connection).toHaveText("Live");
  await secondApp.open(task);
  await expectSame(app, secondApp);
  await expect(app.transcript).not.toContainText("Lost in the crash");
});

test("someone who joins mid-sentence sees the whole of it", async ({ app, rig }) => {
  const gate = new Gate();
  const task = await rig.start([{ reasoning: "Think first.", text: ["The start, ", "and the end."], gate }]);
  await rig.watchDraft(task, "The start");
  await app.open(task);
  await expect(app.transcript).toContainText(/Think first\..*The start,/);
  gate.open();
  await expect(app.transcript).toContainText("The start, and the end.");
});

test("frames that are dropped, repeated or reordered leave no trace", async ({ page, app, secondApp, rig }) => {
  let frames = 0;
  let late: string | undefined;
  await page.routeWebSocket(/socket\.io/, (socket) => {
    socket.connectToServer().onMessage((message) => {
      const frame = String(message);
      const turn = frame.startsWith("42") ? (frames += 1) % 5 : 0;
      if (turn === 1) return;
      if (turn === 2) return void (late = frame);
      socket.send(frame);
      if (turn === 3) socket.send(frame);
      if (turn === 4 && late) socket.send(late);
    });
  });
  const start = new Gate();
  const steps = Array.from({ length: 12 }, (_, step) => ({
    text: ["Part ", "of ", `step ${step}.`],
    chunkDelayMs: 20,
    calls: [noopCall],
  }));
  const task = await rig.start([{ gate: start, calls: [noopCall] }, ...steps, { calls: [ask("Done?")] }]);
  await app.open(task);
  await task.send("A message on the way.");
  start.open();
  await task.question();
  await secondApp.open(task);
  await expectSame(app, secondApp);
  expect(frames).toBeGreaterThan(10);
});

test("an agent's output stays text", async ({ page, app, rig }) => {
  const bait = `${(await rig.model.server).url}/bait`;
  const text = `<script>document.title = "taken"</script>\n\n![chart](${bait}) [run](javascript:alert(1)) [docs](${bait}) \u001B[31mred\u001B[0m`;
  const task = await rig.start([{ text, calls: [["lab__deploy", { gate: "safe\u202Egnp.exe" }]] }]);
  await app.open(task);
  await expect(app.transcript).toContainText('<script>document.title = "taken"</script>');
  await expect(app.transcript).toContainText("[image: chart] run docs red");
  await expect(app.transcript.getByRole("link")).toHaveText(["Step 1", "docs"]);
  await expect(app.inbox).toContainText(/lab__deploy.*safe⟨U\+202E⟩gnp\.exe/s);
  await expect(page).toHaveTitle("(1) Tiller");
  expect(rig.model.listings).toBe(0);
});

test("a failure shows its reason, and an unknown task says so", async ({ page, app, rig }) => {
  const task = await rig.start([{ refuse: { status: 404, message: "No such model" } }]);
  await app.open(task);
  await expect(app.transcript).toContainText(/No such model\. Check that .* serves a model named "scripted"/);
  await expect(app.row(task)).toContainText("Failed");
  await app.open("/tasks/unknown");
  await expect(page.getByText("There is no such task")).toBeVisible();
});

test("a page that goes offline mid-sentence catches up, draft and all", async ({ page, app, secondApp, rig }) => {
  const network = new Gate();
  let cut: (() => Promise<void>) | undefined;
  await page.routeWebSocket(/socket\.io/, async (socket) => {
    if (cut) await network.pass();
    cut = () => socket.close();
    socket.connectToServer();
  });
  const first = new Gate();
  const second = new Gate();
  const task = await rig.start([
    { text: ["Before the gap, ", "during it."], gate: first, calls: [noopCall] },
    { text: "Still writing", gate: second },
  ]);
  await app.open(task);
  await expect(app.transcript).toContainText("Before the gap,");
  await cut?.();
  await expect(app.connection).toHaveText("Offline");
  first.open();
  await second.reached;
  await rig.start([{ calls: [ask("Did you miss me?")] }]);
  network.open();
  await expect(app.transcript).toContainText(/Before the gap, during it\..*Still writing/);
  await secondApp.open(task);
  await expectSame(app, secondApp);
});

test("when the very last frames are lost, the page finds out by itself", async ({ page, app, rig }) => {
  await page.routeWebSocket(/socket\.io/, (socket) => {
    socket
      .connectToServer()
      .onMessage((frame) => /task\.completed|"completed"/.test(String(frame)) || socket.send(frame));
  });
  const gate = new Gate();
  const task = await rig.start([{ gate }]);
  await app.open(task);
  await expect(app.transcript).toContainText("Working.");
  gate.open();
  await expect(app.row(task)).toContainText("just now");
  await expect(app.transcript).toContainText("Finished");
});

test("when nothing can be stored the page says why, keeps the text, and clears once it can", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ gate: new Gate() }]);
  await app.open(task);
  await expect(app.transcript).toContainText("Working.");
  const other = new Database(join(rig.folder, ".tiller/tiller.db")).exec("BEGIN IMMEDIATE");
  await app.say("Held back.");
  const banner = page.getByText("The last change was not stored");
  await expect(banner).toContainText("Another program has locked the database.");
  await expect(app.composer).toHaveValue("Held back.");
  other.close();
  await app.composer.press("Enter");
  await expect(app.pending).toContainText("Held back.");
  await expect(banner).toBeHidden();
});

test("unusual text is shown as text, and leaves the layout alone", async ({ page, app, rig }) => {
  const odd = `nul\0 half\uD83D \u2028 \u202Eright to left \u001B[31m${"wide".repeat(2000)}<end>`;
  const task = await rig.start([{ text: odd, calls: [ask(odd)] }]);
  await app.open(task);
  await task.send(odd);
  await expect(app.inbox).toContainText("wide<end>");
  await expect(app.pending).toContainText("right to left wide");
  for (const pane of [app.transcript, page.locator("html")])
    expect(await pane.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
});
