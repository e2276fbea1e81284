import { acpAgents, chunk, subagent, updates } from "@/test/support/acp";
import { expect, test } from "./fixtures";

test.use({ setup: { moreAgents: acpAgents({ coder: ["loads"], steerable: ["steers"] }) } });

test("an ACP agent shows its plan, diff and subagent, and is approved and steered from the page", async ({
  app,
  rig,
}) => {
  const call = rig.lab.gate();
  const content = [{ type: "diff", path: "retry.ts", oldText: "tries = 1\n", newText: "tries = 3\n" }];
  const entries = [
    { content: "Find the retry loop", status: "completed" },
    { content: "Raise its limit", status: "in_progress" },
  ];
  const task = await rig.start(
    [
      {
        calls: [
          updates([{ sessionUpdate: "plan", entries }, subagent("kid", "running")]),
          updates([chunk("Found it.")], "kid"),
        ],
      },
      { calls: [updates([subagent("kid", "idle")]), ["permit", { kind: "edit", content }]] },
      { calls: [call.call] },
    ],
    { agent: "coder" },
  );
  await app.open(task);
  await expect(app.transcript.getByRole("list", { name: "Plan" })).toContainText("Under way: Raise its limit");
  await expect(app.inbox).toContainText("+tries = 3");
  await expect(app.page.getByText("It reads a message when its turn ends.")).toBeVisible();
  await expect(app.button(/^(Pause$|Now|Always allow)/)).toHaveCount(0);
  await app.say("Add a test too.");
  await expect(app.pending).toContainText("Queued");
  await app.button("Allow once").click();
  await expect(app.pending).toContainText("waiting on this turn");
  call.open();
  await expect(app.transcript).toContainText(/Delivered in step \d/);

  await app.transcript.getByRole("link", { name: /Look around/ }).click();
  await expect(app.transcript).toContainText("Found it.");
  await expect(app.page.getByText("Only the agent that started this one can message it.")).toBeVisible();
  await expect(app.composer).toHaveCount(0);
});

test("a message that an agent does not confirm is never shown as delivered", async ({ app, rig }) => {
  const call = rig.lab.gate();
  await app.open(await rig.start([{ calls: [call.call] }], { agent: "steerable" }));
  await expect(app.page.getByText("at its next step, but does not confirm that")).toBeVisible();
  await app.say("Only src.");
  await expect(app.transcript).toContainText("Handed over, not confirmed");
  call.open();
  await expect(app.page.getByText("It has ended, and cannot be started again from here.")).toBeVisible();
  await expect(app.transcript).not.toContainText("Delivered");
});
