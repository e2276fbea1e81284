import { beforeAll, expect, test } from "vitest";
import { BACKLOG_PAGE, type ReadMark } from "@/server/core/attention";
import type { Glance } from "@/server/core/frames";
import type { Overview } from "@/server/core/reports";
import type { Task } from "@/server/core/shapes";
import { Gate, until } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { builtInOwner, join, type Person } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();
const owner = builtInOwner(rig);
let operator: Person;
let viewer: Person;

beforeAll(async () => {
  operator = await join(rig, "Operator", "operator");
  viewer = await join(rig, "Viewer", "viewer");
});

const NO_CREDIT = { refuse: { status: 402, message: "The account is out of credit." } };

/** With none of the latest runs, it has only what is live or waits for the person. */
const waitingFor = (person: Person) => person.ok<Overview>("GET", "/overview?runs=0");

async function whoHasYetToRead(task: ScriptedTask): Promise<string[]> {
  const id = await task.id();
  const names = [];
  for (const person of [owner, operator, viewer]) {
    const { tasks, read } = await waitingFor(person);
    const hasRead = read.some(({ taskId, endedAt }) => taskId === id && endedAt);
    if (tasks.some((each) => each.id === id && each.endingToRead) && !hasRead) names.push(person.name);
  }
  return names;
}

const markOf = ({ id, endingToRead }: Task, step = 0): ReadMark => ({
  taskId: id,
  step,
  endedAt: endingToRead?.at ?? null,
});

test("an ending is unread for each person until they read it, also after a restart, and the next ending is again", async () => {
  const task = await rig.start();
  const first = await task.reach("completed");
  expect(await whoHasYetToRead(task)).toEqual(["Owner", "Operator", "Viewer"]);
  await viewer.ok("POST", "/read", { marks: [markOf(first)] });
  await rig.restart();
  expect(await whoHasYetToRead(task)).toEqual(["Owner", "Operator"]);

  await task.control("continue", { text: "More." });
  await task.request(2);
  await task.reach("completed");
  // A page that is behind has seen only the first ending.
  await operator.ok("POST", "/read", { marks: [markOf(first)] });
  expect(await whoHasYetToRead(task)).toEqual(["Owner", "Operator", "Viewer"]);

  await task.control("archive");
  await task.control("unarchive");
  expect(await whoHasYetToRead(task)).toEqual([]);
});

test("a cancel is no news to who gave it, a subagent's end is its parent's, and a newcomer starts with nothing", async () => {
  const child = rig.plan();
  const root = await rig.start([{ calls: [child.spawn("sync")] }, { calls: [ask("Well?")] }]);
  await root.question();
  await operator.ok("POST", await root.path("/cancel"), {});
  await root.reach("cancelled");
  expect([await whoHasYetToRead(root), await whoHasYetToRead(child)]).toEqual([["Owner", "Viewer"], []]);
  expect((await waitingFor(await join(rig, "Newcomer", "viewer"))).tasks).toEqual([]);

  await child.control("continue", { text: "Once more." });
  await child.request(2);
  await child.reach("completed");
  expect(await whoHasYetToRead(child)).toEqual(["Owner", "Operator", "Viewer"]);
});

test("where someone left off never goes back, reaches only their own pages, and tells nothing of a private run", async () => {
  const task = await (await rig.start()).reach("completed");
  const hidden = await (await operator.start([], { private: true })).reach("completed");
  const [own, other] = await Promise.all([viewer.connect(), operator.connect()]);
  const heard: string[] = [];
  own.socket.on("read", ({ marks }) => heard.push(`own ${marks[0]?.step}`));
  other.socket.on("read", ({ marks }) => heard.push(`other ${marks[0]?.step}`));
  for (const step of [7, 3])
    await viewer.ok("POST", "/read", {
      marks: [markOf(task, step), markOf(hidden, step), { ...markOf(task), taskId: "none" }],
    });
  await operator.ok("POST", "/read", { marks: [markOf(task, 1)] });
  await until("the frames", () => heard.length >= 3);
  expect(heard.toSorted()).toEqual(["other 1", "own 3", "own 7"]);

  const { tasks, read } = await viewer.ok<Overview>("GET", `/overview?tasks=${task.id},${hidden.id}`);
  expect(read.find(({ taskId }) => taskId === task.id)).toEqual(markOf(task, 7));
  expect(JSON.stringify([tasks, read])).not.toContain(hidden.id);
});

