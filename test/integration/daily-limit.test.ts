import { expect, onTestFinished, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import type { Question } from "@/server/core/shapes";
import { acpAgents } from "@/test/support/acp";
import { commandLineOf } from "@/test/support/cli";
import { Cluster } from "@/test/support/cluster";
import { until } from "@/test/support/gate";
import { checkInvariants } from "@/test/support/invariants";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { noopCall, type Rig, type RigOptions, type ScriptedTask } from "@/test/support/rig";
import { DOLLAR, openQuestions, spendOf, totalSpend, untilAsked, untilHeld } from "@/test/support/spend";
import { builtInOwner, join } from "@/test/support/team";
import { ownRig } from "@/test/support/use-rig";

const LIMITED: RigOptions = { config: () => ({ daily_cost_limit_usd: 1 }) };

const spendADollar = async (rig: Rig) => (await rig.start([DOLLAR])).reach("completed");

async function atLimit(options: RigOptions = {}): Promise<Rig> {
  const rig = await ownRig({ ...LIMITED, ...options });
  await spendADollar(rig);
  return rig;
}

async function startHeld(rig: Rig, number: number, fields?: object): Promise<ScriptedTask[]> {
  const tasks = await Promise.all(Array.from({ length: number }, () => rig.start([], fields)));
  await untilHeld(...tasks);
  return tasks;
}

async function theQuestion(rig: Rig): Promise<Question> {
  const [question, ...others] = await untilAsked(rig);
  if (!question) throw new Error("No question is open.");
  expect(others).toEqual([]);
  return question;
}

const raise = (maxCostUsd: number) => ({ limits: { maxCostUsd } });

const allComplete = (tasks: ScriptedTask[]) => Promise.all(tasks.map((task) => task.reach("completed")));

test("one question stays open through a cancel, a wrap-up and a crash, and its answer releases every task", async () => {
  const rig = await atLimit();
  const tasks = await startHeld(rig, 5);
  for (const [verb, status] of [
    ["cancel", "cancelled"],
    ["wrap-up", "completed"],
  ] as const) {
    const { taskId } = await theQuestion(rig);
    const [carrier] = tasks.splice(
      tasks.findIndex(({ knownId }) => knownId === taskId),
      1,
    );
    await carrier?.control(verb);
    await carrier?.reach(status);
  }
  await rig.restart("SIGKILL");

  const { id, kind, limit } = await theQuestion(rig);
  expect([kind, limit]).toEqual(["limit", { name: "maxCostUsd", value: 1, spent: 1.012 }]);
  expect(tasks.flatMap(({ requests }) => requests)).toEqual([]);
  for (const answer of [raise(1.01), { text: "Go on." }, { limits: { maxCostUsd: 5, maxSteps: 9 } }])
    expect(await rig.refusal("POST", `/questions/${id}/answer`, answer)).toBe("400 invalid_input");
  await rig.ok("POST", `/questions/${id}/answer`, raise(2));
  expect((await allComplete(tasks)).map(({ limits }) => limits)).toEqual([{}, {}, {}]);
  for (const task of tasks) await checkInvariants(rig, await task.id());
  expect(await rig.refusal("POST", `/questions/${id}/answer`, raise(9))).toBe("409 question_closed");
  expect((await rig.list<AuditEntry>("/audit"))[0]).toMatchObject({ detail: "The daily limit, to $2.00" });

  await rig.restart();
  await spendADollar(rig);
  await startHeld(rig, 1);
  expect((await theQuestion(rig)).limit?.value).toBe(2);
});

test("a task that is rewound while it carries the question is held and asked about again", async () => {
  const rig = await ownRig(LIMITED);
  const task = await rig.start([{ ...DOLLAR, calls: [noopCall] }]);
  const first = await theQuestion(rig);
  await task.control("rewind", { step: 1 });
  await until("another question", async () => (await openQuestions(rig)).some(({ id }) => id !== first.id));
  await untilHeld(task);
  await rig.ok("POST", `/questions/${(await theQuestion(rig)).id}/answer`, raise(5));
  expect((await task.last()).number).toBe(2);
});

test("a higher setting, a removed one and midnight each release the tasks, and a raise ends with its day", async () => {
  const rig = await atLimit({ fakeClock: true, env: { TZ: "Pacific/Kiritimati" } });
  const day = new Date().toLocaleDateString("sv", { timeZone: "Pacific/Kiritimati" });
  expect((await spendOf(rig, "days=1")).items).toMatchObject([{ day }]);
  for (const daily_cost_limit_usd of [5, undefined]) {
    const tasks = await startHeld(rig, 2);
    await theQuestion(rig);
    await rig.configure({ daily_cost_limit_usd });
    await allComplete(tasks);
    expect(await openQuestions(rig)).toEqual([]);
    await rig.configure();
  }

  const task = await rig.start([{ ...DOLLAR, calls: [noopCall] }]);
  await task.answer(raise(2));
  await task.request(1);
  await untilHeld(task);
  await rig.server.skipTime(24 * 3600);
  await task.reach("completed");
  expect(await spendOf(rig, "days=1")).toMatchObject({ dailyLimitUsd: 1, items: [{ costUsd: 0.012 }] });
});

test("only an owner in person raises it, and no member is given a figure that includes private runs", async () => {
  const rig = await ownRig({ config: () => ({ daily_cost_limit_usd: 0.8125 }) });
  await (await rig.start([{ tokens: 937 }], { private: true })).reach("completed");
  const member = await join(rig, "Member", "operator");
  const [secret] = await startHeld(rig, 1, { private: true });
  const hidden = await theQuestion(rig);
  const task = await member.start();
  await untilHeld(task);
  expect([await member.items("/questions"), (await theQuestion(rig)).id]).toEqual([[], hidden.id]);

  await secret?.control("cancel");
  const path = `/questions/${(await theQuestion(rig)).id}`;
  const heard = await member.stream(`?task=${await task.id()}`);
  for (const caller of [member, await builtInOwner(rig).withNewToken()])
    for (const amount of [0.5, 50]) expect(await caller.status("POST", `${path}/answer`, raise(amount))).toBe(403);
  const whileOpen = [await member.ok("GET", path), await member.items("/questions"), await spendOf(member)];
  await rig.ok("POST", `${path}/answer`, raise(77.125));
  await task.reach("completed");
  await until("the stream to end the task", () => heard.text.includes("task.completed"));
  const seen = [
    whileOpen,
    heard.text,
    await member.ok("GET", path),
    await member.ok("GET", await task.path("/export")),
  ];
  expect(JSON.stringify(seen)).not.toMatch(/0\.81|0\.93|0\.94|77\.1/);
  expect(await spendOf(member)).toMatchObject({ dailyLimitUsd: null, items: [{ costUsd: 0.012 }] });
});

test("a subagent is held too, and its parent cannot answer for it", async () => {
  const rig = await ownRig(LIMITED);
  const child = rig.plan();
  const parent = await rig.start([{ ...DOLLAR, calls: [child.spawn("sync")] }]);
  await untilHeld(child);
  expect(await theQuestion(rig)).toMatchObject({ taskId: await child.id(), to: "people" });
  await child.answer(raise(5));
  await parent.reach("completed");
});

test("the time that a subagent is held does not count against its parent's limit", async () => {
  const rig = await ownRig({ ...LIMITED, fakeClock: true });
  const child = rig.plan();
  const parent = await rig.start([{ ...DOLLAR, calls: [child.spawn("sync")] }], { limits: { maxSeconds: 600 } });
  await untilHeld(child);
  await theQuestion(rig);
  await rig.server.skipTime(24 * 3600);
  await parent.reach("completed");
});

test("an external agent is held, and goes on once the limit is raised", async () => {
  const rig = await atLimit({ moreAgents: acpAgents({ coder: [] }) });
  const task = await rig.start([], { agent: "coder" });
  expect([(await theQuestion(rig)).taskId, task.requests]).toEqual([await task.id(), []]);
  await task.answer(raise(5));
  await task.reach("completed");
  expect(await totalSpend(rig)).toMatchObject({ inputTokens: 1008, outputTokens: 4 });
});

test("an external agent gets one step for a wrap-up, and is held again if it ignores that", async () => {
  const rig = await atLimit({ moreAgents: acpAgents({ coder: [] }) });
  const [quick, slow] = [rig.lab.gate(), rig.lab.gate()];
  quick.open();
  const task = await rig.start([{ calls: [quick.call] }, { calls: [slow.call] }], { agent: "coder" });
  const first = await theQuestion(rig);
  await task.control("wrap-up");
  await until("another question", async () => (await openQuestions(rig)).some(({ id }) => id !== first.id));
  expect([quick.arrivals, await task.receipts()]).toEqual([1, ["delivered in 1"]]);
  slow.open();
  await task.answer(raise(5));
  await task.reach("completed");
});

test("the list of questions has the limit's as soon as the task that carried it is cancelled", async () => {
  const rig = await atLimit();
  await startHeld(rig, 8);
  let question = await theQuestion(rig);
  for (let left = 7; left > 0; left -= 1) {
    await rig.ok("POST", `/tasks/${question.taskId}/cancel`, {});
    const open = await openQuestions(rig);
    expect(open).toHaveLength(1);
    question = open[0] ?? question;
  }
});

test("--no-input wraps up a task that has begun, and cancels one that has not, whichever has the question", async () => {
  const rig = await ownRig(LIMITED);
  const tiller = commandLineOf(rig);
  const begun = rig.plan([{ ...DOLLAR, calls: [noopCall] }, { text: "Half done." }]);
  expect(await tiller(["run", "worker", "-q", "--no-input", begun.prompt])).toMatchObject({
    exitCode: 0,
    stdout: "Half done.",
    stderr: expect.stringContaining("wrapped up [worker]: The daily spend limit is reached."),
  });

  const waiting = await startHeld(rig, 1);
  const { id } = await theQuestion(rig);
  const fresh = rig.plan();
  const { exitCode, stderr } = await tiller(["run", "worker", "-q", "--no-input", fresh.prompt]);
  expect([exitCode === 0, fresh.requests]).toEqual([false, []]);
  expect(stderr).toContain("cancelled [worker]: The daily spend limit is reached.");

  expect((await tiller(["spend", "--by", "agent"])).stdout).toMatch(
    /worker +\$1\.01 [^]*Today: \$1\.01, of a limit of \$1\.00\./,
  );
  expect((await tiller(["questions"])).stdout).toMatch(/Spent \$1\.01 of a limit of \$1\.00[^]*--max-cost-usd/);
  expect(await tiller(["answer", id, "--max-cost-usd", "3"])).toMatchObject({ exitCode: 0 });
  await allComplete(waiting);
});

test("several servers count every reply, keep one question, and release the tasks of one that has gone", async () => {
  const postgres = new Postgres();
  await postgres.open();
  const options = { config: () => ({ daily_cost_limit_usd: 12 }) };
  const cluster = new Cluster(await newDatabase(postgres.url), ["both", "both", "web"], options);
  onTestFinished(() => cluster.close().finally(() => postgres.close()));
  const rig = (await cluster.open()).use(2);
  await Promise.all(Array.from({ length: 12 }, () => spendADollar(rig)));
  expect((await totalSpend(rig)).costUsd).toBe(12);

  const tasks = await startHeld(rig, 12);
  const { taskId } = await theQuestion(rig);
  await rig.ok("POST", `/tasks/${taskId}/cancel`, {});
  await theQuestion(rig);
  expect(await rig.list("/questions")).toHaveLength(2);

  await Promise.all([cluster.server(0).stop("SIGKILL"), cluster.server(2).stop("SIGKILL")]);
  await cluster.use(1).configure({ daily_cost_limit_usd: 20 });
  await allComplete(tasks.filter(({ knownId }) => knownId !== taskId));
});
