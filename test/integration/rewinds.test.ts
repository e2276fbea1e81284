import { expect, test } from "vitest";
import type { SentRequest } from "@/server/core/reports";
import { inTurn, read, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import { addedTo, goingBack, MODELS, previewOf, providersAt } from "@/test/support/going-back";
import type { Reply } from "@/test/support/model";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  worker: { retry_initial_delay: 600 },
  config: (url) => ({ providers: providersAt(url), permissions: { allow: ["lab__work", "write_file"] } }),
});
const { rewind, scriptNext } = goingBack(rig);

const step = { calls: [noopCall] };
const refused: Reply = { refuse: { status: 401 } };
const undo = { undo: true };

/** It was told "First word", answered "Blue", and told "Last word", all after step 2's request. It ends at step 4. */
async function talkedTo(fields: object = {}, lastTurns: Reply[] = [{ text: "Old result." }]): Promise<ScriptedTask> {
  const held = rig.lab.gate();
  const task = await rig.start(
    [
      { reasoning: "One.", ...step },
      { reasoning: "Two.", calls: [held.call] },
      { reasoning: "Three.", calls: [ask("Colour?")], tokens: 15_000 },
      ...lastTurns,
    ],
    fields,
  );
  await held.reached;
  await task.send("First word");
  held.open();
  await task.question();
  await task.send("Last word");
  await task.answer({ text: "Blue" });
  await task.reach("completed");
  return task;
}

