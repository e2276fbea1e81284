import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import type { ControlledTask, Message, Question } from "@/server/core/shapes";
import { Gate, until } from "@/test/support/gate";
import { Folder, WATCHING } from "@/test/support/gptme-folder";
import { ask, noopCall } from "@/test/support/rig";
import { join as joinTeam } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig(WATCHING);

const WARNING = "Start nothing new";
const REFUSED = { refuse: { status: 400 } };

describe("raising a budget", () => {
  test("withdraws unread warnings, and tells the tasks that read one, ended or not", async () => {
    const slow = rig.lab.gate();
    const unaware = rig.plan([{ calls: [slow.call] }]);
    const warned = rig.plan([{ calls: [noopCall], tokens: 800 }, { tokens: 12 }]);
    const root = await rig.start(
      [
        { calls: [unaware.spawn("async")] },
        async () => slow.reached.then(() => ({ calls: [warned.spawn("sync")] })),
        { calls: [noopCall], tokens: 200 },
      ],
      { limits: { maxTokens: 1000 } },
    );
    await root.answer({ limits: { maxTokens: 77_000 } });
    expect((await root.request(4)).texts("user").at(-1)).toMatch(/no longer holds.*77,000 tokens/);
    slow.open();
    await root.reach("completed");
    expect([await unaware.receipts(), (await unaware.last()).count(WARNING)]).toEqual([["withdrawn"], 0]);

    await warned.control("continue", { text: "Go on." });
    const last = await warned.last();
    expect([last.count(WARNING), last.count("77,000 tokens")]).toEqual([1, 1]);
  });

  test("corrects a warning that a retry sent again", async () => {
    const script = [{ calls: [noopCall], tokens: 900 }, REFUSED, { calls: [noopCall], tokens: 200 }];
    const task = await rig.start(script, { limits: { maxTokens: 1000 } });
    await task.reach("failed");
    await task.control("retry");
    await task.answer({ limits: { maxTokens: 77_000 } });
    const last = await task.last();
    expect([last.count(WARNING), last.count("no longer holds")]).toEqual([1, 1]);
  });

  test("keeps a later retry from sending the old warning", async () => {
    const child = rig.plan([{ calls: [noopCall], tokens: 900 }, REFUSED]);
    const root = await rig.start([{ calls: [child.spawn("sync")] }, { calls: [noopCall], tokens: 200 }], {
      limits: { maxTokens: 1000 },
    });
    await root.answer({ limits: { maxTokens: 77_000 } });
    await root.reach("completed");
    await child.control("retry");
    expect((await child.last()).count(WARNING)).toBe(0);
  });

  test("leaves the warning of another limit standing", async () => {
    const script = [{ calls: [noopCall], tokens: 900 }, { calls: [noopCall] }];
    const task = await rig.start(script, { limits: { maxTokens: 1000, maxSteps: 2 } });
    await task.answer({ limits: { maxSteps: 10 } });
    const last = await task.last();
    expect([last.count(WARNING), last.count("no longer holds")]).toEqual([1, 0]);
  });
});

test("a task that is continued after a wrap-up is told that its tools work again", async () => {
  const tool = rig.lab.gate();
  const task = await rig.start([{ calls: [tool.call] }]);
  await tool.reached;
  await task.control("wrap-up");
  tool.open();
  await task.reach("completed");
  await task.control("continue", { text: "Finish it." });
  expect((await task.last()).userText).toMatch(/No more tools will run[^]*your tools work again/);
});

