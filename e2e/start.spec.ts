import { join } from "node:path";
import type { Page } from "@playwright/test";
import { Gate } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({ workspace: "shop", workspaces: ["plain"] }),
    files: { "shop/a.txt": "a\n", "plain/b.txt": "b\n" },
  },
});

/** The server starts the task at once, and the page hears of it when the gate opens. */
async function holdStartReplies(page: Page): Promise<Gate> {
  const gate = new Gate();
  await page.route("**/api/tasks", async (route) => {
    const response = await route.fetch();
    await gate.pass();
    await route.fulfill({ response });
  });
  return gate;
}

test("a limit that cannot be used is named, also when the options are folded", async ({ page, app, rig }) => {
  const task = rig.plan();
  const steps = page.getByLabel("Most steps");
  await app.open("/new");
  await page.getByLabel("Prompt").fill(task.prompt);
  await app.button("More options").click();
  await steps.fill("0");
  await app.button("More options, 1 set").click();
  await app.button("Start task").click();
  await expect(page.getByRole("main").getByRole("alert")).toHaveText(/^Most steps must be a whole number above 0/);
  await expect(steps).toBeFocused();
  expect(await violationsOn(page)).toEqual([]);
  await steps.fill("3");
  await steps.press("Enter");
  expect((await task.reach("completed")).limits).toEqual({ maxSteps: 3 });
});

test("a typed model and a branch are remembered, until they are no longer there", async ({ page, app, rig }) => {
  const shop = new Folder(join(rig.folder, "shop")).commit();
  shop.git("branch", "old");
  const local = { type: "openai-compatible", base_url: `${(await rig.model.server).url}/v1` };
  await rig.reconfigure({ providers: { test: local, spare: local } });
  const task = rig.plan();
  const model = page.getByLabel("Model", { exact: true });
  const name = page.getByLabel("The model’s name");
  await app.open("/new");
  await page.getByLabel("Prompt").fill(task.prompt);
  await model.selectOption("Another model…");
  await name.fill("coder");
  await name.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("Write it as provider:model");
  await name.fill("spare:coder");
  await name.press("Enter");
  await page.getByLabel("Where it makes changes").selectOption("worktree");
  await app.button("More options").click();
  await page.getByLabel("Branch to start from").selectOption("old");
  await page.reload();
  await expect(model).toHaveValue("spare:coder");

  await rig.reconfigure({});
  shop.git("branch", "-D", "old");
  await page.reload();
  await expect(model).toHaveValue("test:scripted");
  await expect(page.getByRole("main")).toContainText(
    "You chose the model spare:coder and the branch old, which are not",
  );
  await app.button("Start task").click();
  expect(await task.reach("completed")).toMatchObject({ model: "test:scripted", isolated: true });
});

test("the box keeps its height while it loads, and fits a phone", async ({ page, app, rig }) => {
  const box = page.getByRole("form", { name: "Start a task" });
  await page.setViewportSize({ width: 390, height: 800 });
  await app.open("/new");
  await page.getByLabel("Workspace", { exact: true }).selectOption(join(rig.folder, "plain"));
  await expect(page.getByLabel("Where it makes changes")).toHaveAccessibleDescription(/this folder is in none/);
  await page.getByLabel("Approvals").selectOption("auto");
  await expect(page.getByLabel("Approvals")).toHaveAccessibleDescription(/not ignored ones/);
  const loaded = await box.boundingBox();

  const branches = new Gate();
  await page.route("**/api/branches*", (route) => branches.pass().then(() => route.continue()));
  await page.reload();
  await branches.reached;
  expect((await box.boundingBox())?.height).toBe(loaded?.height);
  branches.open();
  expect(await box.evaluate((form) => form.scrollWidth - form.clientWidth)).toBe(0);
});

test("what is typed while a task starts stays in the box", async ({ page, app, rig }) => {
  const task = rig.plan();
  const prompt = page.getByLabel("Prompt");
  const reply = await holdStartReplies(page);
  await app.open("/new");
  await prompt.fill(task.prompt);
  await prompt.press("Enter");
  await reply.reached;
  await page.keyboard.type(" And the next");
  reply.open();
  await expect(prompt).toHaveValue("And the next");
  await expect(prompt).toBeFocused();
});

test("a task starts once, if the page is left or reloaded before the reply", async ({ page, app, rig }) => {
  const [left, reloaded] = [rig.plan(), rig.plan()];
  const prompt = page.getByLabel("Prompt");
  const reply = await holdStartReplies(page);
  await app.open("/new");
  await prompt.fill(left.prompt);
  await prompt.press("Enter");
  await app.switchTo(left);
  reply.open();
  await page.getByRole("link", { name: "New task" }).click();
  await expect(prompt).toHaveValue("");

  await page.route("**/api/tasks", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await prompt.fill(reloaded.prompt);
  await prompt.press("Enter");
  await expect(page.getByRole("main").getByRole("alert")).toBeVisible();
  await page.reload();
  await prompt.press("Enter");
  await expect(app.transcript).toBeVisible();
  expect(await rig.list("/tasks")).toHaveLength(2);
});

test("on a phone, a long model's name is shown whole", async ({ page, app, rig }) => {
  await rig.reconfigure({ default_model: "test:anthropic/claude-sonnet-4-5-20250929" });
  await page.setViewportSize({ width: 390, height: 800 });
  await app.open("/new");
  const labels = page.getByRole("form", { name: "Start a task" }).locator(".truncate");
  await expect(labels).toContainText(["general", /^claude-sonnet-4-5-20250929$/, "shop"]);
  expect(await labels.evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length)).toBe(0);
});