test("a failed run waits for everyone until it is dismissed, and again if it fails again", async () => {
  const task = await rig.start([NO_CREDIT, NO_CREDIT]);
  const failed = await task.reach("failed");
  const failure = async () => (await waitingFor(viewer)).tasks.find(({ id }) => id === failed.id)?.openFailure;
  await viewer.ok("POST", "/read", { marks: [markOf(failed)] });
  expect(await failure()).toContain("out of credit");
  await task.control("dismiss");
  expect([(await task.control("dismiss")).status, await failure()]).toEqual(["failed", undefined]);

  await task.control("retry");
  await task.request(2);
  await task.reach("failed");
  expect(await failure()).toContain("out of credit");
  await task.control("retry");
  await task.reach("completed");
  expect([await failure(), (await task.refused("dismiss"))?.code]).toEqual([null, "conflict"]);
});

test("a subagent's failure goes into the archive with its run, and to retry it restores the run", async () => {
  const child = rig.plan([{ text: "Done." }, NO_CREDIT, NO_CREDIT]);
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  await root.reach("completed");
  await child.control("continue", { text: "More." });
  const { id } = await child.reach("failed");
  const waits = async () => (await waitingFor(viewer)).tasks.some((task) => task.id === id);
  expect(await waits()).toBe(true);
  await root.control("archive");
  expect(await waits()).toBe(false);

  await child.control("retry");
  await child.request(3);
  await child.reach("failed");
  expect([await waits(), (await root.task()).archived]).toEqual([true, false]);
  await child.control("dismiss");
});

test("a card's plan and receipt go back with a rewind, and a finished plan goes when the task is continued", async () => {
  const planTo = (status: string): ScriptedCall => ["update_plan", { entries: [{ text: "Mend", status }] }];
  const task = await rig.start([
    { calls: [planTo("in_progress")] },
    { calls: [planTo("completed")] },
    { text: "Done." },
    { calls: [ask("Well?")] },
    { text: ["Again ", "then."], gate: new Gate() },
  ]);
  const { id } = await task.reach("completed");
  let card: Glance | undefined;
  const { socket } = await viewer.connect();
  socket.on("glances", (frame) => (card = frame.glances[id])).emit("glance", [id]);
  await task.control("continue", { text: "More." });
  const message = await until("the receipt", () => card?.message?.status === "delivered" && card.message);
  expect(card?.plan).toBeNull();

  await task.control("rewind", { step: 2, forget: [message.id] });
  await until("the new words", () => card?.words === "Again");
  expect(card).toMatchObject({ plan: { done: 0, total: 1, current: "Mend" }, message: null });
  await task.control("cancel");
  await task.reach("cancelled");
});

test("a card has the plan, the running call, the streaming words and the receipt, and none of a private run", async () => {
  const gate = new Gate();
  const entries = [
    { text: "Look", status: "completed" },
    { text: "Mend", status: "in_progress" },
  ];
  const task = await operator.start(
    [
      { calls: [["update_plan", { entries }]] },
      { text: ["So **far** ", "and on."], calls: [noopCall], gate },
      { calls: [ask("Well?")] },
    ],
    { private: true },
  );
  const id = await task.id();
  const glances = new Map<Person, Glance | undefined>();
  for (const person of [viewer, operator]) {
    const { socket } = await person.connect();
    socket.on("glances", (frame) => glances.set(person, frame.glances[id]));
    socket.emit("glance", [id]);
  }
  const card = () => glances.get(operator);
  await expect.poll(card, { timeout: 20_000 }).toMatchObject({
    words: "So far",
    streaming: true,
    plan: { done: 1, total: 2, current: "Mend" },
  });
  await task.send("Mind the tests.");
  await until("the queued receipt", () => card()?.message?.status === "queued");
  gate.open();
  await until("the delivered receipt", () => card()?.message?.status === "delivered");
  expect([card()?.message?.step, card()?.streaming, glances.has(viewer)]).toEqual([3, false, false]);
});

test("a long backlog loads its latest page, and can be marked read as a whole", async () => {
  const reader = await join(rig, "Reader", "viewer");
  const order = { agent: "worker", prompt: rig.plan(() => ({ text: "Done." })).prompt };
  const started = await Promise.all(
    Array.from({ length: BACKLOG_PAGE + 2 }, () => rig.ok<Task>("POST", "/tasks", order)),
  );
  const ids = new Set(started.map(({ id }) => id));
  await until(
    "all to end",
    async () => (await rig.list<Task>("/tasks?status=completed")).filter(({ id }) => ids.has(id)).length === ids.size,
  );
  const { tasks, overflows } = await waitingFor(reader);
  const loaded = tasks.filter(({ id }) => ids.has(id));
  expect([loaded.length, overflows]).toEqual([BACKLOG_PAGE, ["unread"]]);

  const later = await (await rig.start()).reach("completed");
  const marks = loaded.map(({ id, endingToRead }) => ({ taskId: id, step: 0, endedAt: endingToRead?.at }));
  await reader.ok("POST", "/read", { marks, allBefore: marks.map(({ endedAt = "" }) => endedAt).toSorted()[0] });
  expect((await waitingFor(reader)).tasks.map(({ id }) => id)).toEqual([later.id]);
});
