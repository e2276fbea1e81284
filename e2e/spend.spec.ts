import { noopCall } from "@/test/support/rig";
import { DOLLAR, untilAsked, untilHeld } from "@/test/support/spend";
import { join } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

const PHONE = { width: 390, height: 844 };

test.use({ needsNewServer: true });

test("the spend page follows spend, groups it, and says what is estimated and what has no price", async ({
  page,
  app,
  rig,
}) => {
  await app.open();
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("Spend");
  await page.getByRole("option", { name: "Spend", exact: true }).click();
  await expect(page.getByText("Nothing was spent in these days")).toBeVisible();

  await rig.start([{ ...DOLLAR, usage: { prompt_tokens_details: { cached_tokens: 499 } } }]);
  await rig.start([DOLLAR], { model: "test:unpriced" });
  const cells = (name: string) => page.getByRole("row", { name }).getByRole("cell");
  await expect(cells("test:scripted")).toHaveText(["$1.00", "–", "998", "50%", "2"]);
  await expect(page.getByRole("rowheader", { name: "test:unpriced" })).toContainText("1k tokens have no price");
  const broken = await rig.start([{ drop: "socket" }]);
  await expect(cells("test:scripted").nth(1)).toHaveText(/^\$/);
  await expect(page.getByRole("img", { name: /^Spend by day.*is estimated/ })).toBeVisible();

  for (const [by, name] of Object.entries({ agent: "worker", workspace: rig.folder, person: "Owner" })) {
    await page.getByLabel("Group by").selectOption(`By ${by}`);
    await expect(page.getByRole("table", { name: `Spend by ${by}` }).getByRole("rowheader", { name })).toBeVisible();
  }
  expect(await violationsOn(page)).toEqual([]);
  await page.setViewportSize(PHONE);
  await page.getByLabel("Group by").selectOption("By day");
  await page.getByLabel("Period").selectOption("Last 7 days");
  await expect(page.locator("tbody tr")).toHaveCount(7);
  await expect(page.getByRole("columnheader", { name: "Cached" })).toBeInViewport({ ratio: 1 });
  expect(await violationsOn(page)).toEqual([]);

  await page.setViewportSize({ width: 1440, height: 900 });
  await app.open(broken);
  await expect(page.getByRole("link", { name: /^~\$[\d.]+ today/ })).toBeVisible();
  await expect(page.getByText(/^Spent ~\$/)).toBeVisible();
});

test("a burst of steps makes few requests for spend", async ({ page, app, rig }) => {
  await app.open("/spend");
  await expect(page.getByText("Nothing was spent in these days")).toBeVisible();
  let requests = 0;
  page.on("request", (request) => void (requests += Number(request.url().includes("/api/spend"))));
  const began = Date.now();
  const steps = Array.from({ length: 9 }, () => ({ ...DOLLAR, calls: [noopCall], chunkDelayMs: 20 }));
  await Promise.all(Array.from({ length: 10 }, () => rig.start([...steps, DOLLAR])));
  await expect(page.getByRole("row", { name: "Total" })).toContainText("$100.00");
  expect(requests).toBeLessThanOrEqual((Date.now() - began) / 2000 + 1);
});

test("the daily limit's card lets an owner raise it, and gives a member no figure", async ({ app, secondApp, rig }) => {
  await rig.reconfigure({ daily_cost_limit_usd: 1 });
  await (await rig.start([DOLLAR], { private: true })).reach("completed");
  const [first, second] = [await rig.start(), await rig.start()];
  await Promise.all([untilHeld(first, second), untilAsked(rig)]);
  await app.open(second);
  await secondApp.openAs(await join(rig, "Member", "operator"), second);

  const name = "Daily limit reached";
  const membersCard = secondApp.inbox.getByRole("article", { name });
  await expect(membersCard).toContainText("Only an owner can raise it.");
  await expect(membersCard).not.toContainText("$");
  const card = app.inbox.getByRole("article", { name });
  await expect(card).toContainText("Spent $1.00 of $1.00.");
  await expect(app.transcript).toContainText("all runs together reached the daily spend limit");
  expect(await violationsOn(app.page)).toEqual([]);

  await card.getByLabel("How much to add").fill("2.5");
  await app.button("Add $2.50").click();
  await Promise.all([first.reach("completed"), second.reach("completed")]);
  await app.open("/spend");
  await expect(app.page.getByText("today, of a $3.50 limit")).toBeVisible();
});
