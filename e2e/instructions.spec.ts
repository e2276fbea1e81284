import { read } from "@/test/support/files";
import { ask } from "@/test/support/rig";
import { expect, test, violationsOn } from "./fixtures";

test.use({ needsNewServer: true });

test("a plan shows in the transcript, and Details lists the project's files as they are loaded", async ({
  page,
  app,
  rig,
}) => {
  const files = {
    "AGENTS.md": "Indent with tabs. @.env",
    "CLAUDE.md": "Indent with spaces.",
    "api/AGENTS.md": "Routes are versioned.",
    ".claude/skills/release/SKILL.md": "---\ndescription: Cuts a release\nallowed-tools: Bash\n---\n",
  };
  for (const [path, text] of Object.entries(files)) rig.write(path, text);
  const entries = [
    { text: "Read the routes", status: "completed" },
    { text: "Add the version", status: "in_progress" },
  ];
  const task = await rig.start([
    { calls: [["update_plan", { entries }], ask("Go on?")] },
    { calls: [read("api/a.js")] },
  ]);
  await app.open(task);
  await expect(app.transcript.getByRole("list", { name: "Plan" })).toContainText("Under way: Add the version");

  await page.getByRole("link", { name: "Details" }).click();
  const rows = page.getByRole("region", { name: "Instructions" }).getByRole("listitem");
  await expect(rows).toHaveText([/^AGENTS\.mdLoaded/, /^\.envRefused.*may hold keys/, /^CLAUDE\.mdNot used/]);
  await expect(page.getByRole("region", { name: "Skills" })).toContainText("Ignored: allowed-tools");
  await task.answer({ text: "Yes." });
  await expect(rows.last()).toHaveText("api/AGENTS.mdLoaded");
  expect(await violationsOn(page)).toEqual([]);
});
