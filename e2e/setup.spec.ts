import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listen } from "@/test/support/http";
import { join as joinTeam } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

const KEY = "dummy-pasted-key-0123456789";

test.use({ needsNewServer: true });

test("with no files, a newcomer reaches a task in their own folder from the screen alone", async ({
  page,
  app,
  rig,
}) => {
  rmSync(join(rig.folder, "tiller.yaml"));
  rig.write("code/shop/notes.txt", "The shop's own notes.");
  const wrong = await listen(async (_, response) => response.writeHead(404).end());
  const steps = page.getByRole("region", { name: "First steps" });
  const dialog = page.getByRole("dialog");
  await app.open("/settings");
  await expect(page.getByText("There is no configuration file yet")).toBeVisible();
  await app.open();

  await app.button("Add a local server").click();
  await dialog.getByLabel("Address").fill(wrong.url);
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Save and test").click();
  await expect(dialog).toContainText(/Saved, but the test failed.*gave no list of models/);
  await app.button("Correct it").click();
  await dialog.getByLabel("Address").fill((await rig.model.server).url);
  await app.button("Save and test").click();
  await expect(dialog).toContainText("Connected to local, which lists 2 models.");
  await dialog.getByLabel("Default model").selectOption("local:listed");
  await app.button("Done").click();
  await expect(steps).toContainText("A model, doneTasks use local:listed.");

  await app.button("Add a folder").click();
  await dialog.getByLabel("Full path").fill("/");
  await app.button("Add").click();
  await expect(dialog.getByRole("alert")).toContainText("it holds your home folder");
  await dialog.getByLabel("Full path").fill("~/code/shop");
  await app.button("Add").click();
  await expect(dialog).toContainText("not a git repository");
  await app.button("Done").click();
  await expect(steps).toContainText(`Your folder, doneTasks work in ${join(rig.folder, "code/shop")}`);
  expect(await violationsOn(page)).toEqual([]);

  const task = rig.plan([{ calls: [["read_file", { path: "notes.txt" }]] }, { text: "I have read them." }]);
  await page.getByLabel("Prompt").fill(task.prompt);
  await page.getByLabel("Prompt").press("ControlOrMeta+Enter");
  await expect(app.transcript).toContainText("I have read them.");
  const { body, results } = await task.last();
  expect([body.model, results]).toEqual(["listed", [expect.stringContaining("The shop's own notes.")]]);
  wrong.close();
});

test("in Settings a key is pasted and removed, and a test does not outlive the address it was of", async ({
  page,
  app,
  rig,
}) => {
  const { url } = await rig.model.server;
  rig.write(".env", `# Mine\nANTHROPIC_BASE_URL=${url}\n`);
  const envText = () => readFileSync(join(rig.folder, ".env"), "utf8");
  await rig.reconfigure({ subagents: [{ name: "outside", acp: { command: "never-started" } }] });
  const models = page.getByRole("region", { name: "Models" });
  await app.open("/settings");
  await expect(page.getByText("Brings its own model and tools").first()).toBeVisible();

  await app.button("Add a key for Anthropic").click();
  await expect(page.getByRole("dialog")).toContainText(`It is sent only to ${url}/v1.`);
  await page.getByLabel("API key").fill(KEY);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("Connected to Anthropic");
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Done").click();
  await expect(models).toContainText(/key saved · Connected at \d\d:\d\d, 2 models/);
  expect([envText().includes(KEY), (await page.content()).includes(KEY)]).toEqual([true, false]);

  rig.write(".env", envText().replace(url, `${url}/moved`));
  await app.button("Check again").click();
  await expect(models).not.toContainText("Connected");
  await expect(page.getByText("was entered for another address, so it is not sent")).toBeVisible();
  await app.button("Add a key for Anthropic").click();
  await expect(page.getByRole("dialog")).toContainText(`It is sent only to ${url}/moved/v1.`);
  await page.getByLabel("API key").fill(KEY);
  await page.keyboard.press("Enter");
  await app.button("Done").click();

  await app.button("More for Anthropic").click();
  await app.button("Remove the key…").click();
  await app.button("Remove the key").click();
  await expect(app.button("Add a key for Anthropic")).toBeVisible();
  expect(envText()).toBe(`# Mine\nANTHROPIC_BASE_URL=${url}/moved\n`);

  await app.button("Choose the default model").click();
  await page.getByRole("dialog").getByLabel("Default model").selectOption("test:listed");
  await app.button("Save and test").click();
  await expect(models).toContainText("Default model: test:listed");
});

test("someone who is not an owner is told who can set a model up", async ({ page, app, rig }) => {
  const operator = await joinTeam(rig, "Member", "operator");
  const task = await rig.start();
  await task.reach("completed");
  rmSync(join(rig.folder, "tiller.yaml"));
  await app.openAs(operator, task);
  await page.goto(rig.server.url);
  const steps = page.getByRole("region", { name: "First steps" });
  await expect(steps).toContainText("Only an owner of this server can add a model or a folder.");
  await expect(steps.getByRole("button")).toHaveCount(0);
});
