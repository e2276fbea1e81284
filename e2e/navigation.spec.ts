import type { Page } from "@playwright/test";
import { Gate } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { expect, test } from "./fixtures";

const SCREENS = ["/", "/new", "/inbox", "/runs", "/pinned", "/settings", "/account", "/spend", "/team", "/audit"];

const heading = (page: Page, name: string) => page.getByRole("heading", { level: 1, name });

/** Resolves once the browser has each screen in its cache. Call it before the page loads. */
const screensPrefetched = (page: Page, screens = SCREENS) =>
  Promise.all(
    screens.map((path) =>
      page.waitForResponse(async (response) => {
        // A request with this header asks only for the page's outline.
        const isOutline = "next-router-prefetch" in response.request().headers();
        if (new URL(response.url()).pathname !== path || isOutline) return false;
        // The browser times a request once its whole body has arrived.
        await page.waitForFunction((url) => performance.getEntriesByName(url).length > 0, response.url());
        return true;
      }),
    ),
  );

/** The requests for a page or for its code from now on. A reload would be among them. */
function pageRequests(page: Page): string[] {
  const requests: string[] = [];
  page.on("request", (request) => {
    const { pathname } = new URL(request.url());
    if (!/^\/(api|icon|manifest)|\.woff2$/.test(pathname)) requests.push(pathname);
  });
  return requests;
}

test("every move works with no page request: while the server is down, hours later, and after a restart", async ({
  page,
  app,
  rig,
}) => {
  const first = await rig.start([{ text: "First result." }]);
  const second = await rig.start([{ text: "Second result." }]);
  await second.reach("completed");
  const prefetched = screensPrefetched(page);
  await app.open(first);
  await prefetched;
  await app.composer.fill("An unsent draft.");
  await page.getByLabel("Filter").selectOption("Finished");
  const requests = pageRequests(page);

  async function tour(): Promise<void> {
    await app.row(second).click();
    await expect(heading(page, second.key)).toBeVisible();
    await page.getByRole("link", { name: "Timeline" }).click();
    await expect(page.getByRole("link", { name: "Timeline" })).toHaveAttribute("aria-current", "true");
    await page.keyboard.press("t");
    await expect(page).toHaveURL(/tab=details$/);
    await page.keyboard.press("ControlOrMeta+k");
    await page.getByRole("dialog").getByRole("option", { name: "Account" }).click();
    await expect(heading(page, "Account")).toBeVisible();
    for (const [name, address] of [
      ["Settings", "/settings"],
      ["Settings", "/settings"],
      ["New task", "/new"],
      ["Tiller", "/"],
    ] as const) {
      await page.getByRole("banner").getByRole("link", { name }).click();
      await expect(page).toHaveURL(rig.server.url + address);
    }
    for (let steps = 0; steps < 3; steps += 1) await page.goBack();
    await expect(heading(page, "Account")).toBeVisible();
    await page.goBack();
    await expect(heading(page, second.key)).toBeVisible();
    await page.goForward();
    await expect(heading(page, "Account")).toBeVisible();
    await app.row(first).click();
    await expect(app.composer).toHaveValue("An unsent draft.");
    // The filter is kept nowhere but in the mounted pane.
    await expect(page.getByLabel("Filter")).toHaveValue("Finished");
  }

  await rig.server.stop();
  await expect(app.connection).toHaveText("Offline");
  await page.clock.setSystemTime(Date.now() + 12 * 3_600_000);
  await tour();
  await rig.server.start();
  await expect(app.connection).toHaveText("Live");
  await tour();
  await page.keyboard.press(",");
  await page.getByRole("link", { name: /^Audit/ }).click();
  await expect(heading(page, "Audit")).toBeVisible();
  expect(requests).toEqual([]);
});

test("a task keeps its reading position behind another screen, and the first screen needs no server either", async ({
  page,
  app,
  rig,
}) => {
  const steps = Array.from({ length: 15 }, (_, index) => ({ text: `Finding ${index + 1}.`, calls: [noopCall] }));
  const task = await rig.start(steps);
  await task.reach("completed");
  const prefetched = screensPrefetched(
    page,
    SCREENS.filter((path) => path !== "/account"),
  );
  await app.open("/account");
  await prefetched;
  const requests = pageRequests(page);
  await app.switchTo(task);
  await app.transcript.getByRole("link", { name: "Step 2", exact: true }).click();
  await expect(app.transcript.getByText("Finding 2.")).toBeInViewport();
  await page.keyboard.press("c");
  await expect(page.getByLabel("Prompt")).toBeFocused();
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("option", { name: "Account" }).click();
  await expect(heading(page, "Account")).toBeVisible();
  await app.row(task).click();
  await expect(app.transcript.getByText("Finding 2.")).toBeInViewport();
  expect(requests).toEqual([]);
});

