import { acpAgents } from "@/test/support/acp";
import { write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { join } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({ workspace: "project" }),
    files: { "project/README.md": "# Shop\n" },
    moreAgents: acpAgents({ coder: ["options", "exits"] }),
  },
});

test("a card keeps a rule for the run or switches to auto, and the header shows and changes the mode", async ({
  page,
  app,
  secondApp,
  rig,
}) => {
  const writes = ["notes/a", "notes/b", "c"].map((path) => ({ calls: [write(path, "text\n")] }));
  const task = await rig.start([...writes, { gate: new Gate() }]);
  await app.open(task);
  await app.button("Always allow…").click();
  await expect(page.getByLabel("Rule", { exact: true })).toHaveValue("write_file(notes/*)");
  await app.button("For this run").click();
  await expect(app.inbox).toContainText("write_file c");
  await app.button("Switch to Auto…").click();
  await expect(page.getByRole("dialog")).toContainText("It works in your own folder.");
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Use Auto").click();
  await task.request(4);
  await expect(app.transcript).toContainText("The mode Auto allowed it");

  await secondApp.openAs(await join(rig, "Viewer", "viewer"), task);
  await expect(secondApp.page.getByTitle("Approvals: Auto")).toBeVisible();
  await expect(secondApp.button(/^Approvals/)).toHaveCount(0);

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("Change the approvals");
  await page.keyboard.press("Enter");
  await page.getByRole("radio", { name: /^Read only/ }).press("Space");
  await page.keyboard.press("Enter");
  await expect(secondApp.page.getByTitle("Approvals: Read only")).toBeVisible();
  await page.setViewportSize({ width: 375, height: 700 });
  await expect(app.button("Approvals: Read only")).toBeInViewport({ ratio: 1 });
});

test("a host has a card of its own, and an agent's reason for leaving the sandbox stays text", async ({
  page,
  app,
  rig,
}) => {
  const { host } = new URL(rig.server.url);
  const reason = "It needs **my keychain**. <b>Safe</b>";
  const task = await rig.start([
    { calls: [["web_fetch", { url: rig.server.url }]] },
    { calls: [["shell", { command: "echo out", unsandboxed: true, reason }]] },
  ]);
  await app.open(task);
  const card = app.inbox.getByRole("article", { name: "Network" });
  await expect(card).toContainText(`It wants to reach ${host}`);
  await expect(card).toContainText("This address is private");
  await app.button("Deny").click();
  await expect(app.inbox).toContainText(`You denied ${host} for this run`);
  await expect(app.transcript).toContainText(`It asked to reach ${host}. You denied that.`);

  await expect(app.inbox.getByRole("figure")).toHaveText(`The agent’s reason, in its own words${reason}`);
  await expect(app.button(/^(Always allow|Switch to Auto)/)).toHaveCount(0);
  expect(await violationsOn(page)).toEqual([]);
});

test("an ACP agent's model and mode are shown once it confirms them", async ({ page, app, rig }) => {
  await app.open(await rig.start([{ calls: [["permit", {}]] }], { agent: "coder" }));
  await app.button("Mode: Ask").click();
  await page.getByRole("combobox", { name: "Model" }).selectOption("Large");
  await page.getByRole("combobox", { name: "Mode", exact: true }).selectOption("BypassPermissions");
  await expect(page.getByRole("dialog")).toContainText("without asking, outside Tiller’s sandbox");
  expect(await violationsOn(page)).toEqual([]);
  await app.button("Change").click();
  await expect(app.button("Mode: BypassPermissions")).toBeVisible();
  await expect(page.getByTitle("large", { exact: true })).toHaveText("Large");
  await expect(app.transcript).toContainText("You chose Large for Model");
});
