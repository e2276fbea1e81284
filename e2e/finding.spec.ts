import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Overview } from "@/server/core/reports";
import { write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { ask, noopCall } from "@/test/support/rig";
import { expect, test } from "./fixtures";

const filler = Array.from({ length: 15 }, () => ({ calls: [noopCall] }));

test("the timeline has a lane a task and the spend, follows the run, and a click goes to the step", async ({
  page,
  app,
  rig,
}) => {
  const child = rig.plan([{ text: "The first look.", calls: [ask("Go on?")], tokens: 200 }, ...filler]);
  const root = await rig.start([{ calls: [child.spawn("sync")], tokens: 100 }], { limits: { maxCostUsd: 5 } });
  await child.question();
  await child.send("Be brief.");
  await app.open(await root.path("?tab=timeline"));
  const lane = page.getByRole("region", { name: "Timeline" }).getByRole("listitem", { name: child.key });
  await expect(lane.getByRole("link", { name: /Step 1: waiting on a person/ })).toBeAttached();
  await expect(lane.getByRole("link", { name: "Queued: Be brief." })).toBeVisible();
  await expect(page.getByRole("region", { name: "Spend" })).toContainText("$0.30$4.70 left");

  await child.answer({ text: "Yes." });
  await root.reach("completed");
  await expect(lane.getByRole("link", { name: "Message: Be brief." })).toBeVisible();
  await lane.getByRole("link", { name: "Question or approval: Go on?" }).click();
  await expect(app.transcript.getByText("The first look.")).toBeInViewport();
});

test("the palette finds words in any transcript and goes to their step, and runs commands", async ({
  page,
  app,
  rig,
}) => {
  const old = await rig.start([
    { calls: [noopCall] },
    { text: "The culprit is the marmoset cache.", calls: [noopCall] },
    ...filler,
  ]);
  const live = await rig.start([{ gate: new Gate() }]);
  await old.reach("completed");
  await app.open(live);
  await app.composer.press("ControlOrMeta+k");
  await page.keyboard.type("pause");
  await expect(page.getByRole("dialog").getByRole("option", { selected: true })).toHaveText("Pause⇧ P");
  await page.keyboard.press("Enter");
  await live.reach("paused");

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("marmos");
  await expect(page.getByRole("option", { name: /marmos.*step 2/, selected: true })).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(app.transcript.getByText("marmoset cache")).toBeInViewport();
});

test("a run is steered, answered and cancelled by keyboard alone", async ({ page, app, rig }) => {
  const streaming = rig.plan([{ gate: new Gate() }, { gate: new Gate() }]);
  const asking = rig.plan([{ calls: [ask("Which?", ["Red", "Blue"])] }]);
  const root = await rig.start([{ calls: [streaming.spawn("sync"), asking.spawn("sync")] }]);
  await app.open();
  await expect(app.inbox).toContainText("Which?");
  const { keyboard } = page;
  await keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Next task");
  await keyboard.press("Escape");

  for (const task of [root, streaming]) {
    await keyboard.press("j");
    await expect(app.composer).toHaveAccessibleName(new RegExp(task.key));
  }
  await keyboard.press("m");
  await keyboard.type("just keys");
  await keyboard.press("ControlOrMeta+Shift+Enter");
  expect((await streaming.request(2)).count("just keys")).toBe(1);

  for (const key of ["Escape", "n", "2"]) await keyboard.press(key);
  expect((await asking.last()).results[0]).toContain("Blue");
  await keyboard.press("Shift+X");
  await keyboard.type("Enough.");
  await keyboard.press("Enter");
  expect((await root.last()).count("Enough.")).toBe(1);
});

test("a run is exported as Markdown and as JSON", async ({ page, app, rig }) => {
  const task = await rig.start([{ text: "The **conclusion**." }]);
  await task.reach("completed");
  await app.open(task);
  for (const [format, content] of [
    ["Markdown", "## Step 1\n\nThe **conclusion**."],
    ["JSON", '"result":"The **conclusion**."'],
  ]) {
    await app.button("More actions").click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: `Export the run as ${format}` }).click(),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toContain(content);
  }
});

