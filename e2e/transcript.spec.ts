import type { Page } from "@playwright/test";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { noopCall } from "@/test/support/rig";
import { expect, test, type Dashboard } from "./fixtures";

const steps = (from: number, to: number): Reply[] =>
  Array.from({ length: to - from + 1 }, (_, index) => ({ text: `Finding ${from + index}.`, calls: [noopCall] }));
const finding = (app: Dashboard, number: number) => app.transcript.getByText(`Finding ${number}.`, { exact: true });
const topOf = async (app: Dashboard, number: number) => (await finding(app, number).boundingBox())?.y;
const selection = (page: Page) => page.evaluate(() => getSelection()?.toString().trim());

test.use({
  setup: {
    files: { "a.ts": "const answer = 42;\n" },
    config: () => ({ permissions: { allow: ["lab__work", "edit_file"] } }),
  },
});

test("code is highlighted, reasoning and calls unfold, and a large output loads on demand", async ({ app, rig }) => {
  const large = rig.lab.gate(`${"filler\n".repeat(20_000)}the last line`);
  large.open();
  const edit: [string, object] = ["edit_file", { path: "a.ts", old_string: "42", new_string: "43" }];
  const task = await rig.start([
    {
      reasoning: `${"Let me think. ".repeat(20)}A hidden conclusion.`,
      text: "| a | b |\n|---|---|\n| 1 | 2 |\n\n```ts\nreturn true;\n```",
      calls: [large.call, edit],
    },
  ]);
  await task.reach("completed");
  await app.open(task);
  await expect(app.transcript.getByRole("cell", { name: "2" })).toBeVisible();
  await expect(app.transcript.locator(".hljs-keyword")).toHaveText("return");
  await expect(app.transcript.getByText("A hidden conclusion.")).toBeHidden();
  await app.transcript.getByText("Reasoning").click();
  await expect(app.transcript.getByText("A hidden conclusion.")).toBeVisible();
  await app.transcript.getByRole("button", { name: /edit_file/ }).click();
  await expect(app.transcript).toContainText("-42+43");
  await app.transcript.getByRole("button", { name: /lab__work/ }).click();
  await expect(app.transcript).not.toContainText("the last line");
  await app.button("Show all of it").click();
  await expect(app.transcript).toContainText("the last line");
});

test("a receipt opens the request that carried the message", async ({ page, app, rig }) => {
  const tool = rig.lab.gate("What the tool said.");
  const task = await rig.start([{ calls: [tool.call] }]);
  await tool.reached;
  await task.send("Only the API.");
  tool.open();
  await app.open(task);
  await app.transcript.getByText("Delivered in step 2").click();
  await expect(page.getByRole("dialog", { name: "The request of step 2" })).toContainText(
    /What the tool said\..*message from Owner.*Only the API\./s,
  );
});

test("it follows only from the bottom, and a reader's place and selection outlast streaming and a switch of task", async ({
  page,
  app,
  rig,
}) => {
  const first = new Gate();
  const second = new Gate();
  const task = await rig.start([
    ...steps(1, 20),
    { gate: first, calls: [noopCall] },
    ...steps(22, 30),
    { gate: second, calls: [noopCall] },
    ...steps(32, 220),
  ]);
  const other = await rig.start();
  await first.reached;
  await app.open(task);
  await expect(finding(app, 20)).toBeInViewport();

  await finding(app, 5).evaluate((element) => element.scrollIntoView({ block: "center" }));
  await expect(app.button("Latest")).toBeVisible();
  await finding(app, 5).click({ clickCount: 3 });
  const place = await topOf(app, 5);
  first.open();
  await expect(finding(app, 30)).toBeAttached();
  expect([await topOf(app, 5), await selection(page)]).toEqual([place, "Finding 5."]);

  await app.row(other).click();
  await expect(app.transcript).toContainText("Done.");
  second.open();
  await task.reach("completed");
  await app.row(task).click();
  await expect(app.button("Show later steps")).toBeAttached();
  expect([await topOf(app, 5), await selection(page)]).toEqual([place, "Finding 5."]);
  await app.button("Latest").click();
  await expect(finding(app, 220)).toBeInViewport();
});

