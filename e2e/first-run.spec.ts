import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./fixtures";

test.use({ needsNewServer: true });

test.describe("with no configuration", () => {
  test.use({ setup: { files: { "tiller.yaml": "" } } });

  test("the demo runs real tools, asks, waits for approval, and changes course when steered", async ({
    page,
    app,
    rig,
  }) => {
    await app.open();
    await app.button("Run the demo").click();
    await expect(page.getByText("demo:scripted")).toBeVisible();
    await app.runs.getByRole("link", { name: /^auth-review/ }).click();
    await expect(page.getByRole("region", { name: "Transcript of auth-review" })).toContainText("Step 2");
    await app.say("only look in packages/api");

    const note = join(rig.folder, ".tiller/demo/audit/dependencies.md");
    await app.inbox.getByRole("button", { name: "Leave it out" }).click();
    await expect(app.inbox).toContainText("write_file");
    expect(existsSync(note)).toBe(false);
    await app.button("Allow once").click();
    await expect.poll(() => existsSync(note)).toBe(true);

    await expect(app.transcript).toContainText(/Delivered in step \d.*Changing course/, { timeout: 40_000 });
    await expect(app.transcript.getByRole("button", { name: /read_file.*packages\/api/ }).first()).toBeVisible({
      timeout: 40_000,
    });
  });

  test("a task without a model is refused with what to do, and a key is found without a restart", async ({
    page,
    app,
    rig,
  }) => {
    await app.open();
    await expect(page.getByRole("form", { name: "Start a task" })).toContainText(
      "No model is set up yet.Set up a model",
    );
    await page.getByLabel("Prompt").fill("Look around.");
    await page.getByRole("button", { name: "Start task" }).click();
    await expect(page.getByRole("main").getByRole("alert")).toContainText("An owner can add one in Settings");
    await expect(page.getByLabel("Prompt")).toHaveValue("Look around.");

    rig.write(".env", "ANTHROPIC_API_KEY=dummy-key-0123456789");
    await page.reload();
    await expect(page.getByText("api.anthropic.com · key saved")).toBeVisible();
    await expect(page.getByLabel("Model", { exact: true })).toContainText("anthropic:");
  });
});

test("a provider is contacted only when tested, and its models can then be chosen", async ({ page, app, rig }) => {
  await app.open();
  await expect(app.button("Test test")).toBeVisible();
  expect(rig.model.listings).toBe(0);
  await app.button("Test test").click();
  await page.getByLabel("Model", { exact: true }).selectOption("test:listed");
  const task = rig.plan();
  await page.getByLabel("Prompt").fill(task.prompt);
  await page.getByLabel("Prompt").press("ControlOrMeta+Enter");
  expect((await task.last()).body.model).toBe("listed");
});

test("a visitor is sent to sign in, and then to the page they wanted", async ({ page, app, rig }) => {
  const task = await rig.start([{ text: "All done." }]);
  await page.goto(rig.server.url + (await task.path()));
  await page.getByLabel("Link or token").fill("wrong");
  await app.button("Sign in").click();
  await expect(page.getByText("wrong, used or expired")).toBeVisible();
  await page.getByLabel("Link or token").fill(rig.server.link);
  await app.button("Sign in").click();
  await expect(app.transcript).toContainText("All done.");
});
