import type { Page } from "@playwright/test";
import { read, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { failNextSend } from "./failing-send";
import { expect, test, violationsOn } from "./fixtures";

test.use({ setup: { config: () => ({ permissions: { allow: ["write_file"] } }) } });

const lines = (...texts: string[]) => texts.map((text) => `${text}\n`).join("");
const FILLER = Array.from({ length: 12 }, (_, index) => `// filler ${index}`);

const diffOf = (page: Page) => page.getByRole("region", { name: "Diff" });
const lineWith = (page: Page, text: string) => diffOf(page).locator("[data-line]", { hasText: text });
const card = (page: Page, text: string) => page.getByRole("article").filter({ hasText: text });

/** A draft and the message that it becomes can both show for a moment. */
const expectOnly = (page: Page, text: string, receipt: string) =>
  expect(card(page, text)).toHaveText([new RegExp(receipt)]);

/** Waits until a comment is drawn right under a line. */
async function expectUnder(page: Page, line: string, comment: string): Promise<void> {
  await expect(async () => {
    const above = await lineWith(page, line).boundingBox({ timeout: 500 });
    const below = await card(page, comment).boundingBox({ timeout: 500 });
    expect(above && below && Math.round(below.y - above.y - above.height)).toBe(8);
  }).toPass();
}

test("comments are written by mouse and by keys, outlast a reload, go as one message, and follow their lines", async ({
  app,
  page,
  rig,
}) => {
  rig.write("total.js", lines("let total = 0;", "total -= discount;", ...FILLER));
  const working = new Gate();
  const task = await rig.start([
    { calls: [read("total.js")] },
    { calls: [write("total.js", lines("let total = 0;", "total = applyCoupons(total);", "round(total);", ...FILLER))] },
    { gate: working, calls: [read("total.js")] },
    { calls: [write("total.js", lines("// Totals", "let total = 0;", "total = applyCoupons(total);", ...FILLER))] },
    { calls: [ask("More?")] },
  ]);
  await working.reached;
  await app.open(await task.path("?tab=changes"));

  await diffOf(page).locator('[data-column-number="3"][data-line-type="change-addition"]').click();
  await page.keyboard.type("Round down.", { delay: 10 });
  await page.keyboard.press("Enter");
  await expectUnder(page, "round(total);", "Round down.");
  for (const key of ["C", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Keep the discount.");
  await page.keyboard.press("Escape");
  for (const key of ["C", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Never negative");

  await page.reload();
  await card(page, "Never negative").getByRole("button", { name: "Edit" }).click();
  await page.keyboard.type(", please.");
  await expect(page.getByRole("treeitem", { name: /total\.js/ })).toContainText("3 comments");
  await expect(page.getByRole("link", { name: "3 line comments" })).toBeVisible();
  expect(await violationsOn(page)).toEqual([]);

  await app.composer.press("Enter");
  await expectOnly(page, "Round down.", "Queued");
  await expect(app.pending).toContainText("round(total);");
  await app.button("Withdraw").click();
  await expectOnly(page, "Round down.", "Not sent yet");
  await app.say("Three things.");
  await expectOnly(page, "Round down.", "Queued");

  working.open();
  await task.question();
  expect((await task.request(4)).items.at(-1)).toMatchObject({
    text: expect.stringContaining(
      [
        "Three things.",
        "> Quoted from total.js, line 2 as it was before the changes:\n> total -= discount;\nKeep the discount.",
        "> Quoted from total.js, line 2:\n> total = applyCoupons(total);\nNever negative, please.",
        "> Quoted from total.js, line 3:\n> round(total);\nRound down.",
      ].join("\n\n"),
    ),
  });
  await expect(card(page, "Round down.")).toContainText(/Outdated.*round\(total\);/);
  await expect(card(page, "Never negative")).toContainText("Delivered in step 4· changed in step 4");
  await expectUnder(page, "applyCoupons", "Never negative");
  await expectUnder(page, "total -= discount;", "Keep the discount.");

  // These are on a line that the diff folds away, and on a file that it does not have.
  const comments = [
    { path: "total.js", line: 14, text: "Drop the filler." },
    { path: "absent.js", line: 1, text: "Write this." },
  ];
  await rig.ok("POST", await task.path("/messages"), { comments });
  await expectUnder(page, "// filler 10", "Drop the filler.");
  await expect(page.getByRole("region", { name: "Comments on other files" })).toContainText("Write this.");

  await page.getByRole("link", { name: "Transcript" }).click();
  await expect(app.transcript.getByRole("list", { name: "Line comments" })).toContainText("total -= discount;");
  await app.transcript.getByRole("link", { name: "total.js, line 3" }).click();
  await expect(card(page, "Round down.")).toBeInViewport();
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("a tap begins a comment, which outlasts a failed send and continues an ended task", async ({
    app,
    page,
    rig,
  }) => {
    const task = await rig.start([{ calls: [write("new.js", lines("const a = 1;", "const quokka = 2;"))] }]);
    await task.reach("completed");
    await app.open(await task.path("?tab=changes"));
    await lineWith(page, "quokka").tap();
    await page.getByRole("textbox", { name: "Comment on line 2" }).fill("Name this better.");

    await failNextSend(page);
    await app.button("Continue").tap();
    await expect(app.outgoing.first()).toContainText("It may not have arrived");
    await page.reload();
    await expect(card(page, "Name this better.")).toContainText("Needs sending again");
    await app.button("Change this message").tap();
    await app.button("Continue with it").tap();
    await expect(card(page, "Name this better.")).toContainText("Delivered in step 3");
    expect((await task.last()).count("> const quokka = 2;\nName this better.")).toBe(1);
  });
});