test("text that is selected while it streams stays selected", async ({ page, app, rig }) => {
  const gate = new Gate();
  const task = await rig.start([{ text: ["Keep this ", "and the rest."], gate }]);
  await app.open(task);
  await app.transcript.getByText("Keep this").dblclick({ position: { x: 5, y: 8 } });
  gate.open();
  await expect(app.transcript).toContainText("Finished");
  expect(await selection(page)).toBe("Keep");
  await app.composer.click();
  await expect(app.transcript).toContainText("Keep this and the rest.");
});

test("it keeps following a fast task as it forgets the oldest steps", async ({ app, rig }) => {
  const start = new Gate();
  const task = await rig.start([{ gate: start, calls: [noopCall] }, ...steps(2, 480)]);
  await app.open(task);
  await expect(app.transcript).toContainText("Step 1");
  start.open();
  await expect(finding(app, 480)).toBeInViewport({ timeout: 45_000 });
  expect(await app.transcript.locator("[data-step]").count()).toBeLessThan(150);
});

test("a link opens an early step of a long log, and history loads both ways without moving the page", async ({
  page,
  app,
  rig,
}) => {
  const task = await rig.start(steps(1, 250));
  await task.reach("completed");
  await app.open(await task.path("?step=100"));
  await expect(finding(app, 100)).toBeInViewport();
  await expect(finding(app, 99)).toBeAttached();
  await expect(finding(app, 100)).toBeInViewport();
  await expect(finding(app, 250)).not.toBeAttached();

  const arrival = new Gate();
  await page.route("**/transcript?before=*", (route) => arrival.pass().then(() => route.continue()), { times: 1 });
  await app.transcript.evaluate((element) => element.scrollTo({ top: 0 }));
  await arrival.reached;
  const first = Number(/Finding (\d+)/.exec(await app.transcript.innerText())?.[1]);
  const place = await topOf(app, first);
  arrival.open();
  await expect(finding(app, first - 1)).toBeAttached();
  expect(await topOf(app, first)).toBe(place);

  await expect(async () => {
    await app.transcript.evaluate((element) => element.scrollTo({ top: element.scrollHeight }));
    await expect(finding(app, 250)).toBeInViewport({ timeout: 200 });
  }).toPass({ intervals: [0] });
});

test("four tasks are pinned side by side, each with its own composer, and stay pinned", async ({ page, app, rig }) => {
  const tasks = await Promise.all(
    [1, 2, 3, 4, 5].map((number) => rig.start([{ text: `Stream ${number}`, gate: new Gate() }])),
  );
  await app.open();
  for (const task of tasks) {
    await app.row(task).click();
    await expect(app.composer).toHaveAccessibleName(`Message ${task.prompt}`);
    await page.keyboard.press("p");
  }
  await page.getByRole("link", { name: "4 pinned" }).click();
  await expect(page).toHaveURL(/pinned$/);
  await page.reload();
  await expect(app.transcript).toContainText(["Stream 1", "Stream 2", "Stream 3", "Stream 4"]);
  await app.composer.nth(2).fill("Only you.");
  await page.keyboard.press("Enter");
  await expect(app.pending).toContainText("Only you.");
  expect(await Promise.all(tasks.map(async (task) => (await task.messages()).length))).toEqual([0, 0, 1, 0, 0]);
});

test("a search says what it looked for and how much it found, in each of its modes", async ({ app, rig }) => {
  rig.write("found.txt", "before\nneedle\nafter\n");
  const calls = [{}, { files_only: "true" }, { context: "1" }].map((mode): [string, object] => [
    "grep",
    { pattern: "needle", path: "found.txt", ...mode },
  ]);
  await app.open(await rig.start([{ calls }]));
  await expect(app.transcript.getByRole("button", { name: /^grep/ })).toContainText(
    ["1 match", "1 file", "3 lines"].map((size) => `"needle" found.txt${size}`),
  );
});
