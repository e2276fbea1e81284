import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { LIMITS } from "@/server/core/limits";
import type { Message, StandingMessage, Task } from "@/server/core/shapes";
import { acpAgents, subagent, updates } from "@/test/support/acp";
import { BareAgent, reading, replying } from "@/test/support/attached";
import { inTurn } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { previewOf } from "@/test/support/going-back";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (base_url) => ({
    workspace: "repo",
    providers: {
      test: { type: "openai-compatible", base_url: `${base_url}/v1` },
      small: { type: "openai-compatible", base_url, context_window: 10_000 },
    },
  }),
  files: { "repo/a.txt": "one\n" },
  moreAgents: acpAgents({ outside: ["exits"] }),
});

beforeAll(() => void new Folder(join(rig.folder, "repo")).commit());

const RULE = "Never touch the migrations.";

const stand = async (task: ScriptedTask, text = RULE, fields = {}) =>
  rig.ok<Message>("POST", await task.path("/messages"), { text, standing: true, ...fields });

const pathOf = ({ taskId, id }: Message) => `/tasks/${taskId}/messages/${id}`;

/** For each message in force on the task, the receipt of each task that it is for. */
async function inForce(task: ScriptedTask): Promise<Record<string, string[]>> {
  const items = await rig.list<StandingMessage>(await task.path("/standing"));
  const receiptsOf = ({ receipts }: StandingMessage) =>
    receipts.map(({ status, step }) => (step ? `${status} in ${step}` : String(status)));
  return Object.fromEntries(items.map((item) => [item.message.text, receiptsOf(item)]));
}

/** A task that asks a person, and so takes no step until the test answers. */
const waiting = () => rig.plan([{ calls: [ask("Go?")] }]);

/** A root that is blocked on its one child, which waits for an answer. */
async function pair(script: Parameters<typeof inTurn>[0] = []) {
  const child = waiting();
  const root = await rig.start(inTurn([child.spawn("sync"), ...script]));
  await child.question();
  return { root, child };
}

const go = { text: "Go." };

test("present, deep and later subagents read it once each, after a kill too, and no outcome repeats it", async () => {
  const deep = waiting();
  const child = rig.plan([{ calls: [deep.spawn("sync")] }]);
  const laterDeep = rig.plan();
  const later = rig.plan([{ calls: [laterDeep.spawn("sync")] }]);
  const root = await rig.start(inTurn([child.spawn("sync"), later.spawn("sync")]));
  await deep.question();
  const original = await stand(root);
  await stand(root, RULE, { id: original.id });
  await stand(child, "Only this branch.");
  expect(await inForce(deep)).toEqual({
    [RULE]: ["queued", "queued", "queued"],
    "Only this branch.": ["queued", "queued"],
  });
  await rig.restart();
  await deep.answer(go);

  const counts = async (text: string) =>
    Promise.all([root, child, deep, later, laterDeep].map(async (task) => (await task.last()).count(text)));
  expect(await counts(RULE)).toEqual([1, 1, 1, 1, 1]);
  // The root learns of the second from its child's outcome, as of anything that a person told that child.
  expect(await counts("Only this branch.")).toEqual([1, 1, 1, 0, 0]);
  expect((await laterDeep.request(1)).userText).toContain("standing message from Owner (a person)");
  expect(await inForce(root)).toEqual({ [RULE]: [2, 2, 2, 1, 1].map((step) => `delivered in ${step}`) });
});

test("external subagents get it as far as they take messages", async () => {
  const gate = rig.lab.gate();
  const outside = rig.plan(
    inTurn([updates([subagent("inner", "running")]), gate.call, updates([subagent("inner", "idle")])]),
  );
  const root = await rig.start(inTurn([ask("Go?"), outside.spawn("sync", { subagent_type: "outside" })]));
  await root.question();
  await stand(root);
  await root.answer(go);
  await gate.reached;
  await until("its own subagent", async () => (await inForce(root))[RULE]?.length === 3);
  expect([(await outside.request(1)).count(RULE), await inForce(root)]).toEqual([
    1,
    { [RULE]: ["delivered in 2", "delivered in 1", "null"] },
  ]);
  await root.control("cancel");

  const top = await new BareAgent(rig).register();
  const present = await new BareAgent(rig).register({ parentId: top.id });
  await stand(top.task);
  const later = await new BareAgent(rig).register({ parentId: present.id });
  for (const agent of [present, later]) {
    const mail = await agent.report([], "step");
    expect(mail.messages.map(({ text }) => text)).toEqual([RULE]);
    expect((await agent.report([reading(mail), replying("Noted.")], "step")).messages).toEqual([]);
  }
  expect(await inForce(top.task)).toEqual({ [RULE]: ["queued", "delivered in 1", "delivered in 1"] });

  await later.report([], "finish");
  await stand(top.task, "Use tabs.");
  const restarted = await new BareAgent(rig, later.task, "second").register({ parentId: present.id });
  expect((await restarted.report([], "step")).messages.map(({ text }) => text)).toEqual(["Use tabs."]);
});

