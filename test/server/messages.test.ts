import { expect, test } from "vitest";
import { Gate, until } from "@/test/support/gate";
import { ask, noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

test("a receipt goes from queued to sent to delivered, each only when true", async () => {
  const tool = rig.lab.gate();
  const reply = new Gate();
  const task = await rig.start([{ calls: [tool.call] }, { gate: reply }]);
  await tool.reached;
  await task.send("Only packages/api.");
  expect(await task.receipts()).toEqual(["queued"]);
  tool.open();
  await reply.reached;
  expect(await task.receipts()).toEqual(["sent in 2"]);
  reply.open();
  expect((await task.last()).items.at(-1)).toEqual({
    kind: "user",
    text: "[Tiller: message from Owner (a person)]\nOnly packages/api.",
  });
  expect(await task.receipts()).toEqual(["delivered in 2"]);
});

test("no task completes with unread mail, however close to its end the message comes", async () => {
  const tasks = await Promise.all(
    Array.from({ length: 20 }, () => rig.start(() => ({ text: ["a", "b", "c"], chunkDelayMs: 3 }))),
  );
  for (const task of tasks) {
    const reply = await rig.api("POST", await task.path("/messages"), { text: "One more thing." });
    const accepted = reply.status === 202;
    expect((await task.last()).count("One more thing.")).toBe(accepted ? 1 : 0);
    expect((await task.messages()).map(({ status }) => status)).toEqual(accepted ? ["delivered"] : []);
    expect(reply.body.error?.status).toBe(accepted ? undefined : "completed");
  }
});

test("a message during the last reply earns one more step", async () => {
  const gate = new Gate();
  const task = await rig.start([{ text: "Draft.", gate }, { text: "Final." }]);
  await gate.reached;
  await task.send("Add a summary.");
  gate.open();
  expect((await task.reach("completed")).result).toBe("Final.");
  expect(await rig.refusal("POST", await task.path("/messages"), { text: "Late." })).toBe("409 task_finished");
});

test("now aborts the request, and keeps the text so far but no half-made call", async () => {
  const gate = new Gate();
  const never = rig.lab.gate();
  const task = await rig.start([{ text: ["So far, ", "and more"], gate, calls: [never.call] }]);
  await rig.watchDraft(task, "So far, ");
  await task.send("Stop there.", "now");
  expect((await task.last()).items.slice(1)).toEqual([
    { kind: "assistant", text: "So far, " },
    { kind: "user", text: expect.stringContaining("Stop there.") },
  ]);
  await until("the abort", () => task.requests[0]?.aborted);
  expect(never.arrivals).toBe(0);
});

test("now keeps finished results, and says which call it cut short", async () => {
  const quick = rig.lab.gate("Found three.");
  const stuck = rig.lab.gate();
  quick.open();
  const task = await rig.start([{ calls: [stuck.call, quick.call] }]);
  await stuck.reached;
  await until("the first result", async () => (await task.events()).some(({ type }) => type === "call.finished"));
  const message = await task.send("Enough.");
  await rig.ok("PATCH", await task.path(`/messages/${message.id}`), { when: "now" });
  expect((await task.last()).results).toEqual([expect.stringMatching(/Interrupted.*may or may not/), "Found three."]);
});

test("now leaves a question open, and waits behind it", async () => {
  const task = await rig.start([{ calls: [ask("Which?")] }]);
  await task.question();
  await task.send("Hurry.", "now");
  expect((await task.waitsWith(/Asks you/)).queuedMessages).toBe(1);
  expect((await task.events()).map(({ type }) => type)).not.toContain("call.finished");
  await task.answer({ text: "That one." });
  const last = await task.last();
  expect([last.results[0], last.count("Hurry.")]).toEqual([expect.stringContaining("That one."), 1]);
});

test("after_turn waits for the children too", async () => {
  const tool = rig.lab.gate();
  const child = rig.plan([{ calls: [tool.call] }]);
  const parent = await rig.start([{ calls: [child.spawn("async")] }]);
  await parent.waitsWith(/Waiting on 1/);
  await parent.send("Then write notes.", "after_turn");
  tool.open();
  await parent.reach("completed");
  expect(parent.requests.map((request) => request.count("Then write notes."))).toEqual([0, 0, 0, 1]);
});

test("only a queued message can be edited or withdrawn, and its id still means the first text", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }]);
  await tool.reached;
  const path = await task.path("/messages");
  await rig.ok("POST", path, { id: "a", text: "Use tabs." });
  await rig.ok("POST", path, { id: "b", text: "Delete it all." });
  expect(await rig.ok("PATCH", `${path}/a`, { text: "Use spaces." })).toMatchObject({
    text: "Use spaces.",
    status: "queued",
  });
  expect(await rig.ok("DELETE", `${path}/b`)).toMatchObject({ status: "withdrawn" });
  tool.open();
  const last = await task.last();
  expect(["Use spaces.", "Use tabs.", "Delete it all."].map((text) => last.count(text))).toEqual([1, 0, 0]);
  expect(await rig.api("POST", path, { id: "a", text: "Use tabs." })).toMatchObject({
    status: 200,
    body: { status: "delivered" },
  });
  expect(await rig.refusal("POST", path, { id: "a", text: "Use spaces." })).toBe("409 id_conflict");
  expect(await rig.refusal("PATCH", `${path}/a`, { text: "Again." })).toBe("409 already_sent");
  expect(await rig.refusal("DELETE", `${path}/missing`)).toBe("404 not_found");
});