test.each(MODELS)("%s gets the step's own request again, and then all that was said since, once", async (model) => {
  const task = await talkedTo({ model });
  const [second, third, fourth] = await Promise.all([task.request(2), task.request(3), task.request(4)]);
  const shown = await task.get<SentRequest>("/requests/4");
  expect(await previewOf(task, 2)).toMatchObject({
    steps: [{ from: 2, to: 4 }],
    kept: [{ text: "First word" }, { text: "Last word" }, { text: "Blue", question: "Colour?" }],
    lasting: [{ kind: "mcp", tool: "lab__work", step: 2 }],
  });

  const again = await rewind(task, { step: 2, text: "New word" }, [{ reasoning: "Five.", ...step }]);
  expect(addedTo(second, again)).toMatch(/^\[Tiller[^]*lab__work[^]*First word[^]*Last word[^]*Blue[^]*New word$/);
  expect(await task.reach("completed")).toMatchObject({ step: 6, undoneSteps: [{ from: 2, to: 4 }] });
  expect(await task.receipts()).toEqual(["delivered in 3", "delivered in 4", "delivered in 5"]);

  // A step of a rewind, and then a step that is undone.
  expect(addedTo(again, await rewind(task, { step: 5 }))).not.toMatch(/word|Blue/);
  await task.reach("completed");
  expect(addedTo(third, await rewind(task, { step: 3 }))).toMatch(/^(?![^]*First)[^]*Last word[^]*Blue[^]*New word$/);
  const last = await task.last();
  expect(["First word", "Last word", "Blue", "New word"].map((text) => last.count(text))).toEqual([1, 1, 1, 1]);
  expect(await task.get("/requests/4")).toEqual(shown);
  expect((await task.get<SentRequest>("/requests/5")).parts.at(-1)?.text).toBe(again.texts("user").at(-1));

  const [other = ""] = MODELS.filter((each) => each !== model);
  const changed = await rewind(task, { step: 4, model: other });
  expect([changed.texts("reasoning"), changed.results]).toEqual([[], fourth.results]);
  await task.reach("completed");
  expect(await task.control("rewind", undo)).toMatchObject({ model });
  await task.reach("completed");
  await task.control("continue", { text: "More." });
  addedTo(last, await task.last());
});

test("a summary has what a rewind kept, once, and never what it dropped", async () => {
  const task = await talkedTo({ model: "small:scripted" }, [{ text: "Old summary." }, {}]);
  const [second, summarised] = await Promise.all([task.request(2), task.request(5)]);
  expect(addedTo(summarised, await rewind(task, { step: 4 }))).not.toContain("word");
  await task.reach("completed");

  const [first, , answer] = (await previewOf(task, 2)).kept;
  expect(await task.refused("rewind", { step: 2, forget: ["unknown"] })).toMatchObject({ code: "invalid_input" });
  const turns = [{ ...step, tokens: 15_000 }, { text: "New summary." }];
  const again = await rewind(task, { step: 2, forget: [first?.id, answer?.id] }, turns);
  expect(addedTo(second, again)).toContain("Last word");
  const last = await task.last();
  const texts = ["First word", "Blue", "Old summary", "Last word", "New summary"];
  expect(texts.map((text) => last.count(text))).toEqual([0, 0, 0, 1, 1]);
  expect(task.requests.at(-2)?.userText).not.toMatch(/First word|Blue/);
});

test("a rewind to a model with a smaller window summarises first, and retells nothing twice", async () => {
  const task = await talkedTo({}, [{}, { calls: [ask("Size?")] }]);
  await task.control("continue", { text: "Later word" });
  await task.answer({ text: "Large" });
  await task.reach("completed");
  const summary = await rewind(task, { step: 4, model: "small:scripted" }, [{ text: "A summary." }]);
  expect(summary.system).toContain("You summarise");
  const last = await task.last();
  const texts = ["A summary.", "First word", "Last word", "Later word", "Large"];
  expect(texts.map((text) => last.count(text))).toEqual([1, 1, 1, 1, 1]);
});

const BUSY: Record<string, [Reply | (() => Reply), (task: ScriptedTask) => Promise<unknown>]> = {
  streams: [{ text: ["Half ", "of it"], gate: new Gate() }, (task) => rig.watchDraft(task, "Half ")],
  "backs off": [{ refuse: { status: 500 } }, (task) => task.waitsWith(/Will retry/)],
  "asks for an approval": [() => ({ calls: [rig.lab.deploy().call] }), (task) => task.question()],
  "asks a question": [{ calls: [ask("Go?")] }, (task) => task.question()],
  "is paused": [{ calls: [ask("Go?")] }, (task) => task.question().then(() => task.control("pause"))],
  "wraps up": [{ calls: [ask("Go?")] }, (task) => task.question().then(() => task.control("wrap-up"))],
};

test.each(Object.entries(BUSY))("a task that %s is rewound, and keeps its queue", async (_, [turn, ready]) => {
  const task = await rig.start([step, turn]);
  await ready(task);
  await task.send("Afterwards", "after_turn");
  const again = await rewind(task, { step: 1 }, [step]);
  expect(addedTo(await task.request(1), again)).not.toMatch(/<|Afterwards|Half|Wrap up/);
  expect([(await task.last()).count("Afterwards"), await task.receipts()]).toEqual([1, ["delivered in 5"]]);
  expect((await task.questions()).filter(({ status }) => status !== "cancelled")).toEqual([]);
});

test("what a failure left undelivered is sent again by a rewind, and by a retry or a rewind after an undo", async () => {
  const task = await rig.start([{ calls: [ask("Go?")] }, refused]);
  await task.question();
  await task.send("Unread");
  await task.answer({ text: "Yes" });
  const { error } = await task.reach("failed");
  for (const number of [1, 2]) {
    expect((await rewind(task, { step: 2 })).count("Unread"), `rewind ${number}`).toBe(1);
    await task.reach("completed");
    await task.control("rewind", undo);
    expect(await task.reach("failed")).toMatchObject({ error });
  }
  await task.control("retry");
  expect((await task.last()).count("Unread")).toBe(1);
  expect(await task.receipts()).toEqual(["undelivered in 2", "delivered in 3", "delivered in 4", "delivered in 5"]);
});

test("an undo puts a task back as it stood, and undoing that redoes the rewind", async () => {
  const task = await rig.start([step, { text: "Old result." }]);
  await task.reach("completed");
  expect(await task.refused("rewind", undo)).toMatchObject({ code: "invalid_input" });
  scriptNext(task, [{ text: "New result." }]);
  const body = { id: "once", step: 2, text: "Try again" };
  await Promise.all([1, 2, 3].map(() => task.control("rewind", body)));
  expect(await task.reach("completed")).toMatchObject({ result: "New result.", step: 3 });
  expect(await previewOf(task, "undo")).toMatchObject({ kept: [], dropped: [{ text: "Try again" }] });
  for (const [result, from] of [
    ["Old result.", 3],
    ["New result.", 2],
    ["Old result.", 3],
  ] as const) {
    await task.control("rewind", undo);
    expect(await task.reach("completed")).toMatchObject({ result, undoneSteps: [{ from, to: from }], step: 3 });
  }

  // The model has not replied to the rewind's text when the undo drops it, so the redo has to send it again.
  await rewind(task, { step: 1, text: "Unanswered" }, [{ gate: new Gate() }]);
  await task.control("rewind", undo);
  await task.reach("completed");
  expect((await rewind(task, undo, [{ gate: new Gate() }])).count("Unanswered")).toBe(1);

  await task.control("cancel", { reason: "Enough" });
  await task.reach("cancelled");
  expect((await rewind(task, { step: 1 })).count("Unanswered")).toBe(1);
  await task.reach("completed");
  await task.control("rewind", undo);
  await task.reach("cancelled");
  expect((await task.events()).findLast(({ type }) => type === "cancel.requested")).toMatchObject({ reason: "Enough" });
});

test("an undo that names its rewind takes back that one or none", async () => {
  const task = await rig.start([step, { text: "Old result." }]);
  await task.reach("completed");
  for (const id of ["first", "second"]) {
    await rewind(task, { id, step: 2 }, [{ text: `The ${id} result.` }]);
    await task.reach("completed");
  }
  expect(await previewOf(task, "undo")).toMatchObject({ undoes: "second" });
  const codeOf = async (body: object) => (await task.refused("rewind", body))?.code;
  expect(await codeOf({ ...undo, undoes: "first" })).toBe("conflict");
  expect(await codeOf({ ...undo, undoes: "third" })).toBe("invalid_input");
  expect(await codeOf({ step: 1, undoes: "second" })).toBe("invalid_input");

  const codes = await Promise.all(["a", "b"].map((id) => codeOf({ ...undo, id, undoes: "second" })));
  expect(new Set(codes)).toEqual(new Set(["conflict", undefined]));
  const id = codes[0] ? "b" : "a";
  await task.reach("completed");
  expect(await codeOf({ ...undo, id, undoes: "second" })).toBeUndefined();
  expect(await codeOf({ ...undo, id, undoes: "first" })).toBe("id_conflict");
  expect(await codeOf({ ...undo, undoes: "second" })).toBe("conflict");
  expect(await task.task()).toMatchObject({ status: "completed", result: "The first result." });
});

test("a rewind resumes a paused tree, and its undo pauses it again and gives back a dropped message", async () => {
  const held = rig.lab.gate();
  const child = rig.plan([{ calls: [held.call] }]);
  const task = await rig.start(inTurn([child.spawn("async"), ask("Go?")]));
  await Promise.all([task.question(), held.reached]);
  await task.control("pause");
  await task.send("Kept");
  const { id } = await task.send("Dropped");
  await task.control("messages", { id: "rule", text: "Ended", standing: true });
  const again = await rewind(task, { step: 2, forget: [id, "rule"] }, inTurn([ask("Now?")]));
  expect([again.count("Kept"), again.count("Dropped"), (await child.task()).status]).toEqual([1, 0, "running"]);
  await task.question();
  await task.control("rewind", undo);
  await task.reach("paused");
  held.open();
  await child.reach("paused");
  await task.control("resume");
  const last = await task.last();
  expect([last.count("Kept"), last.count("Dropped"), last.count("Ended"), last.results.at(-1)]).toEqual([
    1,
    1,
    1,
    expect.stringContaining("rewound"),
  ]);
});

test("what write_file takes for known goes back with the history", async () => {
  rig.write("notes.txt", "a person's\n");
  const task = await rig.start(inTurn([noopCall, read("notes.txt"), noopCall]));
  await task.reach("completed");
  for (const [number, result] of [
    [2, /read/i],
    [4, /^Changed/],
  ] as const) {
    await rewind(task, { step: number }, inTurn([write("notes.txt", "the agent's\n")]));
    expect((await task.last()).results.at(-1)).toMatch(result);
  }
});

test("undone subagents stop, free their names and announce nothing, until the rewind is undone", async () => {
  const grandchild = rig.plan([{ gate: new Gate() }]);
  const live = rig.plan(inTurn([grandchild.spawn("sync")]));
  const ended = rig.plan([{ text: "Ended report" }]);
  const task = await rig.start(inTurn([noopCall, ended.spawn("sync"), live.spawn("sync", { name: "helper" })]));
  await grandchild.request(1);
  expect((await previewOf(task, 2)).subagents.map(({ live: isLive }) => isLive)).toEqual([false, true, true]);

  const namesake = rig.plan([{ text: "Namesake's report" }]);
  await rewind(task, { step: 2 }, inTurn([namesake.spawn("sync", { name: "helper" })]));
  const last = await task.last();
  expect([last.count("Namesake's report"), last.count("Ended report"), last.count("cancelled")]).toEqual([1, 0, 0]);
  const states = async () =>
    Promise.all([ended, live, grandchild, namesake].map(async (each) => (await each.task()).undone));
  expect(await states()).toEqual([true, true, true, false]);
  await grandchild.reach("cancelled");

  await rewind(task, undo, inTurn([["check_task", { task_id: "helper" }]]));
  const back = await task.last();
  expect(await states()).toEqual([false, false, false, true]);
  expect([back.count("Ended report"), back.count("Namesake's")]).toEqual([1, 0]);
  expect(back.userText).toMatch(new RegExp(`${await live.id()} \\(helper\\) was cancelled`));
  expect(back.results.at(-1)).toContain(await live.id());
});

test("a parent hears again what surviving subagents said, and hears of a subagent's own rewind", async () => {
  const gate = new Gate();
  const reporter = rig.plan([{ text: "First report", gate }]);
  const asker = rig.plan([() => gate.pass().then(() => ({ calls: [ask("Which port?")] }))]);
  const first = rig.lab.gate();
  const second = rig.lab.gate();
  const spawns = [reporter.spawn("async"), asker.spawn("async")];
  const task = await rig.start([{ calls: spawns }, ...inTurn([first.call, second.call])]);
  await first.reached;
  gate.open();
  const [{ id }] = await Promise.all([asker.question("parent"), reporter.reach("completed")]);
  first.open();
  await second.reached;

  const third = rig.lab.gate();
  const again = await rewind(
    task,
    { step: 2 },
    inTurn([["answer_subagent", { task_id: asker.key, question_id: id, answer: "8080" }], third.call]),
  );
  expect([again.count("First report"), again.count("Which port?"), again.count("no answer")]).toEqual([1, 1, 0]);
  expect((await asker.last()).results[0]).toContain("8080");

  await rewind(reporter, { step: 1, text: "Look again" }, [{ text: "Second report" }]);
  await reporter.reach("completed");
  third.open();
  expect((await task.last()).userText).toMatch(/rewound it to its step 1[^]*Look again[^]*Second report/);
});

test("a subagent that a limit held asks again, once a rewind and its undo have closed the question", async () => {
  const gate = new Gate();
  const child = rig.plan([{ ...step, tokens: 5000, gate }]);
  const task = await rig.start([{ calls: [child.spawn("async")] }], { limits: { maxTokens: 1000 } });
  await task.waitsWith(/subagent/);
  gate.open();
  await task.question();
  await task.control("rewind", { step: 2 });
  await task.question();
  await task.control("rewind", undo);
  await task.answer({ limits: { maxTokens: 100_000 } });
  await task.reach("completed");
});
