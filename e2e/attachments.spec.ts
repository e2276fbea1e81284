import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { read, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: (url) => ({
      workspace: "repo",
      workspaces: ["plain"],
      providers: {
        test: { type: "openai-compatible", base_url: `${url}/v1` },
        blind: { type: "openai-compatible", base_url: `${url}/v1`, max_images: 0 },
      },
    }),
    files: { "repo/src/cart.ts": "", "repo/src/checkout.ts": "", "plain/notes.txt": "" },
  },
});

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SHOT = { name: "shot.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") };

const fileOf = (name: string, content: string | Buffer) => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(content),
});

const pick = (page: Page, ...files: (typeof SHOT)[]) => page.locator("input[type=file]").setInputFiles(files);

const chipsOn = (page: Page) => page.getByRole("list", { name: "Attachments to send" }).getByRole("listitem");

/** Pastes or drops the image, with a text beside it. */
const giveImage = (target: Locator, how: "paste" | "drop", text = "") =>
  target.evaluate(
    (element, given) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(atob(given.PIXEL), (byte) => byte.charCodeAt(0))], "shot.png"));
      data.setData("text/plain", given.text);
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(
        given.how === "paste" ? new ClipboardEvent("paste", options) : new DragEvent("drop", options),
      );
    },
    { how, text, PIXEL },
  );

test("a person names a file, pastes an image and presses Enter, and gets auto in a checkout", async ({
  page,
  app,
  rig,
}) => {
  rig.write("repo/logo.png", SHOT.buffer);
  new Folder(join(rig.folder, "repo")).commit();
  const task = rig.plan([{ calls: [read("logo.png")] }]);
  const prompt = page.getByLabel("Prompt");
  const approvals = page.getByLabel("Approvals");
  await app.open("/new");
  await expect(page.getByLabel("Agent", { exact: true })).toHaveValue("general");
  await page.getByLabel("Workspace", { exact: true }).selectOption(join(rig.folder, "plain"));
  await expect(page.getByRole("option", { name: /^Own branch/ })).toBeDisabled();
  await expect(approvals).toHaveValue("ask");
  await approvals.selectOption("auto");
  await expect(approvals).toHaveAccessibleDescription(/not ignored ones/);
  await prompt.focus();
  await expect(page.getByText("not ignored ones").filter({ visible: true })).toHaveCount(1);
  await page.evaluate(() => localStorage.clear());
  await page.reload();

  const longName = "Screenshot 2026-01-04 at 21.30.26.png";
  await page.setViewportSize({ width: 375, height: 900 });
  await pick(page, { ...SHOT, name: longName });
  await expect(chipsOn(page)).toHaveText([/70 B/]);
  await expect(prompt).toBeInViewport({ ratio: 1 });
  await app.button(`Remove ${longName}`).click();

  await prompt.fill(task.prompt);
  await prompt.pressSequentially(" a@c");
  await expect(prompt).not.toHaveAttribute("aria-controls");
  await prompt.pressSequentially(" @ct");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([/^cart/, /^checkout/]);
  await giveImage(prompt, "paste", "cells of a spreadsheet");
  await giveImage(prompt, "paste");
  await expect(chipsOn(page)).toHaveText([/shot\.png 70 B/]);
  expect(await violationsOn(page)).toEqual([]);
  await prompt.press("ArrowDown");
  await prompt.press("Enter");
  await expect(prompt).toHaveValue(`${task.prompt} a@c src/checkout.ts `);
  await prompt.press("Enter");

  expect(await task.reach("completed")).toMatchObject({ agent: "general", approvals: "auto", isolated: true });
  expect(JSON.stringify((await task.request(1)).body)).toContain("data:image/");
  for (const name of ["shot.png", "logo.png"])
    await expect(app.transcript.getByRole("button", { name, exact: true }).locator("img")).toHaveJSProperty(
      "naturalWidth",
      1,
    );
});

