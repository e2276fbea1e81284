import { Gate } from "@/test/support/gate";
import { ask } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test.use({
  needsNewServer: true,
  setup: { files: { "packages/api/retry.ts": "export const retry = 3;\n", "legacy/retry.js": "var retry = 9;\n" } },
});

test("a person starts a job, steers one subagent, answers another and cancels a third", async ({ page, app, rig }) => {
  const streaming = new Gate();
  const searcher = rig.plan([
    { calls: [["grep", { pattern: "retry" }]] },
    { calls: [["read_file", { path: "legacy/retry.js" }]] },
    { text: ["The legacy app retries ", "nine times."], gate: streaming, calls: [["list_files", { path: "legacy" }]] },
    { text: "Narrowing.", calls: [["read_file", { path: "packages/api/retry.ts" }]] },
    { text: "The API retries three times." },
  ]);
  const asker = rig.plan([{ calls: [ask("Which database?", ["Postgres", "SQLite"])] }, { text: "Planned." }]);
  const rambler = rig.plan([{ text: "Rewriting everything", gate: new Gate() }]);
  const lead = rig.plan(({ number }) =>
    number === 1 ? { calls: [searcher, asker, rambler].map((child) => child.spawn("async")) } : { text: "Report." },
  );

  await page.goto(rig.server.link);
  await expect(page.getByRole("heading", { name: "No tasks yet" })).toBeVisible();
  await page.getByLabel("Prompt").fill(lead.prompt);
  await page.getByRole("button", { name: "Start task" }).click();

  await app.row(searcher).click();
  await expect(app.transcript).toContainText("The legacy app retries");
  await app.say("only look in packages/api");
  await expect(app.pending).toContainText("Queued, waiting on the model");
  await expect(app.composer).toBeEmpty();
  streaming.open();
  await expect(app.transcript.getByText("Delivered in step 4")).toBeVisible();
  await expect(app.pending).toBeHidden();

  const steered = await searcher.request(4);
  expect(steered.items.at(-1)).toEqual({ kind: "user", text: expect.stringMatching(/\nonly look in packages\/api$/) });
  expect(steered.results).toEqual([
    expect.stringContaining("packages/api/retry.ts:1:"),
    "1\tvar retry = 9;",
    "legacy/retry.js",
  ]);
  expect((await searcher.last()).count("only look in packages/api")).toBe(1);

  await app.inbox.getByRole("button", { name: "Postgres" }).click();
  expect((await asker.last()).results).toEqual([expect.stringMatching(/\nPostgres$/)]);
  await expect(app.inbox).not.toContainText("Which database?");

  await app.row(rambler).click();
  await expect(app.transcript).toContainText("Rewriting everything");
  await app.button("Cancel").click();
  await page.getByLabel("Reason").fill("Out of scope.");
  await app.button("Cancel 1 task").click();
  await expect(app.row(rambler)).toContainText("Cancelled");
  await expect(app.transcript).toContainText("Rewriting everything");
  await expect.poll(() => rambler.requests[0]?.aborted).toBe(true);

  await expect(app.row(lead)).toContainText("Report.");
  const report = await lead.last();
  for (const heard of ["The API retries three times.", "only look in packages/api", "Planned.", "Out of scope."])
    expect(report.count(heard)).toBe(1);
});
