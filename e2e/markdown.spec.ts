import { Gate } from "@/test/support/gate";
import { noopCall } from "@/test/support/rig";
import { expect, test } from "./fixtures";

test("a reply that nests without end shows as it is, also while it streams", async ({ app, rig }) => {
  const gate = new Gate();
  const quotes = `${">".repeat(6000)} in quotes`;
  const lists = `${"- ".repeat(3000)}in lists\nand a second line`;
  const emphasis = `${"*a ".repeat(1000)}in emphasis${" a*".repeat(1000)}`;
  const code = `${"/*\n".repeat(6000)}in comments`;
  const task = await rig.start([
    ...[lists, emphasis, `\`\`\`rust\n${code}\n\`\`\``].map((text) => ({ text, calls: [noopCall] })),
    { text: [quotes, " to the end"], gate },
  ]);
  await gate.reached;
  await app.open(task);
  await expect(app.transcript.locator("[aria-busy=true]")).toHaveText(quotes);
  gate.open();
  for (const text of [lists, emphasis, code, `${quotes} to the end`]) await expect(app.transcript).toContainText(text);
  await expect(app.transcript.getByText("in lists")).toHaveCSS("white-space", "pre-wrap");
});

test("a long table of links and code is a table", async ({ app, rig }) => {
  const row = "| [PR #12](https://example.com/pull/12) | `{ ids: string[] }` | Lists the things of a user |\n";
  await app.open(await rig.start([{ text: `| Change | Type | Note |\n|-|-|-|\n${row.repeat(300)}` }]));
  await expect(app.transcript.locator("td a")).toHaveCount(300);
});