test("a filter finds runs that are older than the latest 30, and says where it has not looked", async ({
  page,
  app,
  rig,
}) => {
  const failed = await rig.start([{ refuse: { status: 400 } }]);
  const archived = await rig.start();
  await Promise.all([failed.reach("failed"), archived.reach("completed")]);
  await archived.control("archive");
  const filter = page.getByLabel("Filter", { exact: true });
  const older = app.button("Show older runs");
  await app.open();
  await filter.selectOption("Needs you");
  await expect(app.row(failed)).toBeVisible();
  await failed.control("dismiss");
  await expect(app.row(failed)).toBeHidden();

  const later = await Promise.all(Array.from({ length: 31 }, () => rig.start()));
  await Promise.all(later.map((task) => task.reach("completed")));
  await rig.ok("POST", "/read", { marks: [], allBefore: new Date().toISOString() });
  await page.reload();
  await expect(older).toBeVisible();
  await expect(app.row(failed)).toBeHidden();

  await filter.selectOption("Failed");
  await expect(app.row(failed)).toContainText("just now");
  await expect(older).toBeHidden();
  await filter.selectOption("Archived");
  await expect(app.row(archived)).toBeVisible();
  for (const name of ["Paused", "Unmerged"]) {
    await filter.selectOption(name);
    await expect(app.runs).toContainText(`No run outside the archive is under “${name}”`);
    await expect(older).toBeHidden();
  }
  await filter.selectOption("Finished");
  await older.click();
  await expect(app.runs.getByRole("link")).toHaveCount(32);
});

test("Enter opens a hit of the words that are in the box, and older hits can be had", async ({ page, app, rig }) => {
  const walrus = await rig.start(({ number }) => ({
    text: `A walrus, ${number}.`,
    calls: number < 35 ? [noopCall] : [],
  }));
  const heron = await rig.start([{ text: "A heron." }]);
  await Promise.all([walrus.reach("completed"), heron.reach("completed")]);
  const box = page.getByRole("dialog").getByRole("combobox");
  const hits = page.getByRole("option", { name: /walrus/ });
  await app.open();
  await page.keyboard.press("ControlOrMeta+k");
  await box.fill("walrus");
  await expect(hits).toHaveCount(30);
  await page.getByRole("option", { name: "Show older results" }).click();
  await expect(hits).toHaveCount(35);
  await expect(page.getByRole("dialog").getByRole("option", { selected: true })).toContainText("A walrus, 5.");

  await box.fill("walrus 3");
  await expect(page.getByRole("dialog").getByRole("option", { selected: true, disabled: false })).toContainText(
    "A walrus, 35.",
  );

  const search = new Gate();
  await page.route("**/api/search*", (route) => search.pass().then(() => route.continue()));
  await box.fill("heron");
  await box.press("Enter");
  search.open();
  await expect(page).toHaveURL(new RegExp(await heron.path()));
});

test("archiving shows on the task, and a run that is deleted loses its pin", async ({ page, app, rig }) => {
  const pinned = await rig.start();
  const other = await rig.start();
  await Promise.all([pinned.reach("completed"), other.reach("completed")]);
  const note = page.getByText("This run is archived");
  await app.open(pinned);
  for (const action of ["Pin side by side", "Archive the run"]) {
    await app.button("More actions").click();
    await page.getByRole("button", { name: action }).click();
  }
  await expect(note).toBeVisible();
  await app.button("Restore").click();
  await expect(note).toBeHidden();

  await app.switchTo(other);
  await page.reload();
  const pins = page.getByRole("link", { name: "1 pinned" });
  await expect(pins).toBeVisible();
  await rig.ok("DELETE", await pinned.path());
  await expect(pins).toBeHidden();
});

test.describe("in a repository", () => {
  test.use({
    setup: { config: () => ({ workspace: "repo" }), files: { "repo/a.txt": "a\n" } },
    needsNewServer: true,
  });

  test("a subagent's unmerged work is found however old its run is, until that is archived", async ({
    page,
    app,
    rig,
  }) => {
    new Folder(join(rig.folder, "repo")).commit();
    const child = rig.plan([{ calls: [write("b.txt", "b\n")] }]);
    const root = await rig.start([{ calls: [child.spawn("sync", { isolation: "worktree" })] }], { approvals: "auto" });
    await root.reach("completed");
    await root.control("archive");
    await app.open();
    await expect(app.runs).toContainText("Every run is archived");
    await expect(page.getByRole("link", { name: "New task" })).toBeVisible();
    expect((await rig.ok<Overview>("GET", "/overview")).tasks).toEqual([]);

    await root.control("unarchive");
    const later = await Promise.all(Array.from({ length: 31 }, () => rig.start()));
    await Promise.all(later.map((task) => task.reach("completed")));
    await rig.ok("POST", "/read", { marks: [], allBefore: new Date().toISOString() });
    await page.reload();
    await expect(app.button("Show older runs")).toBeVisible();
    await page.getByLabel("Filter", { exact: true }).selectOption("Unmerged");
    await expect(app.runs.getByRole("link")).toHaveText([new RegExp(root.key), /Ready to merge/]);
    await expect(app.button("Show older runs")).toBeHidden();
    await page.getByRole("heading", { name: "To review" }).click();
    await page.keyboard.press("u");
    await expect(page).toHaveURL(new RegExp(`${await child.path()}\\?tab=changes`));
  });
});