test("a task that is continued or retried gets what it has missed, once", async () => {
  const gate = new Gate();
  const ended = rig.plan();
  const failing = rig.plan([async () => gate.pass().then(() => ({ refuse: { status: 400 } }))]);
  const root = await rig.start(inTurn([ended.spawn("sync"), failing.spawn("sync"), ask("Go?")]));
  await gate.reached;
  await stand(root);
  gate.open();
  await root.question();
  await stand(root, "Use tabs.");
  expect((await inForce(root))[RULE]).toEqual(["delivered in 3", "undelivered"]);

  await failing.control("retry");
  for (const text of ["More.", "Yet more."]) await ended.control("continue", { text }).then(() => ended.last());
  for (const request of [await ended.last(), await failing.last()])
    expect([request.count(RULE), request.count("Use tabs.")]).toEqual([1, 1]);

  await root.control("cancel");
  await root.reach("cancelled");
  await root.control("continue", { text: "Be brief.", standing: true });
  const last = await root.last();
  expect([RULE, "Use tabs.", "Be brief."].map((text) => last.count(text))).toEqual([1, 1, 1]);
  expect(Object.keys(await inForce(ended))).toEqual([RULE, "Use tabs.", "Be brief."]);
});

test("withdrawing the original takes its queued copies and stops later ones, read or not, and a copy goes alone", async () => {
  const later = rig.plan();
  const { root, child } = await pair([ask("More?"), later.spawn("sync")]);
  const unread = await stand(root, "Unread.");
  const read = await stand(root, "Read.");
  await stand(root, "Not for the child.");
  await rig.ok("DELETE", pathOf(unread));
  await rig.ok("DELETE", pathOf((await child.messages())[2] as Message));
  await child.answer(go);
  await root.question();
  expect(await child.receipts()).toEqual(["withdrawn", "delivered in 2", "withdrawn"]);

  expect(await rig.ok("DELETE", pathOf(read))).toMatchObject({ status: "delivered" });
  expect(await rig.refusal("DELETE", pathOf(read))).toBe("409 already_sent");
  await root.answer(go);
  await root.reach("completed");
  await child.control("continue", { text: "More." });
  expect((await child.last()).count("Not for the child.")).toBe(0);
  expect((await later.messages()).map(({ text }) => text)).toEqual(["Not for the child."]);
});

test("an outcome has the one that the child read, and that was withdrawn before its parent did", async () => {
  const child = rig.plan(inTurn([ask("Go?"), ask("More?")]));
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  await child.question();
  const original = await stand(root);
  await child.answer(go);
  await child.question();
  await rig.ok("DELETE", pathOf(original));
  await child.answer(go);
  expect((await root.last()).results).toEqual([expect.stringContaining(RULE)]);
});

test("an edit reaches every copy until one is sent, `now` interrupts the tree, and no copy waits for a turn's end", async () => {
  const call = rig.lab.gate();
  const child = rig.plan(inTurn([call.call, ask("Go?")]));
  const root = await rig.start(inTurn([child.spawn("async"), ask("Go?")]));
  await Promise.all([call.reached, root.question()]);
  const original = await stand(root, "Draft.", { when: "after_turn" });
  await rig.ok("PATCH", pathOf(original), { text: RULE });
  const [copy] = (await child.messages()) as [Message];
  expect(copy).toMatchObject({ text: RULE, when: "next_step", original: { id: original.id } });
  expect(await rig.refusal("PATCH", pathOf(copy), { text: "Else." })).toBe("400 invalid_input");
  const asAnswer = { messageId: original.id };
  expect(await rig.refusal("POST", `/questions/${(await root.question()).id}/answer`, asAnswer)).toBe(
    "400 invalid_input",
  );

  await rig.ok("PATCH", pathOf(original), { when: "now" });
  const request = await child.request(2);
  expect([request.count(RULE), request.count("Draft.")]).toEqual([1, 0]);
  expect(await rig.refusal("PATCH", pathOf(original), { text: "Else." })).toBe("409 already_sent");
  await root.control("cancel");
});