test("a sender can wait for the final receipt, or until their time is up", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }]);
  await tool.reached;
  expect(await rig.ok("POST", await task.path("/messages?wait=0.05"), { text: "One." })).toMatchObject({
    status: "queued",
  });
  const waiting = rig.ok("POST", await task.path("/messages?wait=50"), { text: "Two." });
  await until("both messages", async () => (await task.messages()).length === 2);
  await task.control("cancel");
  expect(await waiting).toMatchObject({ status: "undelivered", reason: expect.stringContaining("cancelled") });
});

test("a task's id is used once", async () => {
  const body = { id: "nightly-1", agent: "worker", prompt: rig.plan().prompt };
  const replies = await Promise.all([1, 2, 3].map(() => rig.api("POST", "/tasks", body)));
  expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 200, 201]);
  expect(await rig.refusal("POST", "/tasks", { ...body, prompt: "Other." })).toBe("409 id_conflict");
});

test("unusual text reaches the model and comes back whole", async () => {
  const text = "  nul\0 \u2028 \u202Ertl \u001B[31m <b>'; DROP TABLE Task;-- 👩‍💻\r\n";
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }]);
  await tool.reached;
  await task.send(text);
  await task.send("half \uD83D");
  tool.open();
  expect((await task.last()).count(text)).toBe(1);
  expect((await task.messages()).map((message) => message.text)).toEqual([text, "half \uD83D"]);
});

test("a task holds 1,000 queued messages, delivers them in order, and refuses the next", async () => {
  const task = await rig.start([{ calls: [ask("Ready?"), noopCall] }]);
  await task.question();
  const texts = Array.from({ length: 1000 }, (_, index) => `<${index}>`);
  for (const text of texts) await task.send(text);
  const { body } = await rig.api("POST", await task.path("/messages"), { text: "One too many." });
  expect(body.error).toMatchObject({
    code: "limit_reached",
    message: expect.stringContaining("1,000 queued messages"),
  });
  await task.answer({ text: "Yes." });
  expect((await task.last()).userText.match(/<\d+>/g)).toEqual(texts);
  expect(new Set(await task.receipts())).toEqual(new Set(["delivered in 2"]));
  expect((await rig.api("GET", await task.path("/transcript"))).status).toBe(200);
});
