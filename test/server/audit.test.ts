import { expect, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import { Gate } from "@/test/support/gate";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

const entries = async () => (await rig.list<AuditEntry>("/audit")).toReversed();

async function entriesOf(root: ScriptedTask): Promise<AuditEntry[]> {
  const id = await root.id();
  return (await entries()).filter(({ runId, action }) => runId === id && action !== "task.started");
}

const linesOf = async (root: ScriptedTask) =>
  (await entriesOf(root)).map(({ action, about, detail }) => [action, about, detail]);

test("an approval's entry names the call, how long it holds and the run, until the run is deleted", async () => {
  const write = (path: string) => ({ calls: [["write_file", { path, content: "Wombat" }] as [string, object]] });
  const child = rig.plan(["a.txt", "b.txt", "c.txt", "d.txt"].map(write));
  const root = await rig.start([{ calls: [child.spawn("sync")] }], { name: "Wombat run" });
  const answers = [
    { decision: "allow" },
    { decision: "deny", text: "Not that." },
    { decision: "allow", rule: "write_file(c.txt)", ruleScope: "run" },
    { decision: "allow", rule: "write_file(d.txt)" },
  ];
  for (const [index, answer] of answers.entries()) {
    await child.request(index + 1);
    await rig.ok("POST", `/questions/${(await child.question()).id}/answer`, answer);
  }
  await root.reach("completed");
  expect(await linesOf(root)).toEqual([
    ["call.allowed", "write_file: a.txt", "Once"],
    ["call.denied", "write_file: b.txt", "Not that."],
    ["call.allowed", "write_file: c.txt", "For the run: write_file(c.txt)"],
    ["call.allowed", "write_file: d.txt", "Always: write_file(d.txt)"],
  ]);
  expect((await entriesOf(root))[0]).toMatchObject({ taskId: await child.id(), run: "Wombat run" });

  await rig.ok("DELETE", await root.path());
  await rig.start([], { id: await root.id(), name: "Another run" });
  const left = await entriesOf(root);
  expect(left.map(({ action }) => action).slice(-2)).toEqual(["call.allowed", "run.deleted"]);
  expect(JSON.stringify(left)).not.toMatch(/Wombat|txt|Not that|Another/);
});

test("an entry names the message that was hurried or withdrawn, and the question that was answered", async () => {
  const author = await join(rig, "Author", "operator");
  const task = await rig.start([{ calls: [ask("Which colour?")] }]);
  const question = await task.question();
  const path = await task.path("/messages");
  await author.ok("POST", path, { id: "first", text: "Use the wombat.", when: "after_turn" });
  await rig.ok("PATCH", `${path}/first`, { when: "now" });
  await rig.ok("DELETE", `${path}/first`);
  await author.ok("POST", path, { id: "second", text: "Blue." });
  await author.ok("POST", `/questions/${question.id}/answer`, { messageId: "second" });
  await task.reach("completed");
  expect(await linesOf(task)).toEqual([
    ["message.sent", null, "Use the wombat."],
    ["message.edited", "From Author: Use the wombat.", "To be sent now"],
    ["message.withdrawn", "From Author: Use the wombat.", ""],
    ["message.sent", null, "Blue."],
    ["question.answered", "Which colour?", "Blue."],
  ]);
  await rig.ok("DELETE", await task.path());
  expect(JSON.stringify(await entriesOf(task))).not.toMatch(/wombat|colour|Blue/);
});

test("a change to a standing message is one entry, whatever its copies", async () => {
  const child = rig.plan([{ calls: [ask("Go?")] }]);
  const gate = new Gate();
  const root = await rig.start([{ calls: [child.spawn("async")] }, { gate }]);
  await Promise.all([gate.reached, child.question()]);
  const path = await root.path("/messages");
  await rig.ok("POST", path, { id: "rule", text: "Be brief.", standing: true });
  await rig.ok("PATCH", `${path}/rule`, { text: "Be very brief." });
  await rig.ok("DELETE", `${path}/rule`);
  expect(await linesOf(root)).toEqual([
    ["message.sent", null, "Be brief."],
    ["message.edited", null, "Be very brief."],
    ["message.withdrawn", "From Owner: Be very brief.", "A standing message"],
  ]);
  await root.control("cancel");
});

test("an entry keeps the email address of its time, also after its account is removed", async () => {
  const member = await join(rig, "Mover", "owner");
  await member.start();
  // The second save changes nothing, and so gets no entry.
  await member.ok("PATCH", "/me", { name: "Mover", email: "moved@example.com" });
  await member.ok("PATCH", "/me", { name: "Mover", email: "moved@example.com" });
  await member.start();
  await member.withNewToken();
  await member.ok("DELETE", `/people/${member.id}`);
  const theirs = (await entries()).filter(({ by }) => by.id === member.id);
  expect(theirs.map(({ action, email }) => `${action} ${email}`)).toEqual([
    "person.joined mover@example.com",
    "task.started mover@example.com",
    "person.changed mover@example.com",
    "task.started moved@example.com",
    "token.made moved@example.com",
    "person.removed moved@example.com",
  ]);
  expect((await entries()).find(({ by }) => by.id === "owner")?.email).toBeNull();
});