describe("wrapping up what is paused", () => {
  test("resumes it, when a person asks", async () => {
    const tool = rig.lab.gate();
    const child = rig.plan([{ calls: [tool.call] }, { text: "The child's notes." }]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    await tool.reached;
    await parent.control("pause");
    tool.open();
    await child.waitsWith(/Paused/);
    await parent.control("wrap-up");
    expect((await parent.last()).count("The child's notes.")).toBe(1);
  });

  test("leaves it paused when an agent asks, and says so to the agent and to people", async () => {
    const tool = rig.lab.gate();
    const gate = new Gate();
    const child = rig.plan([{ calls: [tool.call] }]);
    const parent = await rig.start([
      { calls: [child.spawn("async")] },
      { calls: [["soft_cancel_task", { task_id: child.key }]], gate },
    ]);
    await tool.reached;
    await child.control("pause");
    tool.open();
    gate.open();
    expect((await parent.request(3)).results.at(-1)).toContain("waits until a person resumes");
    await child.waitsWith(/Paused by Owner, and wraps up once it is resumed/);
    await child.control("resume");
    await parent.reach("completed");
  });
});

test("an agent's cancel reaches past a subagent that has ended, as a person's does, and says no more than that", async () => {
  const gate = new Gate();
  const grandchild = rig.plan([{ text: "Done." }, { calls: [rig.lab.gate().call] }]);
  const child = rig.plan([{ calls: [grandchild.spawn("sync")] }]);
  const root = await rig.start([
    { calls: [child.spawn("sync")] },
    { calls: [["hard_cancel_task", { task_id: child.key }]], gate },
  ]);
  await child.reach("completed");
  await grandchild.control("continue", { text: "More." });
  gate.open();
  expect((await root.request(3)).results.at(-1)).toMatch(/^That reached only the tasks under /);
  await grandchild.reach("cancelled");
  expect((await child.task()).status).toBe("completed");
});

test("a control gives a result for each task, and names the one that goes on", async () => {
  const folder = new Folder(rig, { tools: ["shell"] });
  const parent = folder.scripted;
  const child = new Folder(rig, { parent: folder }).scripted;
  await child.reach("running");

  expect(await rig.refusal("POST", await parent.path("/pause"))).toBe("409 unsupported");
  const { results, status } = await rig.ok<ControlledTask>("POST", await parent.path("/cancel"));
  expect([status, (await child.task()).status]).toEqual(["running", "cancelling"]);
  expect(results).toEqual([
    {
      taskId: await parent.id(),
      error: { code: "unsupported", message: expect.stringContaining("cannot be stopped") },
    },
    { taskId: await child.id() },
  ]);
});

test("a write that keeps conflicting is refused, the run is not held, and its worker tries again", async () => {
  const gate = new Gate();
  const task = await rig.start([{ gate }]);
  await gate.reached;
  const db = new Sqlite(join(rig.folder, ".tiller/tiller.db"));
  db.exec(
    `CREATE TRIGGER stuck BEFORE UPDATE ON Task WHEN new.id = '${await task.id()}' BEGIN SELECT RAISE(IGNORE); END`,
  );
  const refusal = await rig.refusal("POST", await task.path("/messages"), { text: "Hello." });
  gate.open();
  await until("two tries", () => rig.server.output.split("A worker failed").length > 2).finally(() =>
    db.exec("DROP TRIGGER stuck").close(),
  );
  expect([refusal, await task.messages()]).toEqual(["409 conflict", []]);
  await task.reach("completed");
});

describe("a queued message", () => {
  test("becomes the answer to the chosen question, once, and its receipt says so", async () => {
    const task = await rig.start([{ calls: [ask("Which year?"), ask("Which region?")] }]);
    await expect.poll(() => task.questions()).toHaveLength(2);
    const [year, region] = (await task.questions()).toSorted((a, b) => b.text.localeCompare(a.text));
    const { id: messageId } = await task.send("Europe.");
    const answer = (question?: Question) => ["POST", `/questions/${question?.id}/answer`, { messageId }] as const;

    expect(await rig.ok(...answer(region))).toMatchObject({ answer: { text: "Europe." } });
    expect(await task.messages()).toMatchObject([{ status: "withdrawn", answerTo: region?.id }]);
    expect(await rig.refusal(...answer(region))).toBe("409 question_closed");
    expect(await rig.refusal(...answer(year))).toBe("409 already_sent");
    await task.answer({ text: "2026." });
    const last = await task.last();
    expect([last.count("Europe."), last.results[1]]).toEqual([1, expect.stringContaining("Europe.")]);
  });

  test("names the other person who hurried or withdrew it, and is not theirs to answer with", async () => {
    const other = await joinTeam(rig, "Second operator", "operator");
    const task = await rig.start([{ calls: [ask("Go?")] }]);
    const question = await task.question();
    const { id } = await task.send("Wait.");
    const path = await task.path(`/messages/${id}`);
    expect(await other.status("POST", `/questions/${question.id}/answer`, { messageId: id })).toBe(403);
    await other.ok("PATCH", path, { when: "now" });
    await other.ok("DELETE", path);
    const by = { name: "Second operator" };
    expect(await rig.ok<Message>("GET", path)).toMatchObject({
      author: { name: "Owner" },
      hurriedBy: by,
      withdrawnBy: by,
    });
  });
});