test("a parent's standing message reaches its subagent's tree, and survives compaction there", async () => {
  const gate = rig.lab.gate();
  const deep = rig.plan([{ calls: [noopCall] }, { calls: [noopCall], tokens: 9000 }, { text: "A summary." }]);
  const child = rig.plan(inTurn([gate.call, deep.spawn("sync")]));
  const steer = ["send_message_to_subagent", { task_id: child.key, message: RULE, standing: true }] as const;
  const root = await rig.start(
    [{ calls: [child.spawn("async")] }, async () => gate.reached.then(() => ({ calls: [[...steer]] }))],
    { model: "small:scripted" },
  );
  await root.request(3);
  gate.open();
  const last = await deep.last();
  expect([last.count("A summary."), last.count(RULE)]).toEqual([1, 1]);
  expect(last.userText).toContain("standing message from the agent worker");
});

test("a task has a limited number, and withdrawing one makes room", async () => {
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  await task.question();
  const first = await stand(task);
  for (let count = 1; count < LIMITS.standingMessages; count += 1) await stand(task);
  expect((await task.refused("messages", { text: RULE, standing: true }))?.code).toBe("limit_reached");
  await rig.ok("DELETE", pathOf(first));
  await stand(task);
  expect((await task.task()).standingCount).toBe(LIMITS.standingMessages);
});

test("a rewind keeps one and ends another, and a fork has those that are in force", async () => {
  const again = rig.plan();
  const inFork = rig.plan();
  const child = waiting();
  const done = { text: "Done." };
  const root = await rig.start([
    { calls: [child.spawn("sync")] },
    done,
    { calls: [again.spawn("sync")] },
    done,
    { calls: [inFork.spawn("sync")] },
  ]);
  await child.question();
  await stand(root);
  const dropped = await stand(root, "Use tabs.");
  await child.answer(go);
  await root.reach("completed");

  await root.control("rewind", { step: 1, forget: [dropped.id] });
  const counts = async (task: ScriptedTask) => task.last().then((last) => [last.count(RULE), last.count("Use tabs.")]);
  expect([await counts(root), await counts(again)]).toEqual([
    [1, 0],
    [1, 0],
  ]);
  expect(Object.keys(await inForce(root))).toEqual([RULE]);

  const fork = await rig.ok<Task>("POST", await root.path("/fork"), { step: 1 });
  expect([fork.standingCount, await counts(inFork)]).toEqual([1, [1, 0]]);
});

test("a copy that a rewind has dropped no longer shows as read", async () => {
  const { root, child } = await pair([ask("More?")]);
  await stand(root);
  await child.answer(go);
  await root.question();
  await child.control("rewind", { step: 1, forget: (await child.messages()).map(({ id }) => id) });
  expect([(await child.last()).count(RULE), await inForce(root)]).toEqual([
    0,
    { [RULE]: ["delivered in 2", "withdrawn"] },
  ]);
});

test("one whose request failed is still owed after rewinds and undos, and an ended one is retold as plain", async () => {
  const fails = { refuse: { status: 400 } };
  const task = await rig.start([{ text: "Done." }, fails, fails]);
  await task.reach("completed");
  for (const [verb, body, status] of [
    ["continue", { id: "rule", text: RULE, standing: true }, "failed"],
    ["rewind", { step: 1 }, "failed"],
    ["retry", {}, "completed"],
    ["rewind", { step: 1 }, "completed"],
    ["rewind", { undo: true }, "completed"],
  ] as const) {
    await task.control(verb, body);
    await task.reach(status);
  }
  expect([(await task.request(4)).count(RULE), (await task.task()).standingCount]).toEqual([1, 1]);

  // What the task has read is a copy, and to drop that ends the original.
  const forget = (await previewOf(task, 1)).kept.map(({ id }) => id);
  await task.control("rewind", { id: "drop", step: 1, forget });
  expect([(await task.last()).count(RULE), (await task.task()).standingCount]).toEqual([0, 0]);
  expect(await task.refused("rewind", { id: "drop", step: 2 })).toMatchObject({ code: "id_conflict" });

  await task.control("rewind", { step: 4 });
  await task.reach("completed");
  await task.control("rewind", { step: 1 });
  const last = await task.last();
  expect([last.count(RULE), last.count("standing message")]).toEqual([1, 0]);
});
