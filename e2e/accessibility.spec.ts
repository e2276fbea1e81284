import { Gate } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { expect, test, violationsOn } from "./fixtures";

const SIZES = { desk: { width: 1440, height: 900 }, phone: { width: 390, height: 844 } };

for (const [size, viewport] of Object.entries(SIZES)) {
  test.describe(`at ${size} size`, () => {
    test.use({
      viewport,
      setup: { files: { "a.ts": 'const name = "a"; // note\n', ".claude/agents/bad.md": "---\n" } },
    });

    test("axe finds no violation on any screen", async ({ page, app, rig }) => {
      test.slow();
      async function check(screen: string): Promise<void> {
        expect.soft(await violationsOn(page), screen).toEqual([]);
      }
      await page.goto(`${rig.server.url}/login`);
      await check("sign-in");
      await app.open();
      await app.button("More options").click();
      await check("first run");

      const read: [string, object] = ["read_file", { path: "a.ts" }];
      const tool = rig.lab.gate();
      const writer = rig.plan([
        { reasoning: "Hm.", calls: [read, tool.call] },
        { calls: [noopCall] },
        { text: "# Title\n\n- [x] `done`\n\n```ts\nlet a = 1;\n```", gate: new Gate() },
      ]);
      const failing = rig.plan([{ refuse: { status: 400 } }]);
      const others = [
        rig.plan([{ calls: [ask("Which?", ["This", "That"])] }]),
        rig.plan([{ calls: [["edit_file", { path: "a.ts", old_string: "name", new_string: "title" }]] }]),
        failing,
      ];
      const limited = rig.plan([{ calls: [noopCall] }]);
      const background = rig.plan([{ calls: [ask("For the parent?")] }]);
      const calls = [
        ...[writer, ...others].map((child) => child.spawn("sync")),
        limited.spawn("sync", { max_steps: 1 }),
        background.spawn("async"),
      ];
      await rig.start([{ calls }], { limits: { maxCostUsd: 9 } });
      await tool.reached;
      await writer.send("Delivered.");
      tool.open();
      await writer.request(3);
      await writer.send("Queued.");

      await app.open(writer);
      await app.transcript.getByRole("button", { name: /read_file/ }).click();
      await expect(page.locator(".hljs-comment")).toBeVisible();
      await check("transcript");
      for (const [dialog, open] of Object.entries({
        request: () => page.getByText("Delivered in step 2").click(),
        cancel: () => app.button("Cancel").click(),
        model: () =>
          app
            .button("More actions")
            .click()
            .then(() => app.button("Change the model…").click()),
        keys: () => page.keyboard.press("?"),
      })) {
        await open();
        await expect(page.getByRole("dialog").getByRole("status")).toHaveCount(0);
        await check(dialog);
        await page.keyboard.press("Escape");
        await expect(page.locator("dialog")).toHaveCount(0);
      }
      await page.keyboard.press("p");
      await page.keyboard.press("ControlOrMeta+k");
      await page.keyboard.type("task");
      await expect(page.getByText("In transcripts")).toBeVisible();
      await check("palette");

      const screens = {
        [await writer.path("?tab=timeline")]: "Total spend",
        [await writer.path("?tab=details")]: "Its own tokens",
        [await failing.path()]: "Retry on another model…",
        "/pinned": "Delivered in step 2",
        "/inbox": "Asked of a parent",
        "/settings": "Approval rules",
        "/runs": "Stopped at its limit",
      };
      for (const [path, sign] of Object.entries(screens)) {
        await app.open(path);
        await expect(page.getByText(sign).filter({ visible: true }).first()).toBeVisible();
        await check(path);
      }
      await page.getByRole("checkbox", { name: `Select ${writer.key}` }).check();
      await app.say("To all.");
      await expect(page.getByRole("region", { name: "Broadcast" })).toBeVisible();
      await check("broadcast");
    });
  });
}
