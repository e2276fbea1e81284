import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

async function exported(task: ScriptedTask, format = "markdown"): Promise<string> {
  await task.reach("completed");
  const url = `${rig.server.url}/api${await task.path(`/export?format=${format}`)}`;
  return (await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
}

test("replies that would stall the parser are exported at once, as they are", async () => {
  const texts = [`${">".repeat(6000)}a`, `${"- ".repeat(3000)}a`, `${"*".repeat(3000)}a${"*".repeat(3000)}`];
  const task = await rig.start([...texts.map((text) => ({ text, calls: [noopCall] })), { text: "**Done.**" }]);
  await task.reach("completed");
  const start = performance.now();
  const markdown = await exported(task);
  expect(performance.now() - start).toBeLessThan(5000);
  for (const text of texts) expect(markdown).toContain(`\`\`\`text\n${text}\n\`\`\``);
  expect(markdown).toContain("\n**Done.**\n");
});

test("controls are plain text in the Markdown, and escaped in the JSON", async () => {
  const odd = "a\u001B[2Jb\u202Ec\u009Bd\0";
  const task = rig.plan([{ text: `${odd} &#x202E; <\u001B[0mscript>`, reasoning: "``\u001B[0m`\n# Out" }]);
  await rig.ok("POST", "/tasks", { agent: "worker", prompt: `${task.prompt} ${odd}` });
  const markdown = await exported(task);
  const json = await exported(task, "json");
  for (const control of ["\u001B", "\u202E", "\u009B", "\0"]) expect(markdown + json).not.toContain(control);
  expect(markdown).toMatch(/^# .* a\uFFFD\\\[2Jb\uFFFDc\uFFFDd\uFFFD\n/);
  expect(markdown).toContain("\\<script>");
  expect(markdown).toContain("````text\n```\n# Out\n````");
  expect(JSON.parse(json)).toMatchObject({ tasks: [{ prompt: `${task.prompt} ${odd}` }] });
});

test("it names who withdrew or hurried a message, and says which one became an answer", async () => {
  const bo = await join(rig, "Bo", "owner");
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }, { calls: [ask("Which?")] }]);
  await tool.reached;
  const withdrawn = await task.send("One.");
  const hurried = await task.send("Two.");
  await bo.ok("DELETE", await task.path(`/messages/${withdrawn.id}`));
  await bo.ok("PATCH", await task.path(`/messages/${hurried.id}`), { when: "now" });
  const question = await task.question();
  const answer = await task.send("Three.", "after_turn");
  await rig.ok("POST", `/questions/${question.id}/answer`, { messageId: answer.id });
  const markdown = await exported(task);
  expect(markdown).toMatch(/Message from \w+, withdrawn by Bo\*\*\s+```text\nOne\./);
  expect(markdown).toMatch(/Message from \w+, sent now by Bo, delivered in step 2\*\*\s+```text\nTwo\./);
  expect(markdown).toMatch(/Message from \w+, used as the answer to a question\*\*\s+```text\nThree\./);
});

test("a result that a later reply followed is marked as one", async () => {
  const gate = new Gate();
  const task = await rig.start([{ text: "The report.", gate }, { text: "Noted." }]);
  await gate.reached;
  await task.send("Thanks.");
  gate.open();
  expect(await exported(task)).toMatch(/\*\*An earlier result[^\n]*\n\nThe report\.\n[^]*Step 2[^]*\n\nNoted\./);
});
