import { launch } from "@/test/support/attached/launch";
import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test("an AI SDK agent in its own process is watched, steered, answered and cancelled from the page", async ({
  app,
  rig,
}, info) => {
  const call = rig.lab.gate("Found three.");
  const gate = new Gate();
  const child = rig.plan([{ text: "It is in pay.ts." }]);
  const task = rig.plan([
    { text: "Looking.", calls: [["delegate", { prompt: child.prompt }], call.call] },
    { text: "One thing first.", calls: [ask("Which colour?", ["Red", "Blue"])] },
    { text: ["Painting it blue", "."], gate },
  ]);
  const { exit } = await launch(rig, "streamText", task);
  await app.open(task);
  await call.reached;
  await app.say("Only packages/api.");
  await expect(app.pending).toContainText("Queued");
  call.open();
  await expect(app.transcript).toContainText("Delivered in step 2");
  await app.inbox.getByRole("button", { name: /Blue/ }).click();
  await expect(app.transcript).toContainText("Painting it blue");
  await expect(app.runs.getByRole("link", { name: /^helper/ })).toBeVisible();
  await app.page.screenshot({ path: info.outputPath("attached.png") });
  expect(["Only packages/api.", "Blue"].map((text) => task.requests[2]?.count(text))).toEqual([1, 1]);

  await app.button(/^Cancel/).click();
  await app.page
    .getByRole("dialog")
    .getByRole("button", { name: /^Cancel/ })
    .click();
  await task.reach("cancelled");
  expect((await exit).stdout).toContain("Cancelled by Owner");
});
