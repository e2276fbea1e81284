import type { Page } from "@playwright/test";
import { execa } from "execa";
import { join, PASSWORD } from "@/test/support/team";
import { Dashboard, expect, test } from "./fixtures";

test.use({ needsNewServer: true });

async function makeToken({ page }: Dashboard, name: string, scope: string): Promise<void> {
  await page.getByLabel("Name of a new token").fill(name);
  await page.getByLabel("What it may do").selectOption(scope);
  await page.getByRole("button", { name: "Make a token" }).click();
}

/** Presses a Copy button, and gives what a paste then brings. */
async function copied(page: Page, name: string): Promise<string> {
  const button = page.getByRole("button", { name: `Copy ${name}` });
  await button.click();
  await expect(button).toHaveText("Copied");
  await expect(button).toBeFocused();
  const box = await page.evaluateHandle(() => document.body.appendChild(document.createElement("textarea")));
  await box.press("ControlOrMeta+v");
  const text = await box.inputValue();
  await box.evaluate((element) => element.remove());
  return text;
}

const run = async (script: string) =>
  (await execa("sh", ["-ec", script], { extendEnv: false, env: { PATH: process.env.PATH } })).stdout;

test("an operator makes tokens whose snippets work, and revokes one after a confirmation", async ({
  page,
  app,
  secondApp,
  rig,
}) => {
  const operator = await join(rig, "Attacher", "operator");
  await page.request.post(`${rig.server.url}/api/login`, { data: { email: operator.email, password: PASSWORD } });
  await page.goto(`${rig.server.url}/settings`);
  await makeToken(app, "  ", "attach");
  await expect(page.getByRole("region", { name: "API tokens" }).getByRole("alert")).toHaveText(
    "The name must not be empty.",
  );

  await makeToken(app, "Agent", "attach");
  const trial = `${await copied(page, "the variables")}\n${await copied(page, "the trial")}`;
  await run(trial);
  await expect(app.runs).toContainText("Say hello");
  const done = { status: "completed", result: "Hello", account: operator.id };
  await expect.poll(() => rig.list("/tasks")).toMatchObject([done]);

  await secondApp.open("/audit");
  await expect(secondApp.page.getByRole("main")).toContainText(/The agent shell started Say hello.*attacher@example/);

  await makeToken(app, "Script", "api");
  expect(JSON.parse(await run(await copied(page, "the example")))).toMatchObject({ items: [done] });

  await makeToken(app, "Client", "mcp");
  const [, url = "", authorization = ""] =
    /'(.*)' --header "Authorization: (.*)"/.exec(await copied(page, "the command")) ?? [];
  const tools = await fetch(url, {
    method: "POST",
    headers: { authorization, "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  expect(await tools.text()).toContain("wait_tasks");

  await app.button("Revoke Agent").click();
  await app.button("Keep it").click();
  expect(await rig.list("/tokens")).toHaveLength(3);
  await app.button("Revoke Agent").click();
  await app.button("Revoke it").click();
  await expect(app.button("Revoke Agent")).toBeHidden();
  expect(await run(trial)).toContain("unauthenticated");
});

test("Copy works over plain HTTP", async ({ playwright, launchOptions, rig }) => {
  // A browser counts a loopback address as secure, so this one is given a name for it.
  const url = rig.server.url.replace("127.0.0.1", "tiller.test");
  await rig.reconfigure({ public_url: url });
  const args = [...(launchOptions.args ?? []), "--no-proxy-server", "--host-resolver-rules=MAP tiller.test 127.0.0.1"];
  await using browser = await playwright.chromium.launch({ ...launchOptions, args });
  const page = await browser.newPage();
  await page.goto(`${url}/login?next=/settings${new URL(rig.server.link).hash}`);
  await makeToken(new Dashboard(page, rig), "Agent", "attach");
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  const token = await copied(page, "the token");
  expect(token).toMatch(/^tiller_attach_\w+$/);
  expect(await copied(page, "the variables")).toBe(`export TILLER_URL='${url}'\nexport TILLER_TOKEN=${token}`);
});