test("Back and Forward reach every task and screen from before a reload", async ({ page, app, rig }) => {
  const first = await rig.start([{ text: "First result." }]);
  const second = await rig.start([{ text: "Second result." }]);
  await app.open("/account");
  await app.row(first).click();
  await app.row(second).click();
  await page.reload();
  await expect(heading(page, second.key)).toBeVisible();
  await page.goBack();
  await expect(heading(page, first.key)).toBeVisible();
  await page.getByRole("banner").getByRole("link", { name: "Settings" }).click();
  await expect(heading(page, "Settings")).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(heading(page, first.key)).toBeVisible();
  await page.goBack();
  await expect(heading(page, "Account")).toBeVisible();
  await page.goForward();
  await expect(heading(page, first.key)).toBeVisible();
});

test("the start form stays as it is among the addresses that show it", async ({ page, app, rig }) => {
  await rig.start([{ calls: [ask("Go on?")] }]);
  await app.open("/");
  await app.button("More options").click();
  for (const [name, address] of [
    ["1 needs you", "/inbox"],
    ["New task", "/new"],
  ] as const) {
    await page.getByRole("banner").getByRole("link", { name }).click();
    await expect(page).toHaveURL(rig.server.url + address);
    await expect(page.getByLabel("Most steps")).toBeVisible();
  }
  await expect(page.getByLabel("Prompt")).toBeFocused();
});

test("an unknown address keeps the panes, and a link that is opened while signed out leads back to itself", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start([{ gate: new Gate() }]);
  const address = await task.path("?tab=details");
  await page.goto(rig.server.url + address);
  await expect(page).toHaveURL(`${rig.server.url}/login?next=${encodeURIComponent(address)}`);
  const fromRouter = await page.request.get(`${rig.server.url}/settings`, { headers: { rsc: "1" }, maxRedirects: 0 });
  expect(fromRouter.status()).toBe(401);

  for (const unknown of ["/tasks", "/tasks/not.an.id", "/no/such/page"]) {
    await app.open(unknown);
    await expect(page.getByText("There is no such page")).toBeVisible();
  }
  await app.row(task).click();
  await expect(heading(page, task.key)).toBeVisible();
  await expect(page.getByText("There is no such page")).toBeHidden();
  await page.reload();
  await expect(heading(page, task.key)).toBeVisible();
  await page.goBack();
  await expect(page.getByText("There is no such page")).toBeVisible();
});

test("the palette offers what can be done now, and a key acts on the pinned task that has the focus", async ({
  page,
  app,
  rig,
}) => {
  const child = rig.plan([{ calls: [ask("Go on?")] }]);
  const left = await rig.start([{ calls: [child.spawn("sync")] }]);
  const right = await rig.start([{ gate: new Gate() }]);
  await child.question();
  await app.open("/account");
  const { keyboard } = page;
  await keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText(/Next task.*Pause.*1 – 9.*Send now/);
  await keyboard.press("Escape");
  await keyboard.press("/");
  await expect(page.getByRole("dialog").getByRole("option").first()).toHaveText("New taskC");
  await expect(page.getByRole("dialog").getByRole("option", { name: "Rename…" })).toBeHidden();
  await keyboard.press("Escape");
  // Until the closed palette is removed, its text box can still get a key.
  await expect(page.locator("dialog")).toHaveCount(0);

  for (const task of [right, left]) {
    await keyboard.press("j");
    await expect(heading(page, task.key)).toBeVisible();
    await expect(app.row(task)).toBeFocused();
    await keyboard.press("p");
  }
  await keyboard.press("z");
  await expect(app.row(child)).toBeHidden();
  await keyboard.press("v");
  await expect(app.composer).toHaveCount(2);
  await app.composer.nth(1).press("Escape");
  await keyboard.press("Shift+X");
  await expect(page.getByRole("dialog")).toContainText(left.key);
  await keyboard.press("Escape");
  await app.row(left).focus();
  await keyboard.press("Shift+X");
  await expect(page.getByRole("dialog")).toContainText(right.key);
  await keyboard.press("Escape");

  // A phone hides the runs behind a task, and so their commands.
  await app.row(left).click();
  await page.setViewportSize({ width: 390, height: 800 });
  await keyboard.press("/");
  await expect(page.getByRole("dialog").getByRole("option", { name: "Rename…" })).toBeVisible();
  await expect(page.getByRole("dialog").getByRole("option", { name: /^(Filter|Fold|Select)/ })).toHaveText([]);
});
