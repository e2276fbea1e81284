import { createECDH, randomBytes } from "node:crypto";
import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("a double tap does not approve the next card", async ({ page, app, rig }) => {
    const first = rig.lab.deploy();
    const second = rig.lab.deploy();
    for (const { call } of [first, second]) await (await rig.start([{ calls: [call] }])).question();
    await app.open("/inbox");
    const { x = 0, y = 0 } = (await app.button("Allow once").first().boundingBox()) ?? {};
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 1000);
    await page.touchscreen.tap(x + 20, y + 20);
    await first.reached;
    await expect(() =>
      page.clock.runFor(10).then(() => expect(app.inbox).toContainText("You allowed it", { timeout: 50 })),
    ).toPass();
    await page.touchscreen.tap(x + 20, y + 20);
    await page.clock.resume();
    await expect(app.inbox.getByRole("article")).toHaveCount(1);
    expect([(await rig.list("/questions?status=open")).length, second.arrivals]).toEqual([1, 0]);
  });

  test("a task can be answered, steered and paused, with nothing wider than the screen", async ({ page, app, rig }) => {
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - 390);
    const task = await rig.start([
      { calls: [ask(`Use ${"a_very_long_name".repeat(8)}?`, ["Yes"])] },
      { text: `\`\`\`\n${"wide ".repeat(60)}\n\`\`\``, gate: new Gate() },
      { gate: new Gate() },
    ]);
    const sections = page.getByRole("navigation", { name: "Sections" });
    await app.open();
    await expect(page.getByRole("region", { name: "Working" })).toContainText("a_very_long_name");
    expect(await overflow()).toBe(0);
    await sections.getByRole("link", { name: /Needs you/ }).tap();
    await expect(app.inbox).toContainText("a_very_long_name");
    expect(await overflow()).toBe(0);
    await app.inbox.getByRole("button", { name: "Yes" }).tap();

    await sections.getByRole("link", { name: "Runs" }).tap();
    await app.row(task).tap();
    await expect(app.transcript).toContainText("wide wide");
    await app.composer.fill("From the train.");
    await app.button("Next step").tap();
    await app.button("Change this message").tap();
    await app.button("Send now").tap();
    expect((await task.request(3)).count("From the train.")).toBe(1);
    await app.button("Pause").tap();
    await task.reach("paused");
    expect(await overflow()).toBe(0);
    await page.getByRole("link", { name: "Back to the runs" }).tap();
    await expect(app.row(task)).toContainText("Pausing");
  });
});

test("the browser finds it installable, starting on the inbox", async ({ page, app }) => {
  await app.open();
  const browser = await page.context().newCDPSession(page);
  const { errors, data } = await browser.send("Page.getAppManifest");
  expect([errors, JSON.parse(data ?? "")]).toMatchObject([[], { start_url: "/inbox", display: "standalone" }]);
  const { installabilityErrors } = await browser.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.map(({ errorId }) => errorId).filter((id) => id !== "in-incognito")).toEqual([]);
});

test.describe("with a push service on loopback", () => {
  test.use({ setup: { config: (modelUrl) => ({ push_origins: [modelUrl] }) }, permissions: ["notifications"] });

  test("push is off until it is turned on, and a push then shows a notification", async ({ page, app, rig }) => {
    // The browser's own service is on the internet, so its subscription is stood in for.
    const keys = {
      p256dh: createECDH("prime256v1").generateKeys("base64url"),
      auth: randomBytes(16).toString("base64url"),
    };
    await page.addInitScript(
      (json) => {
        let current: PushSubscription | null = null;
        const made = {
          endpoint: json.endpoint,
          toJSON: () => json,
          unsubscribe: async () => (current = null),
        } as unknown as PushSubscription;
        PushManager.prototype.subscribe = async () => (current = made);
        PushManager.prototype.getSubscription = async () => current;
      },
      { endpoint: `${(await rig.model.server).url}/push`, keys },
    );
    await app.open("/settings");
    expect(await rig.ok("POST", "/notifications/test")).toEqual({ items: [] });

    const browser = await page.context().newCDPSession(page);
    const registered = new Promise<string>((resolve) => {
      browser.on(
        "ServiceWorker.workerRegistrationUpdated",
        ({ registrations: [first] }) => first && resolve(first.registrationId),
      );
    });
    await browser.send("ServiceWorker.enable");
    await app.button("Turn on").click();
    await app.button("Send a test").click();
    await expect(page.getByRole("region", { name: "Notifications" })).toContainText("It took the test.");

    const worker = page.context().serviceWorkers()[0];
    await worker?.evaluate(
      "self.shown = []; registration.showNotification = async (title, { body }) => shown.push([title, body])",
    );
    const data = JSON.stringify({ id: "1", title: "dep-scan needs you", body: "Allow shell?", path: "/inbox" });
    await browser.send("ServiceWorker.deliverPushMessage", {
      origin: rig.server.url,
      registrationId: await registered,
      data,
    });
    await expect.poll(() => worker?.evaluate("shown")).toEqual([["dep-scan needs you", "Allow shell?"]]);

    await app.button("Turn off").click();
    await expect(app.button("Turn on")).toBeVisible();
    expect(await rig.ok("POST", "/notifications/test")).toEqual({ items: [] });
  });
});

test("Settings tests an MCP server, and makes and revokes an API token", async ({ page, app, rig }) => {
  await app.open("/settings");
  await expect(page.getByRole("region", { name: /^Agents in/ })).toContainText(/worker.*orchestrator.*Built-in/);
  await app.button("Test lab").click();
  await expect(page.getByText("Connected, 2 tools")).toBeVisible();

  await page.getByLabel("Name of a new token").fill("Nightly");
  await app.button("Make a token").click();
  const headers = { authorization: `Bearer ${await page.getByText(/^tiller_\w{40,}$/).innerText()}` };
  const status = async () => (await fetch(`${rig.server.url}/api/tasks`, { headers })).status;
  expect(await status()).toBe(200);
  await app.button("Revoke Nightly").click();
  await app.button("Revoke it").click();
  await expect.poll(status).toBe(401);
});