test("attachments outlast a reload, a failed send and an edit, and a message waits for them", async ({
  page,
  app,
  rig,
}) => {
  const gate = new Gate();
  const task = await rig.start([{ gate }], { model: "blind:scripted" });
  await app.open(task);
  await giveImage(app.transcript, "drop");
  await expect(page.getByText("blind:scripted takes no images")).toBeVisible();
  await pick(page, fileOf("empty.txt", ""), fileOf("a.bin", Buffer.from([0, 1, 2, 0, 255])));
  await expect(page.getByText("Not attached: empty.txt. It is empty.")).toBeVisible();
  await expect(chipsOn(page).last()).toContainText("Failed");
  await app.composer.press("Enter");
  await expect(page.getByText("Nothing was sent, because a.bin")).toBeVisible();
  await app.button("Remove a.bin").click();
  await page.reload();
  await expect(chipsOn(page)).toHaveText([/shot\.png/]);

  // The first try at the upload never ends.
  await page.route("**/api/attachments?*", () => {}, { times: 1 });
  await pick(page, fileOf("build.log", "linker error 17\n"));
  await app.composer.press("Enter");
  await expect(app.outgoing.first()).toContainText(/build\.log.*Sending/);
  await app.button("Stop uploading build.log").click();
  await expect(app.outgoing.first()).toContainText("build.log: Its upload was stopped");
  await app.button("Send again").click();
  await expect(app.pending).toContainText(/shot\.png.*build\.log/);
  await app.composer.press("ArrowUp");
  await app.say("See these.");
  await expect(app.pending).toContainText(/See these\..*shot\.png.*build\.log/);
  gate.open();
  const last = await task.last();
  expect([last.count("See these."), last.count("linker error 17")]).toEqual([1, 1]);

  await app.transcript.getByRole("button", { name: /^build\.log/ }).click();
  await expect(page.getByRole("dialog")).toContainText("linker error 17");
  await page.keyboard.press("Escape");
  await pick(page, ...Array.from({ length: 11 }, (_, index) => fileOf(`${index}.txt`, "text")));
  await expect(page.getByText("Not attached: 10.txt. One message takes up to 10")).toBeVisible();
  await expect(chipsOn(page)).toHaveCount(10);

  await expect(chipsOn(page).filter({ hasText: "4 B" })).toHaveCount(10);
  // The server has deleted the uploads since.
  await page.route("**/api/attachments/*", (route) =>
    route.request().method() === "HEAD" ? route.fulfill({ status: 404 }) : route.continue(),
  );
  await page.reload();
  await expect(page.getByText("0.txt: A file that is not sent is kept for at most 7 days")).toBeVisible();
});

test("a file stays with its task, and with a message that is withdrawn or sent again", async ({ page, app, rig }) => {
  const task = await rig.start([{ gate: new Gate() }]);
  const other = await rig.start([{ calls: [write("new.txt", "new\n")] }]);
  await task.request(1);
  await other.question();
  await app.open(task);
  await pick(page, fileOf("build.log", "linker error 17\n"));
  await app.row(other).click();
  await expect(app.transcript).toContainText("Needs approval");
  await expect(chipsOn(page)).toHaveCount(0);
  await app.row(task).click();
  await expect(chipsOn(page)).toHaveText([/build\.log/]);
  await app.composer.press("Enter");
  await expect(app.pending).toContainText("build.log");
  await giveImage(app.composer, "paste");
  await app.composer.press("Enter");
  await expect(app.pending).toContainText("shot.png");
  await app.button("Withdraw").last().click();
  await expect(app.transcript).toContainText(/Withdrawn, never read.*shot\.png/);

  await giveImage(app.composer, "paste");
  await expect(chipsOn(page)).toHaveText([/70 B/]);
  await task.control("cancel");
  await expect(page.getByText("It was cancelled while you were writing, so this was not sent.")).toBeVisible();
  await app.composer.press("Enter");
  await app.button("Remove shot.png").click();
  await app.button("Continue with it").click();
  expect((await task.request(2)).count("linker error 17")).toBe(1);
});
