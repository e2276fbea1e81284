import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test("rows say who needs someone, keep their order, fold what has finished, and can be filtered", async ({
  page,
  app,
  rig,
}) => {
  const tool = rig.lab.gate();
  const working = rig.plan([{ calls: [tool.call], tokens: 250 }]);
  const asking = rig.plan([{ calls: [ask("Which?")] }]);
  const done = [rig.plan(), rig.plan()];
  const root = await rig.start([{ calls: [working, ...done, asking].map((child) => child.spawn("sync")) }]);
  await Promise.all([tool.reached, app.open(root)]);
  await working.send("A note.");

  await expect(app.row(root)).toContainText(/1 below\$0\.30Waiting on 2 subagents/);
  await expect(app.row(working)).toContainText(/1queued\$0\.25Running lab__work\d+s/);
  await expect(app.row(asking)).toContainText("Asks you a question");
  await expect(app.button("Cancel 3")).toBeVisible();
  const order = (...tasks: { key: string }[]) =>
    expect(app.runs.getByRole("link")).toContainText(tasks.map(({ key }) => key));
  await order(root, working, asking);
  await app.runs.getByRole("button", { name: "2 finished" }).click();
  await order(root, working, asking, ...done);

  await page.getByLabel("Filter").selectOption("Needs you");
  await expect(app.runs.getByRole("link")).toHaveCount(2);
  await order(root, asking);
  await page.getByLabel("Filter").selectOption("Failed");
  await expect(app.runs).toContainText("Nothing matches");
});

test("a task that has been silent for minutes says so, and a waiting one does not", async ({ page, app, rig }) => {
  const child = rig.plan([{ gate: new Gate() }]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
  await rig.watchDraft(child, "Working.");
  await app.open();
  await expect(app.row(child)).toContainText(/^task\d\$0\.00Writing step 1/);
  await page.clock.setSystemTime(Date.now() + 6 * 60_000);
  await expect(app.row(child)).toContainText("Quiet for 6m");
  await expect(app.row(parent)).not.toContainText("Quiet");
});

test("a run is archived, restored and deleted, and another browser follows", async ({ page, app, secondApp, rig }) => {
  const task = await rig.start();
  await Promise.all([app.open(task), secondApp.open()]);
  const choose = async (name: string) => {
    await app.button("More actions").click();
    await app.button(name).click();
  };
  await choose("Archive the run");
  await expect(secondApp.row(task)).toBeHidden();
  await secondApp.page.getByLabel("Filter").selectOption("Archived");
  await expect(secondApp.row(task)).toBeVisible();
  await choose("Restore the run");
  await expect(secondApp.row(task)).toBeHidden();

  await secondApp.open(task);
  await choose("Delete the run…");
  await app.button("Delete the run").click();
  await expect(secondApp.page.getByText("There is no such task")).toBeVisible();
  await expect(page.getByRole("heading", { name: "No tasks yet" })).toBeVisible();
});

test("older runs load on request, and one of them opens by its link", async ({ app, rig }) => {
  const oldest = await rig.start([{ text: "From long ago." }]);
  await oldest.reach("completed");
  for (const task of await Promise.all(Array.from({ length: 31 }, () => rig.start()))) await task.reach("completed");
  // An unread run is listed however old it is.
  await rig.ok("POST", "/read", { marks: [], allBefore: new Date().toISOString() });
  await app.open();
  await expect(app.runs.getByRole("link")).toHaveCount(30);
  await app.open(oldest);
  await expect(app.transcript).toContainText("From long ago.");
  await app.button("Show older runs").click();
  await expect(app.runs.getByRole("link")).toHaveCount(32);
});
