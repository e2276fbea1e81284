import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { launch } from "@/test/support/attached/launch";
import { edit, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import type { Turn } from "@/test/support/model";
import { noopCall } from "@/test/support/rig";
import { join as joinTeam } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "edit_file", "lab__work"] } }),
    files: { "repo/a.txt": "one\n" },
  },
  needsNewServer: true,
});

const PHONE = { width: 390, height: 844 };

test("a live task is rewound after a preview that keeps up with it, and one click undoes and redoes that", async ({
  app,
  page,
  rig,
}) => {
  const inRepo = (name: string) => join(rig.folder, "repo", name);
  const mcp = rig.lab.gate();
  const third = new Gate();
  const child = rig.plan([{ text: "Helping", gate: new Gate() }]);
  const task = await rig.start([
    { text: "First a look.", calls: [["read_file", { path: "a.txt" }]] },
    { text: "The wrong turn.", calls: [edit("a.txt", "one", "wrong"), child.spawn("async"), mcp.call] },
    { text: "Further astray.", gate: third, calls: [write("late.txt", "late\n")] },
    { text: "Still going", gate: new Gate() },
    { text: "The right way." },
  ]);
  await mcp.reached;
  await task.send("Keep the tests green.");
  await rig.ok("POST", await task.path("/messages"), { text: "Try the old library.", standing: true });
  mcp.open();
  await app.open(task);
  await expect(app.transcript).toContainText("Further astray.");

  const dialog = page.getByRole("dialog");
  await app.button("Rewind to step 2").click();
  await dialog.getByLabel("What to do differently").fill("Use the new one.");
  await page.mouse.click(5, 500);
  await expect(dialog).toBeHidden();
  await app.button("Rewind to step 2").click();
  await expect(dialog).toContainText("This undoes steps 2 to 3.");
  third.open();
  await expect(dialog).toContainText("This undoes steps 2 to 4.");
  await expect(dialog.getByRole("region", { name: "2 files go back" })).toHaveText(
    "a.txtis changed backlate.txtis deleted",
  );
  await expect(dialog.getByRole("region", { name: "1 subagent is undone" })).toContainText("is stopped");
  await expect(dialog.getByRole("region", { name: "Cannot be undone" })).toContainText("lab__work");
  await dialog.getByRole("checkbox", { name: /old library/ }).uncheck();
  await expect(dialog).toContainText("An undo does not put it back in force.");
  await dialog.getByLabel("Another model").fill("test:other");
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Rewind").dblclick();

  const retaken = await task.last();
  expect(["tests green", "old library", "Use the new one."].map((text) => retaken.count(text))).toEqual([1, 0, 1]);
  expect(retaken.body.model).toBe("other");
  await expect(app.transcript).toContainText(
    /Undone: steps 2 to 4.*rewound it to step 2\. 2 files went back\. Its model is now test:other.*Kept.*tests green.*Dropped.*old library.*The right way/,
  );
  await expect(app.transcript).not.toContainText("The wrong turn.");
  expect(existsSync(inRepo("late.txt"))).toBe(false);
  const exported = await page.request.get(`${rig.server.url}/api${await task.path("/export?format=markdown")}`);
  expect(await exported.text()).toMatch(/## Step 1\n[^]*## Step 2 \(undone\)[^]*Dropped: a message[^]*## Step 5\n/);

  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(page.getByRole("listitem", { name: child.key })).toBeHidden();
  await expect(page.getByRole("link", { name: /^Step 3:/ })).toHaveCount(0);
  await page.getByRole("link", { name: /^Step 1: model/ }).hover();
  await app.button("Fork from step 1").click();
  await expect(dialog.getByLabel("Take this step")).toHaveValue("1");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Undone: steps 2 to 4" }).dispatchEvent("click");
  await expect(app.transcript.getByText("The wrong turn.")).toBeInViewport();
  expect(await violationsOn(page)).toEqual([]);

  await expect(app.transcript).toContainText("That undoes step 5");
  await app.button("Undo the rewind").dblclick();
  await expect(app.button("Redo the rewind")).toBeVisible();
  await expect(app.transcript).toContainText(/The wrong turn.*Undone: step 5/);
  expect(readFileSync(inRepo("a.txt"), "utf8")).toBe("wrong\n");

  rig.write("repo/a.txt", "mine\n");
  await page.setViewportSize(PHONE);
  await app.button("Redo the rewind").click();
  await expect(dialog.getByRole("region", { name: "1 file in conflict" })).toHaveText("a.txt");
  await app.button("Redo without the files").click();
  await expect(app.transcript).toContainText(
    /The right way.*redid the rewind\. Its files stayed as they were.*Dropped.*old library/,
  );
  expect(readFileSync(inRepo("a.txt"), "utf8")).toBe("mine\n");
});

test("a rewind loses no words to a bad connection, and its undo neither stops a subagent unasked nor hides changes", async ({
  app,
  page,
  rig,
}) => {
  const child = rig.plan([{ text: "Helping", gate: new Gate() }]);
  const task = await rig.start([
    { calls: [edit("a.txt", "one", "wrong")] },
    { text: "First end." },
    { text: "Second end." },
    { calls: [write("new.txt", "new\n"), child.spawn("async")] },
    { text: "Waiting.", gate: new Gate() },
  ]);
  await task.reach("completed");
  await rig.ok("PATCH", await task.path(), { name: "Renamed" });
  rig.write("repo/a.txt", "mine\n");
  await app.open(task);
  await app.button("Rewind to step 1").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("1 file in conflict");

  const words = dialog.getByLabel("What to do differently");
  await words.fill("First");
  rig.write("repo/a.txt", "wrong\n");
  await page.route("**/rewind?*", (route) => route.abort());
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(dialog).toContainText("cannot be reached");
  await page.keyboard.type(" words.");
  await page.unrouteAll();
  await expect(dialog).toContainText("1 file goes back");

  await page.route("**/rewind", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await app.button("Rewind").click();
  await expect(dialog).toContainText("cannot be reached");
  await expect(app.transcript).toContainText(/Undone: steps 1 to 2.*renamed it.*First words\..*Second end/);
  await words.fill("Second words.");
  await app.button("Rewind").click();
  await expect(app.transcript).toContainText(/Second words\..*Waiting\./);

  await page.getByRole("link", { name: /^Changes/ }).click();
  await app.button("Viewed").click();
  await app.button("All changes").click();
  await app.button(/^Since your last review/).click();
  await page.getByRole("link", { name: "Transcript" }).click();
  await app.button("Undo the rewind").click();
  await expect(dialog).toContainText("a subagent that is stopped stays stopped");
  await app.button("Undo").click();
  await expect(app.row(child)).toContainText("Undone by a rewind");
  await page.getByRole("link", { name: /^Changes/ }).click();
  await expect(app.button("From step 5")).toBeVisible();

  await test.step("an open dialog does not turn to a rewind that someone makes meanwhile", async () => {
    await app.button("More actions").click();
    await app.button(/^Undo or redo the rewind/).click();
    await expect(dialog).toContainText("You can take that back");
    await task.control("rewind", { step: 2, files: false });
    await expect(dialog).toContainText("That rewind is no longer the latest.");
    await expect(app.button(/^(Undo|Redo)$/)).toBeDisabled();
  });
});

test("a fork is picked by keyboard, steered beside its source, and merged once the source is reverted", async ({
  app,
  page,
  rig,
}) => {
  new Folder(join(rig.folder, "repo")).commit();
  const source = await rig.start(
    [
      { text: "Reading.", calls: [["read_file", { path: "a.txt" }]] },
      { text: "One way.", calls: [edit("a.txt", "one", "source")] },
      { text: "Source done." },
      { text: "Another way.", calls: [edit("a.txt", "one", "fork")] },
      { text: "Fork done." },
      { text: "Heard you." },
    ],
    { name: "Rename it" },
  );
  await source.reach("completed");
  await app.open(source);
  await expect(app.transcript).toContainText("Source done.");
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("fork from");
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Take this step")).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await expect(dialog).toContainText("from before step 2");
  await app.button("Fork").click();

  const paneOf = (name: string) =>
    page.locator("[data-pane]:visible", { has: page.getByRole("heading", { name, exact: true }) });
  const fork = paneOf("Rename it fork");
  await expect(fork).toContainText("Ready to merge");
  await page.keyboard.press("B");
  await expect(dialog.getByRole("heading")).toHaveText("Rewind Rename it fork");
  await page.reload();
  await expect(paneOf("Rename it")).toContainText(/Step 2.*Forked at step 2 asRename it fork.*Source done/);
  await fork.getByRole("textbox").fill("Well done.");
  await fork.getByRole("button", { name: /^Continue/ }).click();
  await expect(fork).toContainText("Heard you.");
  expect(await violationsOn(page)).toEqual([]);

  await page.setViewportSize(PHONE);
  await expect(paneOf("Rename it")).toBeHidden();
  await page
    .getByRole("navigation", { name: "Side by side" })
    .getByRole("link", { name: "Rename it", exact: true })
    .click();
  await app.transcript.getByRole("link", { name: "Rename it fork" }).click();
  await page.setViewportSize({ width: 1440, height: 900 });
  await expect(page.getByRole("link", { name: "step 2 of Rename it" })).toHaveAttribute(
    "href",
    await source.path("?step=2"),
  );

  await page.getByRole("link", { name: "Review the changes" }).click();
  await app.button("Merge…").click();
  await app.button("Revert the source first…").click();
  await app.button("Revert").click();
  await expect(app.button("Revert the source first…")).toBeHidden();
  await app.button("Merge").click();
  await expect(dialog).toBeHidden();
  expect(readFileSync(join(rig.folder, "repo/a.txt"), "utf8")).toBe("fork\n");

  await rig.ok("DELETE", await source.path());
  await page.getByRole("link", { name: "Transcript" }).click();
  await expect(page.getByText("step 2 of a task that has been deleted")).toBeVisible();
  await app.button("Rewind to step 1").click();
  await expect(dialog.getByRole("alert")).toContainText("cannot take a merge back");
  await app.button("Fork from step 1 instead…").click();
  await expect(dialog).toContainText("Fork Rename it fork");
});

test("a fold longer than a stretch loads by itself, and neither a viewer nor an external agent is offered a rewind", async ({
  app,
  secondApp,
  page,
  rig,
}) => {
  const steps = Array.from({ length: 60 }, (_, index): Turn => ({ calls: [["read_file", { path: `${index}.txt` }]] }));
  const task = await rig.start([
    { text: "The start.", calls: [noopCall] },
    ...steps,
    { text: "Lost." },
    { text: "Found." },
  ]);
  await task.reach("completed");
  await task.control("rewind", { step: 2 });
  await secondApp.openAs(await joinTeam(rig, "Viewer", "viewer"), task);
  await expect(secondApp.transcript).toContainText(/The start.*Undone: steps 2 to 62.*Found/);
  await expect(secondApp.button(/rewind|fork/i)).toHaveCount(0);

  const external = rig.plan([{ text: "My own loop." }]);
  await (
    await launch(rig, "streamText", external)
  ).exit;
  await app.open(external);
  await expect(app.transcript).toContainText("My own loop.");
  await expect(app.button(/^(Rewind|Fork)/)).toHaveCount(0);
  await app.button("More actions").click();
  await app.button("Why no rewind or fork?").click();
  await page.getByRole("link", { name: "Open its changes" }).click();
  await expect(page).toHaveURL(/tab=changes/);
});
